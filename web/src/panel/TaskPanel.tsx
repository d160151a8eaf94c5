import { BellOff, Braces, FileCode, ScrollText } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { ClearTaskButton, ResumeButton } from "../actions/Clear";
import { MarkButton } from "../actions/Mark";
import { instanceRoute, ofRuns, taskRoute, useApprovals, useCallbacks, useGet } from "../api/queries";
import type { Attempt, Dag, Instance, Run, RunDetail, Task } from "../api/types";
import { Button, Empty, Facts, Loaded, Tabs } from "../components/Basics";
import { StateBadge, StateMark } from "../components/State";
import { Elapsed, Time } from "../components/Time";
import { Source } from "../dag/Source";
import { membersOf } from "../lib/json";
import { mostUrgent } from "../lib/states";
import { counted, instanceName, operatorName } from "../lib/text";
import { type TaskPlace, useUrlQuery, withQuery } from "../lib/urls";
import { ApprovalCard } from "../pages/Approvals";
import { CallbackList, FailedCallbacks } from "./Callbacks";
import { Log } from "./Log";
import { InstanceLinks, NamedValue, RunCrumb, Tally } from "./Parts";
import { Why } from "./Why";
import { XComs } from "./XComs";

const taskFacts = (task: Task | undefined) =>
  task && {
    Operator: operatorName(task.operator),
    "Trigger rule": task.trigger_rule,
    Retries: task.retries,
    Pool: task.pool,
    Owner: task.owner,
  };

const TaskSource = ({ dag, task }: { dag: Dag; task?: Task }) =>
  task ? <Source dag={dag} line={task.line} /> : <Empty icon={FileCode} title="The DAG has no such task now" />;

/** A task apart from any run. */
export function Definition({ dag, taskId, task }: { dag: Dag; taskId: string; task?: Task }) {
  return (
    <>
      <header className="panel-head">
        <span className="eyebrow">{useUrlQuery().get("run") ? "Not in this run" : "Task"}</span>
        <h2>{taskId}</h2>
        <Facts of={{ ...taskFacts(task) }} />
      </header>
      <TaskSource dag={dag} task={task} />
    </>
  );
}

export function MappedPanel({
  dag,
  run,
  taskId,
  instances,
}: {
  dag: Dag;
  run: Run;
  taskId: string;
  instances: Attempt[];
}) {
  const [shown, setShown] = useState(200);
  const place = { dag_id: dag.dag_id, run_id: run.run_id, task_id: taskId, map_index: -1 };
  const state = mostUrgent(instances.map((instance) => instance.state)) ?? "none";
  const worst = instances.find((instance) => instance.state === state);
  return (
    <>
      <header className="panel-head">
        <RunCrumb run={run} />
        <h2>{taskId}</h2>
        <div className="row wrap">
          <StateBadge state={state} className="pill" />
          <span className="muted">{counted(instances.length, "mapped instance")}</span>
          <span className="spacer" />
          <ResumeButton place={place} instances={instances} />
          <ClearTaskButton place={place} />
          <MarkButton place={place} />
        </div>
      </header>
      <div className="panel-body stack">
        {state !== "success" && <Why place={{ ...place, map_index: worst?.map_index }} state={state} />}
        <Tally instances={instances} />
        <InstanceLinks runId={run.run_id} instances={instances.slice(0, shown)} />
        {shown < instances.length && <Button onClick={() => setShown(shown + 500)}>Show more</Button>}
      </div>
    </>
  );
}

function Logs({ place, attempt, past }: { place: TaskPlace; attempt: Attempt; past: Attempt[] }) {
  const url = useUrlQuery();
  // Until its next try starts, a cleared or retrying task has the number of its last.
  const tries = new Map([attempt, ...past].map(({ try_number, state }) => [try_number, state]));
  if (attempt.state !== "none" && attempt.state !== "scheduled") tries.set(attempt.try_number, attempt.state);
  tries.delete(0);
  const chosen = url.integer("try") ?? attempt.try_number;
  if (tries.size === 0) {
    return (
      <Empty icon={ScrollText} title="No log">
        <p>This task hasn't run.</p>
      </Empty>
    );
  }
  const route = `etesian/${taskRoute(place.dag_id, place.run_id, place.task_id)}/logs/${chosen}`;
  const query = { map_index: place.map_index };
  return (
    <Log
      key={chosen}
      route={withQuery(route, query)}
      download={withQuery(`${route}/download`, query)}
      revision={attempt.state}
    >
      <nav className="segments" aria-label="Tries">
        {[...tries]
          .sort(([a], [b]) => a - b)
          .map(([number, state]) => (
            <Link
              key={number}
              href={url.link({ try: number === attempt.try_number ? null : number })}
              aria-current={number === chosen ? "page" : undefined}
            >
              <StateMark state={state} />
              {tries.size > 3 ? number : `Try ${number}`}
            </Link>
          ))}
      </nav>
    </Log>
  );
}

const withRendered = (text: string) => ({
  ...(JSON.parse(text) as Instance),
  rendered: [...membersOf(membersOf(text).get("rendered_fields") ?? "{}")],
});

function Stored({ place, task, tab }: { place: TaskPlace; task?: Task; tab: "rendered" | "details" }) {
  const route = instanceRoute(place.dag_id, place.run_id, place.task_id, place.map_index);
  const stored = useGet(route, ofRuns(place.dag_id), { read: withRendered });
  return (
    <Loaded query={stored}>
      {(instance) => {
        if (tab === "rendered") {
          if (instance.rendered.length > 0)
            return instance.rendered.map(([name, json]) => <NamedValue key={name} name={name} json={json} />);
          return (
            <Empty icon={Braces} title="No rendered fields">
              <p>A task's templates are shown here, filled in, once it has started.</p>
            </Empty>
          );
        }
        const facts = {
          Started: <Time at={instance.start_date} />,
          Ended: <Time at={instance.end_date} />,
          Took: <Elapsed span={instance} />,
          Try: `${instance.try_number} of ${instance.max_tries + 1}`,
          Error: Boolean(instance.error) && instance.error,
          Note: instance.note,
          ...taskFacts(task),
          Priority: instance.priority_weight,
        };
        return <Facts of={facts} />;
      }}
    </Loaded>
  );
}

const tabNames = {
  log: "Log",
  rendered: "Rendered",
  xcoms: "XComs",
  callbacks: "Callbacks",
  source: "Source",
  details: "Details",
};

export function TaskPanel({
  dag,
  task,
  detail,
  attempt,
}: {
  dag: Dag;
  task?: Task;
  detail: RunDetail;
  attempt: Attempt;
}) {
  const url = useUrlQuery();
  const { task_id, map_index, state } = attempt;
  const place = { dag_id: dag.dag_id, run_id: detail.run.run_id, task_id, map_index };
  const ofTask = useCallbacks({ dag_id: place.dag_id, run_id: place.run_id, task_id }).data?.callbacks ?? [];
  const callbacks = ofTask.filter((callback) => callback.map_index === map_index);
  const approval = useApprovals({ task_id, map_index }, place.dag_id, place.run_id).data?.hitl_details[0];
  const tab = url.get("tab") ?? "log";
  const tabs = Object.entries(tabNames).map(([name, label]) => ({
    label,
    href: url.link({ tab: name }),
    current: name === tab,
    count: name === "callbacks" && callbacks.length > 0 ? callbacks.length : undefined,
    alarm: callbacks.some((callback) => callback.state === "failed"),
  }));
  return (
    <>
      <header className="panel-head">
        <RunCrumb run={detail.run} />
        <h2>{instanceName(task_id, map_index)}</h2>
        <div className="row wrap">
          <StateBadge state={state} className="pill" />
          {attempt.start_date && attempt.try_number > 0 && (
            <span className="muted">
              <Elapsed span={attempt} />
            </span>
          )}
          <span className="spacer" />
          <ResumeButton place={place} instances={[attempt]} />
          <ClearTaskButton place={place} />
          <MarkButton place={place} />
        </div>
      </header>
      <div className="panel-top stack tight">
        {state !== "success" && <Why place={place} state={state} />}
        {approval && <ApprovalCard approval={approval} />}
        <FailedCallbacks callbacks={callbacks} />
      </div>
      <Tabs label="About the task" tabs={tabs} />
      {tab === "log" ? (
        <Logs
          place={place}
          attempt={attempt}
          past={detail.past_tries.filter((past) => past.task_id === task_id && past.map_index === map_index)}
        />
      ) : tab === "source" ? (
        <TaskSource dag={dag} task={task} />
      ) : (
        <div className="panel-body stack">
          {(tab === "rendered" || tab === "details") && <Stored place={place} task={task} tab={tab} />}
          {tab === "xcoms" && <XComs place={place} />}
          {tab === "callbacks" &&
            (callbacks.length > 0 ? (
              <CallbackList callbacks={callbacks} />
            ) : (
              <Empty icon={BellOff} title="No callbacks">
                <p>Each callback and notifier of this task is listed here with its result, once it is called.</p>
              </Empty>
            ))}
        </div>
      )}
    </>
  );
}
