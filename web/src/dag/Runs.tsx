import { CirclePlay } from "lucide-react";
import { Link } from "wouter";
import { ofRuns, useGet } from "../api/queries";
import type { AirflowRun, Listing } from "../api/types";
import { Empty, Loaded, Pager, Tabs, usePaging } from "../components/Basics";
import { StateBadge } from "../components/State";
import { type Column, Table } from "../components/Table";
import { Elapsed, Period, Time } from "../components/Time";
import { choosing, path, useUrlQuery, withQuery } from "../lib/urls";

export function Runs({ dagId }: { dagId: string }) {
  const url = useUrlQuery();
  const state = url.get("state");
  const route = withQuery(path`dags/${dagId}/dagRuns`, { state, order_by: "-run_after", ...usePaging() });
  const runs = useGet<Listing<"dag_runs", AirflowRun>>(route, ofRuns(dagId), { smooth: true });
  const tabs = ["All", "Failed", "Running", "Queued", "Success"].map((label) => {
    const name = label === "All" ? undefined : label.toLowerCase();
    return { label, href: url.link({ state: name, page: null }), current: name === state };
  });
  const columns: Column<AirflowRun>[] = [
    { title: "State", kind: "fit", cell: (run) => <StateBadge state={run.state} /> },
    {
      title: "Run",
      cell: (run) => (
        <Link className="mono nowrap" href={url.link(choosing(run.dag_run_id))}>
          {run.dag_run_id}
        </Link>
      ),
    },
    { title: "Period covered", kind: "fit", cell: (run) => <Period of={run} /> },
    { title: "Started", kind: "fit", cell: (run) => <Time at={run.start_date} /> },
    { title: "Took", kind: "fit", cell: (run) => <Elapsed span={run} /> },
  ];
  return (
    <div className="page">
      <div className="row">
        <Tabs label="State" look="segments" tabs={tabs} />
      </div>
      <Loaded query={runs}>
        {({ dag_runs, total_entries }) => (
          <>
            <Table
              rows={dag_runs}
              columns={columns}
              keyOf={(run) => run.dag_run_id}
              isChosen={(run) => run.dag_run_id === url.get("run")}
              empty={<Empty icon={CirclePlay} title={state ? `No run is in the state ${state}` : "No runs yet"} />}
            />
            <Pager total={total_entries} />
          </>
        )}
      </Loaded>
    </div>
  );
}
