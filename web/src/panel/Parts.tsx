import { Link } from "wouter";
import type { Attempt, Run } from "../api/types";
import { Snippet } from "../components/Basics";
import { StateBadge, StateMark } from "../components/State";
import { Elapsed, Period, Time } from "../components/Time";
import { indent } from "../lib/json";
import { stateName, tally } from "../lib/states";
import { instanceName } from "../lib/text";
import { choosing, useUrlQuery } from "../lib/urls";

/** The way up from a task to its run. */
export function RunCrumb({ run }: { run: Run }) {
  return (
    <Link className="eyebrow" href={useUrlQuery().link(choosing(run.run_id))} title={run.run_id}>
      <StateMark state={run.state} />
      {run.data_interval_start ? (
        <>
          Run for <Period of={run} />
        </>
      ) : (
        <>
          Run of <Time at={run.run_after} />
        </>
      )}
    </Link>
  );
}

export function Tally({ instances }: { instances: Attempt[] }) {
  const counts = tally(instances.map(({ state }) => state));
  return (
    <div className="stack tight">
      <div className="meter">
        {counts.map(([state, count]) => (
          <span key={state} data-state={state} style={{ flexGrow: count }} />
        ))}
      </div>
      <div className="row wrap apart">
        {counts.map(([state, count]) => (
          <StateBadge key={state} state={state} count={count} />
        ))}
      </div>
    </div>
  );
}

export function InstanceLinks({ runId, instances }: { runId: string; instances: Attempt[] }) {
  const url = useUrlQuery();
  return (
    <ul className="card list">
      {instances.map((instance) => (
        <li key={instanceName(instance.task_id, instance.map_index)}>
          <Link className="row plain" href={url.link(choosing(runId, instance.task_id, instance.map_index))}>
            <StateMark state={instance.state} quiet />
            <span className="clip">{instanceName(instance.task_id, instance.map_index)}</span>
            <span className="muted nowrap">{stateName(instance.state)}</span>
            <span className="spacer" />
            <span className="muted nowrap">
              <Elapsed span={instance} />
            </span>
          </Link>
        </li>
      ))}
    </ul>
  );
}

/** A named value, given as JSON text. A string is shown without its quotes. */
export function NamedValue({ name, json }: { name: string; json: string }) {
  return (
    <section className="stack tight">
      <h3 className="mono">{name}</h3>
      <Snippet text={json.startsWith('"') ? (JSON.parse(json) as string) : indent(json)} />
    </section>
  );
}
