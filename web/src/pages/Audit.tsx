import { ScrollText } from "lucide-react";
import { Link } from "wouter";
import type { AuditEntry } from "../api/types";
import { ListPage } from "../components/ListPage";
import { Time } from "../components/Time";
import { jsonFault, membersOf } from "../lib/json";
import { dagUrl } from "../lib/urls";

const subjectOf = ({ dag_id, run_id, task_id }: AuditEntry) =>
  dag_id && <Link href={dagUrl({ dag_id, run_id, task_id })}>{[dag_id, task_id].filter(Boolean).join(" / ")}</Link>;

/** Each member of the record, but for those that have a column or say nothing. */
function Details({ extra }: { extra: string }) {
  const members = [...membersOf(extra)].filter(
    ([name, value]) => !["dag_id", "task_id", "method"].includes(name) && !["null", "false", "{}"].includes(value),
  );
  return (
    <div className="clip" title={extra}>
      {members.map(([name, value]) => (
        <span key={name} className="member">
          <span className="muted">{name.replace(/^--/, "")}</span>{" "}
          {value.startsWith('"') ? (JSON.parse(value) as string) : value}
        </span>
      ))}
    </div>
  );
}

export const Audit = () => (
  <ListPage<"event_logs", AuditEntry>
    title="Audit log"
    lead="Who changed what, the latest first."
    route="eventLogs"
    order="-event_log_id"
    member="event_logs"
    searchBy="event_pattern"
    on={["run", "dag", "backfill", "pool", "variable", "connection", "user"]}
    keyOf={({ event_log_id }) => String(event_log_id)}
    columns={[
      { title: "When", kind: "fit", cell: ({ when }) => <Time at={when} /> },
      { title: "Who", kind: "fit", cell: ({ owner }) => owner },
      { title: "Event", kind: "fit", cell: ({ event }) => <span className="chip">{event}</span> },
      { title: "DAG", kind: "fit", cell: subjectOf },
      {
        title: "Details",
        kind: "wide",
        cell: ({ extra }) => extra && (jsonFault(extra) ? extra : <Details extra={extra} />),
      },
    ]}
    icon={ScrollText}
    empty="Every change that someone makes is recorded here."
  />
);
