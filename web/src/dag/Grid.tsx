import { useQuery } from "@tanstack/react-query";
import { ChevronLeft, ChevronRight } from "lucide-react";
import { type KeyboardEvent, useEffect, useMemo, useState } from "react";
import { Link } from "wouter";
import { getQuery, ofRuns } from "../api/queries";
import type { GridPage, Run } from "../api/types";
import { IconButton, Loaded, SearchBox } from "../components/Basics";
import { StateBadge, StateMark } from "../components/State";
import { useNow, useZone } from "../lib/preferences";
import { mostUrgent, type State, stateName, stateOfLetter, taskStates } from "../lib/states";
import { classes, counted } from "../lib/text";
import { duration, elapsed, period, wallClock } from "../lib/time";
import { type Branch, rowsOf, treeOf } from "../lib/tree";
import { choosing, path, type readQuery, useUrlQuery, withQuery } from "../lib/urls";
import { revealRow, rowsInView, useViewport } from "../lib/viewport";
import type { ViewProps } from "./DagPage";
import { FoldAll, NoRuns, RowLabel, rowHeight, toggleGroup } from "./Rows";

const runsPerPage = 30;
const headerHeight = 112;
const tallestBar = 52;

function describe(run: Run, zone: string, length: number | null) {
  const { data_interval_start: start, data_interval_end: end } = run;
  return [
    `${run.run_id}: ${run.state}`,
    start && end && `Period ${period(start, end, zone)}`,
    run.start_date && `Started ${wallClock(run.start_date, zone)}`,
    length !== null && `Took ${duration(length)}`,
  ]
    .filter(Boolean)
    .join("\n");
}

function RunHeads({ runs, cursorId }: { runs: Run[]; cursorId: (column: number) => string | undefined }) {
  const url = useUrlQuery();
  const [zone] = useZone();
  const now = useNow(runs.some((run) => run.state === "running") ? 1000 : null);
  const lengths = runs.map((run) => elapsed(run, now));
  const longest = Math.max(1, ...lengths.map((length) => length ?? 0));
  return (
    <div className="grid-head" role="row" aria-rowindex={1} style={{ height: headerHeight }}>
      <div className="row-label" role="columnheader">
        <span>Logical date</span>
        <span>Duration, up to {duration(longest)}</span>
        <strong>Run</strong>
      </div>
      {runs.map((run, column) => (
        <Link
          key={run.run_id}
          id={cursorId(column)}
          role="columnheader"
          tabIndex={-1}
          className={classes("run-head", run.run_id === url.get("run") && "in-run")}
          href={url.link(choosing(run.run_id))}
          title={describe(run, zone, lengths[column] ?? null)}
          aria-label={`Run ${run.run_id}: ${run.state}`}
        >
          {column % 5 === 0 && (
            <span className="tick">{wallClock(run.logical_date ?? run.run_after, zone).slice(5, 16)}</span>
          )}
          <span
            className="bar"
            data-state={run.state}
            style={{ height: 2 + ((lengths[column] ?? 0) / longest) * tallestBar }}
          />
          <StateMark state={run.state} quiet />
        </Link>
      ))}
    </div>
  );
}

/** Tasks that old runs have and the DAG no longer does, as a group of their own. */
function droppedTasks(page: GridPage, known: number): Branch[] {
  const group = "no longer in the DAG";
  const tasks = page.task_ids.slice(known).map((task_id) => ({ task_id, group, is_mapped: false }));
  return treeOf({ tasks, groups: [{ id: group, parent: null, label: group, is_mapped: false }] });
}

function Cells({ page, filter, ...view }: ViewProps & { page: GridPage; filter: string }) {
  const { structure, tree, closed } = view;
  const url = useUrlQuery();
  const viewport = useViewport();
  const runs = useMemo(() => page.runs.toReversed(), [page]);
  const positions = useMemo(() => new Map(page.task_ids.map((id, at) => [id, at])), [page]);
  const rows = useMemo(
    () => rowsOf([...tree, ...droppedTasks(page, structure.tasks.length)], closed, filter),
    [tree, page, structure, closed, filter],
  );
  const stateAt = (row: Branch, states: string) =>
    mostUrgent(row.taskIds.map((id) => stateOfLetter(states[positions.get(id) ?? -1])));

  const [runId, taskId] = [url.get("run"), url.get("task")];
  const chosenRow = rows.findIndex((row) => !row.children && row.id === taskId);
  const chosenColumn = runs.findIndex((run) => run.run_id === runId);
  // Row -1 is the runs' own.
  const [moved, setMoved] = useState<{ row: number; column: number }>();
  const cursor = {
    row: Math.min(moved?.row ?? chosenRow, rows.length - 1),
    column: Math.min(moved?.column ?? (chosenColumn < 0 ? Infinity : chosenColumn), runs.length - 1),
  };
  const cursorId = (row: number, column: number) =>
    row === cursor.row && column === cursor.column ? "grid-cursor" : undefined;

  const { element, width } = viewport;
  useEffect(() => {
    if (element && cursor.row >= 0) revealRow(element, cursor.row, rowHeight, headerHeight);
    element?.querySelectorAll(".run-head")[cursor.column]?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }, [element, width, cursor.row, cursor.column]);

  function open(row: Branch | undefined, column: number) {
    setMoved(row?.children && { row: rows.indexOf(row), column });
    if (row?.children) toggleGroup(view, row.id);
    else url.go(choosing(runs[column]?.run_id, row?.id));
  }

  function onKeyDown(event: KeyboardEvent) {
    const steps: Record<string, [number, number] | undefined> = {
      ArrowUp: [-1, 0],
      ArrowDown: [1, 0],
      ArrowLeft: [0, -1],
      ArrowRight: [0, 1],
      PageUp: [-20, 0],
      PageDown: [20, 0],
      Home: [-Infinity, 0],
      End: [rows.length, 0],
    };
    const step = event.altKey ? undefined : steps[event.key];
    if (step) setMoved({ row: Math.max(cursor.row + step[0], -1), column: Math.max(cursor.column + step[1], 0) });
    else if (event.key === "Enter" || event.key === " ") open(rows[cursor.row], cursor.column);
    else return;
    event.preventDefault();
  }

  return (
    <div
      ref={viewport.attach}
      className="grid"
      role="grid"
      aria-label="Tasks by runs"
      aria-rowcount={rows.length + 1}
      aria-activedescendant="grid-cursor"
      tabIndex={0}
      onKeyDown={onKeyDown}
    >
      <RunHeads runs={runs} cursorId={(column) => cursorId(-1, column)} />
      <div className="rows" role="rowgroup" style={{ height: rows.length * rowHeight }}>
        {rowsInView(rows, rowHeight, viewport).map(([row, index]) => (
          <div
            key={row.key}
            role="row"
            aria-rowindex={index + 2}
            aria-selected={index === chosenRow}
            style={{ top: index * rowHeight }}
          >
            <RowLabel row={row} folding={view} tabIndex={-1} />
            {runs.map((run, column) => {
              const state = stateAt(row, run.states);
              return (
                <div
                  key={run.run_id}
                  id={cursorId(index, column)}
                  role="gridcell"
                  className={classes("cell", column === chosenColumn && "in-run")}
                  title={`${row.id} in ${run.run_id}: ${state ? stateName(state) : "not in this run"}`}
                  onClick={() => open(row, column)}
                >
                  {state && <StateMark state={state} quiet />}
                </div>
              );
            })}
          </div>
        ))}
      </div>
      {rows.length === 0 && <p className="note">No task matches.</p>}
    </div>
  );
}

function Legend({ page }: { page: GridPage }) {
  const present = (state: State) => {
    const letter = String.fromCharCode("a".charCodeAt(0) + taskStates.indexOf(state));
    return page.runs.some((run) => run.state === state || run.states.includes(letter));
  };
  return (
    <footer className="legend">
      {taskStates.filter(present).map((state) => (
        <StateBadge key={state} state={state} />
      ))}
    </footer>
  );
}

/** The runs that the address chooses. */
export function gridQuery(dagId: string, url: ReturnType<typeof readQuery>) {
  const offset = url.integer("older");
  const query = { limit: runsPerPage, offset, run_id: offset === undefined ? url.get("run") : undefined };
  return getQuery<GridPage>(withQuery(path`etesian/dags/${dagId}/grid`, query), ofRuns(dagId), { smooth: true });
}

export function Grid(props: ViewProps) {
  const url = useUrlQuery();
  const [filter, setFilter] = useState("");
  const grid = useQuery(gridQuery(props.dag.dag_id, url));
  return (
    <Loaded query={grid}>
      {(page) =>
        page.total_entries === 0 ? (
          <NoRuns dag={props.dag} />
        ) : (
          <>
            <div className="toolbar">
              <SearchBox label="Filter tasks" value={filter} onChange={setFilter} />
              <FoldAll {...props} />
              <span className="spacer" />
              <span className="muted number">
                {page.runs.length < page.total_entries && `${page.offset + 1}–${page.offset + page.runs.length} of `}
                {counted(page.total_entries, "run")}
              </span>
              <IconButton
                icon={ChevronLeft}
                label="Older runs"
                disabled={page.offset + runsPerPage >= page.total_entries}
                onClick={() => url.go({ older: page.offset + runsPerPage })}
              />
              <IconButton
                icon={ChevronRight}
                label="Newer runs"
                disabled={page.offset === 0}
                onClick={() => url.go({ older: Math.max(page.offset - runsPerPage, 0) })}
              />
            </div>
            <Cells page={page} filter={filter} {...props} />
            <Legend page={page} />
          </>
        )
      }
    </Loaded>
  );
}
