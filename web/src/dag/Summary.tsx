import { Link } from "wouter";
import { send } from "../api/client";
import { useAction, useRole } from "../api/queries";
import type { DagSummary } from "../api/types";
import { Ago, Nothing, Time } from "../components/Time";
import { useNow, useZone } from "../lib/preferences";
import { scheduleInWords } from "../lib/schedule";
import { path, withQuery } from "../lib/urls";

export const setPaused = (dagId: string, is_paused: boolean) => send("PATCH", path`dags/${dagId}`, { is_paused });

export function PauseSwitch({ dag }: { dag: DagSummary }) {
  const toggle = useAction(() => setPaused(dag.dag_id, !dag.is_paused));
  return (
    <button
      type="button"
      role="switch"
      className="switch"
      aria-checked={!dag.is_paused}
      aria-label={`${dag.dag_id} is active`}
      title={dag.is_paused ? "Paused. Press to unpause" : "Active. Press to pause"}
      disabled={!useRole("User")}
      onClick={() => toggle.mutate()}
    />
  );
}

export function Schedule({ dag }: { dag: DagSummary }) {
  const [shownZone] = useZone();
  if (dag.schedule === null) return <span className="muted">{dag.triggered_by_assets ? "on assets" : "by hand"}</span>;
  const words = scheduleInWords(dag.schedule);
  // A time of day is in the DAG's own zone, whichever one is being shown.
  const zone = (dag.timezone !== "UTC" || shownZone !== "UTC") && dag.timezone;
  return (
    <span className="schedule">
      {words ? <span title={dag.schedule}>{words}</span> : <code>{dag.schedule}</code>}
      {zone && <span className="sub">{zone}</span>}
      {dag.triggered_by_assets && <span className="sub">or on assets</span>}
    </span>
  );
}

export function NextRun({ dag }: { dag: DagSummary }) {
  const now = useNow(15_000);
  if (dag.schedule_hold)
    return (
      <span className="chip bad" title={`${dag.schedule_hold.cause}; ${dag.schedule_hold.fix}`}>
        held
      </span>
    );
  if (dag.is_paused) return <span className="muted">paused</span>;
  if (dag.timetable_error)
    return (
      <span className="chip bad" title={dag.timetable_error.cause}>
        its timetable fails
      </span>
    );
  if (!dag.next_run) return <Nothing />;
  const at = dag.next_run.run_after;
  return (
    <span className="next-run">
      {Date.parse(at) <= now ? "due" : <Ago at={at} />}
      <span className="sub">
        <Time at={at} />
      </span>
    </span>
  );
}

export const TagLinks = ({ tags }: { tags: string[] }) =>
  tags.map((tag) => (
    <Link key={tag} className="chip" href={withQuery("/", { tag })}>
      {tag}
    </Link>
  ));
