import { ChevronDown, ChevronRight, ChevronsDownUp, ChevronsUpDown, CirclePlay } from "lucide-react";
import { ofRuns, useGet } from "../api/queries";
import type { Dag, GridPage } from "../api/types";
import { Empty, IconButton } from "../components/Basics";
import { Time } from "../components/Time";
import { useZone } from "../lib/preferences";
import { shortClock } from "../lib/time";
import type { Branch } from "../lib/tree";
import { choosing, path, useUrlQuery } from "../lib/urls";
import type { ViewProps } from "./DagPage";

export const rowHeight = 26;

type Folding = Pick<ViewProps, "closed" | "setClosed">;

export function toggleGroup({ closed, setClosed }: Folding, id: string) {
  setClosed(new Set(closed.has(id) ? [...closed].filter((other) => other !== id) : [...closed, id]));
}

export function RowLabel({ row, folding, tabIndex }: { row: Branch; folding: Folding; tabIndex?: number }) {
  const open = !folding.closed.has(row.id);
  const name = (
    <span className="clip" title={row.id}>
      {row.label}
      {row.isMapped && <span className="faint"> [ ]</span>}
    </span>
  );
  return (
    <div className="row-label" role="rowheader" style={{ paddingLeft: 20 + row.depth * 18 }}>
      {row.children ? (
        <button type="button" aria-expanded={open} tabIndex={tabIndex} onClick={() => toggleGroup(folding, row.id)}>
          {open ? <ChevronDown /> : <ChevronRight />}
          {name}
          <span className="count">{row.taskIds.length}</span>
        </button>
      ) : (
        name
      )}
    </div>
  );
}

export function FoldAll({ structure, closed, setClosed }: ViewProps) {
  if (structure.groups.length === 0) return null;
  return closed.size > 0 ? (
    <IconButton icon={ChevronsUpDown} label="Open all groups" onClick={() => setClosed(new Set())} />
  ) : (
    <IconButton
      icon={ChevronsDownUp}
      label="Close all groups"
      onClick={() => setClosed(new Set(structure.groups.map(({ id }) => id)))}
    />
  );
}

export function NoRuns({ dag }: { dag: Dag }) {
  return (
    <Empty icon={CirclePlay} title="No runs yet">
      {dag.is_paused ? (
        <p>This DAG is paused. Switch it on, or trigger a run.</p>
      ) : dag.next_run ? (
        <p>
          The first one starts at <Time at={dag.next_run.run_after} />. You can trigger one now.
        </p>
      ) : (
        <p>It runs when {dag.triggered_by_assets ? "its assets are updated" : "it is triggered"}.</p>
      )}
    </Empty>
  );
}

/** The run that the address names, or else the latest; and a menu of the recent ones. */
export function useRunChoice(dagId: string) {
  const url = useUrlQuery();
  const [zone] = useZone();
  const recent = useGet<GridPage>(path`etesian/dags/${dagId}/grid?limit=50&states=false`, ofRuns(dagId));
  const runs = recent.data?.runs ?? [];
  const runId = url.get("run") ?? runs[0]?.run_id;
  const hasPanel = url.get("run") !== undefined && url.get("panel") !== "closed";
  const choose = (id: string) => url.go({ ...choosing(id, url.get("task")), panel: hasPanel ? null : "closed" });
  const menu = runId !== undefined && (
    <select aria-label="Run" value={runId} onChange={(event) => choose(event.target.value)}>
      {!runs.some((run) => run.run_id === runId) && <option>{runId}</option>}
      {runs.map((run) => (
        <option key={run.run_id} value={run.run_id}>
          {shortClock(run.logical_date ?? run.run_after, zone)} · {run.run_type.replace("_", " ")} · {run.state}
        </option>
      ))}
    </select>
  );
  return { runId, menu, hasNone: recent.data?.total_entries === 0 };
}
