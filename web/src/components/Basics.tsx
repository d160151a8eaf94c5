import type { UseQueryResult } from "@tanstack/react-query";
import { Check, ChevronLeft, ChevronRight, CircleAlert, Copy, type LucideIcon, Search } from "lucide-react";
import { type ComponentProps, type ReactNode, useState } from "react";
import { Link } from "wouter";
import { useTitle } from "../lib/preferences";
import { classes, withCommas } from "../lib/text";
import { useUrlQuery } from "../lib/urls";

interface ButtonProps extends ComponentProps<"button"> {
  icon?: LucideIcon;
  tone?: "primary" | "danger" | "quiet";
}

export function Button({ icon: Icon, tone, children, ...rest }: ButtonProps) {
  return (
    <button type="button" className={classes("button", tone)} {...rest}>
      {Icon && <Icon />}
      {children}
    </button>
  );
}

export function IconButton({
  icon: Icon,
  label,
  ...rest
}: ComponentProps<"button"> & { icon: LucideIcon; label: string }) {
  return (
    <button type="button" className="icon-button" title={label} aria-label={label} {...rest}>
      <Icon />
    </button>
  );
}

export function CopyButton({ text }: { text: string }) {
  const [copied, setCopied] = useState(false);
  // Browsers give the clipboard only to pages from localhost or over TLS.
  if (!isSecureContext) return null;
  return (
    <IconButton
      icon={copied ? Check : Copy}
      label={copied ? "Copied" : "Copy"}
      onClick={() => void navigator.clipboard.writeText(text).then(() => setCopied(true))}
      onBlur={() => setCopied(false)}
    />
  );
}

export function SearchBox(props: { label: string; value: string; onChange: (value: string) => void }) {
  return (
    <label className="search">
      <Search />
      <input
        type="search"
        aria-label={props.label}
        placeholder={props.label}
        spellCheck={false}
        value={props.value}
        onChange={(event) => props.onChange(event.target.value)}
      />
    </label>
  );
}

/** A search box whose text is the address's `q`. */
export function UrlSearch({ label }: { label: string }) {
  const url = useUrlQuery();
  return <SearchBox label={label} value={url.get("q") ?? ""} onChange={(q) => url.replace({ q, page: null })} />;
}

export function Page(props: {
  title: string;
  lead?: string;
  actions?: ReactNode;
  fills?: boolean;
  children: ReactNode;
}) {
  useTitle(props.title);
  return (
    <div className={classes("page", props.fills && "fills")}>
      <header className="page-head">
        <div>
          <h1>{props.title}</h1>
          {props.lead && <p className="muted">{props.lead}</p>}
        </div>
        <div className="row">{props.actions}</div>
      </header>
      {props.children}
    </div>
  );
}

export function Empty({ icon: Icon, title, children }: { icon: LucideIcon; title: string; children?: ReactNode }) {
  return (
    <div className="empty">
      <span className="empty-icon">
        <Icon />
      </span>
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function Alert({ tone = "bad", children }: { tone?: "bad" | "warn" | "info"; children: ReactNode }) {
  return (
    <div className={`alert ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      <CircleAlert />
      <div>{children}</div>
    </div>
  );
}

export const Spinner = () => <div className="spinner" role="status" aria-label="Loading" />;

/** Shows a request's result, or that it is under way, or why it failed. */
export function Loaded<T>({ query, children }: { query: UseQueryResult<T>; children: (data: T) => ReactNode }) {
  const failure = query.error && <Alert>{query.error.message}</Alert>;
  if (query.data === undefined) return failure ?? <Spinner />;
  return (
    <>
      {failure}
      {children(query.data)}
    </>
  );
}

interface Tab {
  label: string;
  href: string;
  current: boolean;
  count?: number;
  alarm?: boolean;
}

export function Tabs({ label, tabs, look = "tabs" }: { label: string; tabs: Tab[]; look?: "tabs" | "segments" }) {
  return (
    <nav className={look} aria-label={label}>
      {tabs.map((tab) => (
        <Link key={tab.label} href={tab.href} aria-current={tab.current ? "page" : undefined}>
          {tab.label}
          {tab.count !== undefined && <span className={classes("count", tab.alarm && "bad")}>{tab.count}</span>}
        </Link>
      ))}
    </nav>
  );
}

/** Labelled values. One that is false, null or undefined is left out. */
export function Facts({ of }: { of: Record<string, ReactNode> }) {
  return (
    <dl className="facts">
      {Object.entries(of).map(
        ([label, value]) =>
          value !== false &&
          value != null && (
            <div key={label}>
              <dt>{label}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

export function Snippet({ text }: { text: string }) {
  return (
    <div className="snippet">
      <pre>{text}</pre>
      <CopyButton text={text} />
    </div>
  );
}

const pageSize = 50;

/** The `limit` and `offset` of the page that the address names. */
export function usePaging() {
  return { limit: pageSize, offset: (Math.max(useUrlQuery().integer("page") ?? 1, 1) - 1) * pageSize };
}

export function Pager({ total }: { total: number }) {
  const url = useUrlQuery();
  const { offset } = usePaging();
  const page = offset / pageSize + 1;
  if (total <= pageSize && page === 1) return null;
  return (
    <nav className="pager" aria-label="Pages">
      <span className="muted number">
        {Math.min(offset + 1, total)}–{Math.min(offset + pageSize, total)} of {withCommas(total)}
      </span>
      <IconButton
        icon={ChevronLeft}
        label="Previous page"
        disabled={page === 1}
        onClick={() => url.go({ page: page - 1 })}
      />
      <IconButton
        icon={ChevronRight}
        label="Next page"
        disabled={offset + pageSize >= total}
        onClick={() => url.go({ page: page + 1 })}
      />
    </nav>
  );
}
