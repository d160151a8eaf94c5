import { ChevronDown, ChevronRight, Workflow } from "lucide-react";
import { useMemo } from "react";
import { Link } from "wouter";
import { useRunDetail } from "../api/queries";
import { Alert, Empty } from "../components/Basics";
import { StateMark } from "../components/State";
import { Canvas } from "../graph/Canvas";
import { sketchOf } from "../graph/sketch";
import { isFinished, mostUrgent } from "../lib/states";
import { classes, counted, operatorName } from "../lib/text";
import { groupedByTask, rowsOf } from "../lib/tree";
import { choosing, useUrlQuery } from "../lib/urls";
import type { ViewProps } from "./DagPage";
import { FoldAll, toggleGroup, useRunChoice } from "./Rows";

export function TaskGraph(props: ViewProps) {
  const { dag, structure, tree, closed } = props;
  const url = useUrlQuery();
  const { runId, menu, hasNone } = useRunChoice(dag.dag_id);
  const { data: detail, error } = useRunDetail(dag.dag_id, runId);
  const sketch = useMemo(() => sketchOf(structure, tree, closed), [structure, tree, closed]);
  const branches = useMemo(() => new Map(rowsOf(tree, new Set()).map((branch) => [branch.key, branch])), [tree]);
  const tasks = useMemo(() => new Map(structure.tasks.map((task) => [task.task_id, task])), [structure]);
  const instances = useMemo(() => groupedByTask(detail?.instances ?? []), [detail]);
  const chosen = `task:${url.get("task") ?? ""}`;

  function node(key: string) {
    const branch = branches.get(key);
    if (!branch) return null;
    const own = branch.taskIds.flatMap((id) => instances.get(id) ?? []);
    const state = mostUrgent(own.map((instance) => instance.state));
    const title = (
      <span className="node-title">
        {state && <StateMark state={state} />}
        <span className="clip">{branch.label}</span>
      </span>
    );
    if (branch.children && !closed.has(branch.id)) {
      return (
        <div className="frame">
          <button type="button" aria-expanded onClick={() => toggleGroup(props, branch.id)}>
            <ChevronDown />
            {branch.label}
            {branch.isMapped && " [ ]"}
          </button>
        </div>
      );
    }
    if (branch.children) {
      return (
        <button
          type="button"
          className="node stacked"
          data-state={state}
          aria-expanded={false}
          onClick={() => toggleGroup(props, branch.id)}
        >
          {title}
          <span className="sub row">
            {counted(branch.taskIds.length, "task")} <ChevronRight />
          </span>
        </button>
      );
    }
    const mapped = own.filter((instance) => instance.map_index >= 0);
    const ended = mapped.filter((instance) => isFinished(instance.state)).length;
    const task = tasks.get(branch.id);
    return (
      <Link
        className={classes("node", branch.isMapped && "stacked")}
        data-state={state}
        aria-current={key === chosen}
        title={`${branch.id}\nTrigger rule: ${task?.trigger_rule ?? ""}`}
        href={url.link(choosing(runId, branch.id))}
      >
        {title}
        <span className="sub clip">
          {mapped.length > 0
            ? `${ended} of ${mapped.length} ended`
            : branch.isMapped
              ? "mapped"
              : operatorName(task?.operator ?? "")}
        </span>
      </Link>
    );
  }

  if (structure.tasks.length === 0) return <Empty icon={Workflow} title="This DAG has no tasks" />;
  return (
    <>
      <div className="toolbar">
        <FoldAll {...props} />
        <span className="spacer" />
        {hasNone ? <span className="muted">No runs yet</span> : menu}
      </div>
      {error && <Alert>{error.message}</Alert>}
      <Canvas label="The tasks and their order" sketch={sketch} chosen={chosen}>
        {node}
      </Canvas>
    </>
  );
}
