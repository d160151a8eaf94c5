import {
  Boxes,
  Braces,
  Gauge,
  Globe,
  KeyRound,
  LogOut,
  type LucideIcon,
  Monitor,
  Moon,
  Network,
  Plug,
  ScrollText,
  Sun,
  TriangleAlert,
  UserCheck,
  Users,
  Workflow,
} from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { Link, useLocation } from "wouter";
import { send } from "./api/client";
import { useLiveUpdates } from "./api/live";
import { awaitingAnswer, setSession, useAction, useApprovals, useGet, useRole } from "./api/queries";
import type { Health, Role, Session } from "./api/types";
import { IconButton } from "./components/Basics";
import { Opener } from "./components/Dialog";
import { Toasts } from "./components/Toasts";
import { useTheme, useZone } from "./lib/preferences";
import { classes } from "./lib/text";
import { useProblems } from "./pages/Problems";
import { OwnPasswordDialog } from "./pages/Users";

interface ItemProps {
  href: string;
  label: string;
  icon: LucideIcon;
  role?: Role;
  count?: number;
  tone?: "bad" | "warn" | "info";
}

function Item({ href, label, icon: Icon, role = "Viewer", count, tone }: ItemProps) {
  const [location] = useLocation();
  if (!useRole(role)) return null;
  const current = location === href || (href === "/" && location.startsWith("/dags/"));
  return (
    <Link href={href} title={label} aria-current={current ? "page" : undefined}>
      <Icon />
      <span className="label">{label}</span>
      {Boolean(count) && <span className={classes("count", tone)}>{count}</span>}
    </Link>
  );
}

const allZones = () => ["UTC", Intl.DateTimeFormat().resolvedOptions().timeZone, ...Intl.supportedValuesOf("timeZone")];

function ZoneSwitch() {
  const [zone, setZone] = useZone();
  // Listing the zones would delay the first view, so it waits until someone reaches for the menu.
  const [zones, setZones] = useState<string[]>();
  const list = () => setZones(zones ?? allZones());
  return (
    <label className="zone" title={`Times are shown in ${zone}`}>
      <Globe />
      <select
        aria-label="Time zone"
        value={zone}
        onPointerEnter={list}
        onFocus={list}
        onChange={(event) => setZone(event.target.value)}
      >
        {[...new Set([...(zones ?? []), zone])].map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
    </label>
  );
}

const themes = [
  ["light", "Light", Sun],
  ["dark", "Dark", Moon],
  ["system", "As the system", Monitor],
] as const;

function ThemeSwitch() {
  const [theme, setTheme] = useTheme();
  return (
    <div className="themes" role="group" aria-label="Theme">
      {themes.map(([name, label, icon]) => (
        <IconButton key={name} icon={icon} label={label} aria-pressed={theme === name} onClick={() => setTheme(name)} />
      ))}
    </div>
  );
}

/** "/" goes to the view's search box: the panel's, if it has one. */
function useSearchKey() {
  useEffect(() => {
    function onKey(event: KeyboardEvent) {
      if (event.key !== "/" || (event.target as Element).closest("input, textarea, select, dialog")) return;
      event.preventDefault();
      [...document.querySelectorAll<HTMLElement>("input[type=search]")].at(-1)?.focus();
    }
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
}

function Condition() {
  const live = useLiveUpdates();
  const health = useGet<Health>("monitor/health", { on: [] }, { every: 10_000 });
  if (!live) return <Banner>The service isn't answering, so what you see may be out of date. Reconnecting…</Banner>;
  if (health.data?.scheduler.status === "unhealthy")
    return <Banner>No scheduler is running, so no task will start.</Banner>;
  return null;
}

const Banner = ({ children }: { children: string }) => (
  <div className="banner" role="alert">
    <TriangleAlert />
    {children}
  </div>
);

export function Shell({ session, children }: { session: Session; children: ReactNode }) {
  const main = useRef<HTMLElement>(null);
  const problems = useProblems();
  const approvals = useApprovals({ ...awaitingAnswer, limit: 1 });
  const signOut = useAction(() => send("DELETE", "etesian/session"), { onSuccess: () => setSession(null) });
  useSearchKey();

  return (
    <div className="shell">
      <button type="button" className="button skip" onClick={() => main.current?.focus()}>
        Skip to the content
      </button>
      <header className="sidebar">
        <Link href="/" className="brand" title={`etesian ${session.version}`}>
          <img src="static/icon.svg" alt="" />
          <span className="label">etesian</span>
        </Link>
        <nav aria-label="Main">
          <Item href="/" label="DAGs" icon={Workflow} />
          <Item href="/dependencies" label="Dependencies" icon={Network} />
          <Item href="/assets" label="Assets" icon={Boxes} />
          <Item
            href="/approvals"
            label="Approvals"
            icon={UserCheck}
            count={approvals.data?.total_entries}
            tone="info"
          />
          <Item href="/problems" label="Problems" icon={TriangleAlert} count={problems.total} tone={problems.tone} />
          <hr />
          <Item href="/variables" label="Variables" icon={Braces} role="Op" />
          <Item href="/connections" label="Connections" icon={Plug} role="Op" />
          <Item href="/pools" label="Pools" icon={Gauge} />
          <Item href="/users" label="Users" icon={Users} role="Admin" />
          <Item href="/audit" label="Audit log" icon={ScrollText} role="Admin" />
        </nav>
        <ZoneSwitch />
        <ThemeSwitch />
        <div className="account">
          <span className="label">
            <strong className="clip">{session.username}</strong>
            <span className="muted">{session.role}</span>
          </span>
          <Opener label="Change password" icon={KeyRound} tone="icon">
            {(onClose) => <OwnPasswordDialog onClose={onClose} />}
          </Opener>
          <IconButton icon={LogOut} label="Sign out" onClick={() => signOut.mutate()} />
        </div>
      </header>
      <main ref={main} tabIndex={-1}>
        <Condition />
        {children}
      </main>
      <Toasts />
    </div>
  );
}
