import { CircleAlert, CircleCheck, X } from "lucide-react";
import { useEffect, useState } from "react";
import { classes } from "../lib/text";

interface Toast {
  text: string;
  bad: boolean;
}

let show: ((toast: Toast) => void) | undefined;

/** Says how an action went. A failure stays until it is dismissed. */
export const announce = (text: string, bad = false) => show?.({ text, bad });

export function Toasts() {
  const [toast, setToast] = useState<Toast>();
  useEffect(() => {
    show = setToast;
    if (toast?.bad !== false) return;
    const timer = setTimeout(() => setToast(undefined), 4000);
    return () => clearTimeout(timer);
  }, [toast]);
  return (
    <div role="status">
      {toast && (
        <div className={classes("toast", toast.bad && "bad")}>
          {toast.bad ? <CircleAlert /> : <CircleCheck />}
          {toast.text}
          <button type="button" className="icon-button" aria-label="Dismiss" onClick={() => setToast(undefined)}>
            <X />
          </button>
        </div>
      )}
    </div>
  );
}
