import { ClearRunButton, ResumeButton } from "../actions/Clear";
import { MarkButton } from "../actions/Mark";
import { ofRuns, runRoute, useCallbacks, useGet } from "../api/queries";
import type { AirflowRun, Dag, RunDetail } from "../api/types";
import { Facts } from "../components/Basics";
import { StateBadge } from "../components/State";
import { Elapsed, Period, Time } from "../components/Time";
import { membersOf } from "../lib/json";
import { CallbackList, FailedCallbacks } from "./Callbacks";
import { InstanceLinks, NamedValue, Tally } from "./Parts";
import { Why } from "./Why";

const mostListed = 20;
const withConf = (text: string) => ({ ...(JSON.parse(text) as AirflowRun), conf: membersOf(text).get("conf") ?? "{}" });

export function RunPanel({ dag, detail: { run, instances } }: { dag: Dag; detail: RunDetail }) {
  const place = { dag_id: dag.dag_id, run_id: run.run_id };
  const more = useGet(runRoute(dag.dag_id, run.run_id), ofRuns(dag.dag_id), { read: withConf }).data;
  const callbacks = useCallbacks(place).data?.callbacks ?? [];
  const notable = instances.filter(({ state }) =>
    ["failed", "running", "deferred", "up_for_retry", "up_for_reschedule"].includes(state),
  );
  return (
    <>
      <header className="panel-head">
        <span className="eyebrow">{run.run_type.replace("_", " ")} run</span>
        <h2 className="mono">{run.run_id}</h2>
        <div className="row wrap">
          <StateBadge state={run.state} className="pill" />
          <span className="spacer" />
          <ResumeButton place={place} instances={[run, ...instances]} />
          <ClearRunButton place={place} />
          <MarkButton place={place} />
        </div>
      </header>
      <div className="panel-body stack">
        {run.state !== "success" && <Why place={place} state={run.state} />}
        <FailedCallbacks callbacks={callbacks} />
        <div className="pair">
          <section className="card padded">
            <h3>The period that it covers</h3>
            <Facts of={{ Period: <Period of={run} />, "Logical date": <Time at={run.logical_date} /> }} />
          </section>
          <section className="card padded">
            <h3>When it ran</h3>
            <Facts
              of={{
                Due: <Time at={run.run_after} />,
                Started: <Time at={run.start_date} />,
                Ended: <Time at={run.end_date} />,
                Took: <Elapsed span={run} />,
                "Triggered by": more?.triggering_user_name,
              }}
            />
          </section>
        </div>
        {instances.length > 0 && <Tally instances={instances} />}
        {notable.length > 0 && <InstanceLinks runId={run.run_id} instances={notable.slice(0, mostListed)} />}
        {more?.note && <NamedValue name="note" json={JSON.stringify(more.note)} />}
        {more && !["{}", "null"].includes(more.conf) && <NamedValue name="conf" json={more.conf} />}
        {callbacks.length > 0 && (
          <section className="stack tight">
            <h3>Callbacks</h3>
            <CallbackList callbacks={callbacks} />
          </section>
        )}
      </div>
    </>
  );
}
