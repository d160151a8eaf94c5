import { Eraser, StepForward } from "lucide-react";
import { type ReactNode, useState } from "react";
import { send } from "../api/client";
import { runRoute, usePreview, useRole } from "../api/queries";
import type { Attempt, Instance, Listing } from "../api/types";
import { Loaded } from "../components/Basics";
import { Checkbox, type Closable, FormDialog, Opener } from "../components/Dialog";
import { StateMark } from "../components/State";
import { announce } from "../components/Toasts";
import { stateName } from "../lib/states";
import { counted, instanceName } from "../lib/text";
import { path, type RunPlace, type TaskPlace } from "../lib/urls";

type Instances = Listing<"task_instances", Instance>;

export function Preview<T>({
  title,
  items,
  children,
}: {
  title: string;
  items: T[];
  children: (item: T) => ReactNode;
}) {
  const most = 200;
  return (
    <section className="stack tight" aria-label="Preview">
      <h3>{title}</h3>
      {items.length > 0 && (
        <ul className="card list preview" tabIndex={0}>
          {items.slice(0, most).map((item, index) => (
            <li key={index} className="row">
              {children(item)}
            </li>
          ))}
          {items.length > most && <li className="muted">and {items.length - most} more</li>}
        </ul>
      )}
    </section>
  );
}

interface RerunProps extends Closable {
  title: string;
  lead: string;
  verb: string;
  place: RunPlace;
  route: string;
  body?: object;
  children?: ReactNode;
}

/** Shows what a request would rerun, and makes that same request. */
function RerunDialog({ place, route, body, children, ...dialog }: RerunProps) {
  const preview = usePreview<Instances>(route, { ...body, dry_run: true });
  const count = preview.data?.total_entries ?? 0;
  async function submit() {
    await send("POST", route, { ...body, dry_run: false });
    announce(`${counted(count, "task")} will run again`);
  }
  return (
    <FormDialog {...dialog} disabled={count === 0} submit={submit}>
      {children}
      <Loaded query={preview}>
        {({ task_instances }) => (
          <Preview
            title={count ? `${counted(count, "task")} will run again` : "Nothing would run again"}
            items={task_instances}
          >
            {({ dag_id, dag_run_id, task_id, map_index, state }) => (
              <>
                <StateMark state={state ?? "none"} quiet />
                <span className="clip">{instanceName(task_id, map_index)}</span>
                <span className="spacer" />
                <span className="muted clip">
                  {dag_id !== place.dag_id && `${dag_id} · `}
                  {dag_run_id !== place.run_id && `${dag_run_id} · `}
                  {stateName(state ?? "none")}
                </span>
              </>
            )}
          </Preview>
        )}
      </Loaded>
    </FormDialog>
  );
}

/** A row of checkboxes, each for one flag of a request's body. */
export function useFlags(labels: Record<string, string>, initial: string[] = []) {
  const [flags, setFlags] = useState(
    Object.fromEntries(Object.keys(labels).map((name) => [name, initial.includes(name)])),
  );
  const boxes = (
    <div className="row wrap apart">
      {Object.entries(labels).map(([name, label]) => (
        <Checkbox
          key={name}
          label={label}
          checked={flags[name]}
          onChange={({ target }) => setFlags({ ...flags, [name]: target.checked })}
        />
      ))}
    </div>
  );
  return [flags, boxes] as const;
}

export const reach = {
  include_downstream: "Downstream",
  include_upstream: "Upstream",
  include_past: "Earlier runs",
  include_future: "Later runs",
};

function ClearTaskDialog({ place, onClose }: Closable & { place: TaskPlace }) {
  const { dag_id, run_id, task_id, map_index } = place;
  const [flags, boxes] = useFlags({ ...reach, only_failed: "Only failed" }, ["include_downstream"]);
  return (
    <RerunDialog
      title={`Clear ${instanceName(task_id, map_index)}`}
      lead="Cleared tasks run again. One that is running is stopped first."
      verb="Clear"
      place={place}
      route={path`dags/${dag_id}/clearTaskInstances`}
      body={{ ...flags, dag_run_id: run_id, task_ids: [map_index < 0 ? task_id : [task_id, map_index]] }}
      onClose={onClose}
    >
      {boxes}
    </RerunDialog>
  );
}

function ClearRunDialog({ place, onClose }: Closable & { place: RunPlace }) {
  const [flags, boxes] = useFlags({ only_failed: "Only failed" });
  return (
    <RerunDialog
      title="Clear the run"
      lead="Its tasks run again. Any that are running are stopped first."
      verb="Clear"
      place={place}
      route={`${runRoute(place.dag_id, place.run_id)}/clear`}
      body={flags}
      onClose={onClose}
    >
      {boxes}
    </RerunDialog>
  );
}

export const ClearTaskButton = ({ place }: { place: TaskPlace }) => (
  <Opener label="Clear" icon={Eraser} hidden={!useRole("User")}>
    {(onClose) => <ClearTaskDialog place={place} onClose={onClose} />}
  </Opener>
);

export const ClearRunButton = ({ place }: { place: RunPlace }) => (
  <Opener label="Clear" icon={Eraser} hidden={!useRole("User")}>
    {(onClose) => <ClearRunDialog place={place} onClose={onClose} />}
  </Opener>
);

/** Offered if any of `instances` has failed or is blocked by a failure, or the run itself has failed. */
export function ResumeButton({ place, instances }: { place: RunPlace; instances: Pick<Attempt, "state">[] }) {
  const failed = instances.some(({ state }) => state === "failed" || state === "upstream_failed");
  return (
    <Opener label="Resume" icon={StepForward} tone="primary" hidden={!useRole("User") || !failed}>
      {(onClose) => (
        <RerunDialog
          title="Resume the run"
          lead="What failed runs again, and so does what that blocked. What succeeded is kept."
          verb="Resume"
          place={place}
          route={`etesian/${runRoute(place.dag_id, place.run_id)}/resume`}
          onClose={onClose}
        />
      )}
    </Opener>
  );
}
