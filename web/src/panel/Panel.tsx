import { Maximize2, Minimize2, X } from "lucide-react";
import { type ReactNode, useEffect } from "react";
import { useRunDetail } from "../api/queries";
import type { Dag, Structure } from "../api/types";
import { IconButton, Loaded } from "../components/Basics";
import { classes } from "../lib/text";
import { choosing, useUrlQuery } from "../lib/urls";
import { RunPanel } from "./RunPanel";
import { Definition, MappedPanel, TaskPanel } from "./TaskPanel";

/** What the address chooses: a run, a task in a run, or a task alone. */
export function Panel({ dag, structure }: { dag: Dag; structure: Structure }) {
  const url = useUrlQuery();
  const [runId, taskId, mapIndex, wide] = [url.get("run"), url.get("task"), url.integer("map"), url.get("wide")];
  const run = useRunDetail(dag.dag_id, runId);
  const isOpen = (runId ?? taskId) !== undefined && url.get("panel") !== "closed";
  const close = () => url.go({ ...choosing(runId), panel: "closed", wide: null });
  useEffect(() => {
    function onKey({ key, target }: KeyboardEvent) {
      if (
        isOpen &&
        key === "Escape" &&
        !(target as Element).closest("input") &&
        !document.querySelector("dialog[open]")
      )
        close();
    }
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  });
  if (!isOpen) return null;

  const task = structure.tasks.find(({ task_id }) => task_id === taskId);
  let content: ReactNode = <Definition dag={dag} taskId={taskId ?? ""} task={task} />;
  if (runId !== undefined) {
    content = (
      <Loaded query={run}>
        {(detail) => {
          if (taskId === undefined) return <RunPanel dag={dag} detail={detail} />;
          const own = detail.instances.filter(({ task_id }) => task_id === taskId);
          const instance = own.find(({ map_index }) => map_index === (mapIndex ?? -1));
          if (instance) return <TaskPanel dag={dag} task={task} detail={detail} attempt={instance} />;
          if (own.length > 0) return <MappedPanel dag={dag} run={detail.run} taskId={taskId} instances={own} />;
          return <Definition dag={dag} taskId={taskId} task={task} />;
        }}
      </Loaded>
    );
  }
  return (
    <aside
      key={`${runId ?? ""} ${taskId ?? ""} ${mapIndex ?? ""}`}
      className={classes("panel", wide && "wide")}
      aria-label={taskId === undefined ? "Run" : "Task"}
    >
      <div className="panel-tools">
        <IconButton
          icon={wide ? Minimize2 : Maximize2}
          label={wide ? "Narrow the panel" : "Widen the panel"}
          onClick={() => url.replace({ wide: wide ? null : 1 })}
        />
        <IconButton icon={X} label="Close the panel" onClick={close} />
      </div>
      {content}
    </aside>
  );
}
