import { type LucideIcon, X } from "lucide-react";
import { type ComponentProps, type ReactNode, useId, useLayoutEffect, useRef, useState } from "react";
import { useAction } from "../api/queries";
import { Alert, Button, IconButton } from "./Basics";

export interface Closable {
  onClose: () => void;
}

interface Props extends Closable {
  title: string;
  lead?: ReactNode;
  verb: string;
  danger?: boolean;
  disabled?: boolean;
  /** The dialog closes once this succeeds, and shows its error otherwise. */
  submit: (form: Form) => Promise<unknown>;
  children?: ReactNode;
}

export class Form extends FormData {
  text(name: string): string {
    const value = this.get(name);
    return typeof value === "string" ? value : "";
  }

  /** A text area's value. The browser makes every line end LF, so this gives back those that `stored` had. */
  edited(name: string, stored?: string | null): string {
    const text = this.text(name);
    if (stored?.replace(/\r\n?/g, "\n") === text) return stored;
    return stored?.includes("\r\n") && !/(^|[^\r])\n/.test(stored) ? text.replace(/\r?\n/g, "\r\n") : text;
  }

  /** A one-line field's value, or null if it is empty; but `stored` itself if it is untouched, line ends and all. */
  line(name: string, stored?: string | null): string | null {
    const text = this.text(name);
    return stored?.replace(/[\r\n]/g, "") === text ? stored : text || null;
  }
}

export function FormDialog({ title, lead, verb, danger, disabled, submit, onClose, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  const action = useAction(submit, { onSuccess: () => dialog.current?.close(), showsError: true });
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} aria-labelledby={heading} onClose={onClose}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          action.mutate(new Form(event.currentTarget));
        }}
      >
        <header>
          <h2 id={heading}>{title}</h2>
          {lead && <p className="muted">{lead}</p>}
        </header>
        {children && <div className="dialog-body stack">{children}</div>}
        {action.error && <Alert>{action.error.message}</Alert>}
        <footer>
          <Button onClick={() => dialog.current?.close()}>Cancel</Button>
          <Button type="submit" tone={danger ? "danger" : "primary"} disabled={disabled === true || action.isPending}>
            {verb}
          </Button>
        </footer>
        <IconButton icon={X} label="Close" onClick={() => dialog.current?.close()} />
      </form>
    </dialog>
  );
}

interface OpenerProps {
  label: string;
  icon?: LucideIcon;
  tone?: "primary" | "icon";
  /** Hides the button. A dialog that is open stays so, whatever changes behind it. */
  hidden?: boolean;
  children: (onClose: () => void) => ReactNode;
}

/** A button and the dialog that it opens. */
export function Opener({ label, icon, tone, hidden, children }: OpenerProps) {
  const [open, setOpen] = useState(false);
  const button =
    tone === "icon" ? (
      <IconButton icon={icon ?? X} label={label} onClick={() => setOpen(true)} />
    ) : (
      <Button icon={icon} tone={tone} onClick={() => setOpen(true)}>
        {label}
      </Button>
    );
  return (
    <>
      {!hidden && button}
      {open && children(() => setOpen(false))}
    </>
  );
}

export function Field({ label, hint, children }: { label: ReactNode; hint?: ReactNode; children: ReactNode }) {
  return (
    <div className="field">
      <label>
        <span>{label}</span>
        {children}
      </label>
      {hint && <div className="hint">{hint}</div>}
    </div>
  );
}

export function Checkbox({ label, ...rest }: ComponentProps<"input"> & { label: ReactNode }) {
  return (
    <label className="checkbox">
      <input type="checkbox" {...rest} />
      {label}
    </label>
  );
}
