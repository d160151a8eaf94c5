import { Link } from "wouter";
import { useGet } from "../api/queries";
import type { Why as Explanation } from "../api/types";
import { Snippet } from "../components/Basics";
import { StateMark } from "../components/State";
import { linesOf } from "../lib/log";
import { isFinished, type State } from "../lib/states";
import { dagUrl, path, type RunPlace, withQuery } from "../lib/urls";

/** Why a run or task hasn't succeeded, from its own state down to the root cause, which may be in another DAG. */
export function Why({ place, state }: { place: RunPlace; state: State }) {
  const { dag_id, run_id, task_id, map_index } = place;
  const route = withQuery(path`etesian/dags/${dag_id}/why`, {
    run_id,
    task_id,
    map_index: (map_index ?? -1) < 0 ? null : map_index,
  });
  // Its words tell how long something has waited, which changes with no event.
  const { data: why, error } = useGet<Explanation>(
    route,
    { on: ["run", "dag", "pool"] },
    { every: isFinished(state) ? undefined : 5000 },
  );
  const root = why?.chain.at(-1);
  const isRoot = root?.dag_id === dag_id && root.run_id === run_id && root.task_id === (task_id ?? null);
  return (
    <section className="why" data-state={why?.deadlock ? "failed" : state} aria-label="Why">
      <h3>{why?.deadlock ? "Why: a deadlock" : "Why"}</h3>
      {why && why.chain.length > 1 ? (
        <ol>
          {why.chain.map((step, index) => (
            <li key={index}>
              <StateMark state={step.state ?? "none"} />
              <Link className="plain" href={dagUrl(step)}>
                {step.text}
              </Link>
            </li>
          ))}
        </ol>
      ) : (
        <p>{why?.summary ?? error?.message ?? "…"}</p>
      )}
      {why && !isRoot && why.log.length > 0 && (
        <Snippet
          text={linesOf(why.log.join("\n"))
            .map(({ text }) => text)
            .join("\n")}
        />
      )}
      {why?.notes.map((note) => (
        <div key={note} className="sub">
          {note}
        </div>
      ))}
      {why && why.commands.length > 0 && (
        <details>
          <summary>From the command line</summary>
          <Snippet text={why.commands.join("\n")} />
        </details>
      )}
    </section>
  );
}
