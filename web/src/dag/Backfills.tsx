import { History } from "lucide-react";
import { send } from "../api/client";
import { useAction, useGet, useRole } from "../api/queries";
import type { Backfill, Dag, Listing } from "../api/types";
import { Button, Empty, Loaded, Pager, usePaging } from "../components/Basics";
import { FormDialog, Opener } from "../components/Dialog";
import { type Column, Table } from "../components/Table";
import { Time } from "../components/Time";
import { withQuery } from "../lib/urls";

function Controls({ backfill: { id, is_paused, completed_at } }: { backfill: Backfill }) {
  const toggle = useAction(() => send("PUT", `backfills/${id}/${is_paused ? "unpause" : "pause"}`));
  if (!useRole("User") || completed_at) return null;
  return (
    <div className="row">
      <Button onClick={() => toggle.mutate()}>{is_paused ? "Unpause" : "Pause"}</Button>
      <Opener label="Cancel">
        {(onClose) => (
          <FormDialog
            title={`Cancel backfill ${id}?`}
            lead="Its queued runs fail. Those that are running finish."
            verb="Cancel the backfill"
            danger
            submit={() => send("PUT", `backfills/${id}/cancel`)}
            onClose={onClose}
          />
        )}
      </Opener>
    </div>
  );
}

const columns: Column<Backfill>[] = [
  { title: "Id", kind: "fit", cell: ({ id }) => id },
  {
    title: "Status",
    cell: ({ completed_at, is_paused }) => (
      <span className={completed_at ? "chip" : "chip info"}>
        {completed_at ? "ended" : is_paused ? "paused" : "going on"}
      </span>
    ),
  },
  { title: "First logical date", cell: ({ from_date }) => <Time at={from_date} /> },
  { title: "Last logical date", cell: ({ to_date }) => <Time at={to_date} /> },
  { title: "Reruns", cell: ({ reprocess_behavior }) => reprocess_behavior },
  { title: "At once", cell: ({ max_active_runs }) => max_active_runs },
  { title: "Created", cell: ({ created_at }) => <Time at={created_at} /> },
  { title: "Actions", kind: "tools", cell: (backfill) => <Controls backfill={backfill} /> },
];

export function Backfills({ dag }: { dag: Dag }) {
  const route = withQuery("backfills", { dag_id: dag.dag_id, order_by: "-id", ...usePaging() });
  const list = useGet<Listing<"backfills", Backfill>>(route, { on: ["backfill", "run"], dagId: dag.dag_id });
  const empty = (
    <Empty icon={History} title="No backfills">
      <p>
        {dag.can_backfill
          ? "A backfill makes the runs of a range of past dates."
          : "Only a DAG with a periodic schedule can be backfilled."}
      </p>
    </Empty>
  );
  return (
    <div className="page">
      <Loaded query={list}>
        {({ backfills, total_entries }) => (
          <>
            <Table rows={backfills} columns={columns} keyOf={({ id }) => id} empty={empty} />
            <Pager total={total_entries} />
          </>
        )}
      </Loaded>
    </div>
  );
}
