import { useMemo, useState } from "react";
import { Link } from "wouter";
import { useRunDetail } from "../api/queries";
import type { Attempt, RunDetail } from "../api/types";
import { Loaded, SearchBox, Spinner } from "../components/Basics";
import { StateMark } from "../components/State";
import { Time } from "../components/Time";
import { useNow } from "../lib/preferences";
import { isFinished, mostUrgent, stateName } from "../lib/states";
import { instanceName } from "../lib/text";
import { duration, tickStep } from "../lib/time";
import { type Branch, groupedByTask, rowsOf } from "../lib/tree";
import { choosing, useUrlQuery } from "../lib/urls";
import { rowsInView, useViewport } from "../lib/viewport";
import type { ViewProps } from "./DagPage";
import { FoldAll, NoRuns, RowLabel, rowHeight, useRunChoice } from "./Rows";

interface Bar extends Attempt {
  start: number;
  end: number;
}

const barsOf = (attempts: Attempt[], now: number): Bar[] =>
  attempts.flatMap((attempt) => {
    if (!attempt.start_date || attempt.try_number === 0) return [];
    const start = Date.parse(attempt.start_date);
    const end = attempt.end_date ? Date.parse(attempt.end_date) : isFinished(attempt.state) ? start : now;
    return [{ ...attempt, start, end: Math.max(start, end) }];
  });

const extent = (bars: Bar[]) => ({
  start: bars.reduce((least, bar) => Math.min(least, bar.start), Infinity),
  end: bars.reduce((most, bar) => Math.max(most, bar.end), -Infinity),
});

function Chart({ detail, filter, ...view }: ViewProps & { detail: RunDetail; filter: string }) {
  const url = useUrlQuery();
  const viewport = useViewport();
  const now = useNow(detail.run.state === "running" ? 1000 : null);
  const instances = useMemo(() => groupedByTask(detail.instances), [detail]);
  // Tries from before the run was cleared could be days old, and would squeeze the rest into a sliver.
  const runStart = Date.parse(detail.run.start_date ?? detail.run.run_after);
  const all = [
    ...barsOf(detail.past_tries, now).filter((bar) => bar.start >= runStart),
    ...barsOf(detail.instances, now),
  ];
  const bars = groupedByTask(all);

  // A mapped task is followed by a row for each instance.
  const rows = rowsOf(view.tree, view.closed, filter).flatMap((branch): (Branch & { mapIndex?: number })[] => [
    branch,
    ...(branch.children ? [] : (instances.get(branch.id) ?? []))
      .filter(({ map_index }) => map_index >= 0)
      .map(({ map_index: mapIndex }) => ({
        ...branch,
        key: instanceName(branch.key, mapIndex),
        label: `[${mapIndex}]`,
        depth: branch.depth + 1,
        isMapped: false,
        mapIndex,
      })),
  ]);

  const whole = extent(all);
  const length = all.length ? Math.max(whole.end - whole.start, 1) : 1000;
  const step = tickStep(length, Math.max(2, (viewport.width - 340) / 110));
  const ticks = Array.from({ length: Math.floor(length / step) + 1 }, (_, index) => index * step);
  const share = (milliseconds: number) => `${(milliseconds / length) * 100}%`;
  const placed = ({ start, end }: { start: number; end: number }) => ({
    left: share(start - whole.start),
    width: share(end - start),
  });

  function track(row: (typeof rows)[number]) {
    const ofRow = <T extends Attempt>(byTask: Map<string, T[]>) =>
      row.taskIds
        .flatMap((id) => byTask.get(id) ?? [])
        .filter(({ map_index }) => (row.mapIndex ?? map_index) === map_index);
    const [own, state] = [ofRow(bars), mostUrgent(ofRow(instances).map((instance) => instance.state))];
    const span = extent(own);
    const isSummary = row.children !== undefined || (row.isMapped && own.some((bar) => bar.map_index >= 0));
    const href = (tryNumber?: number) =>
      url.link({ ...choosing(detail.run.run_id, row.id, row.mapIndex), try: tryNumber });
    return (
      <>
        <div className="cell" role="cell">
          {state &&
            (row.children ? (
              <StateMark state={state} />
            ) : (
              <Link href={href()} aria-label={`${instanceName(row.id, row.mapIndex ?? -1)}: ${stateName(state)}`}>
                <StateMark state={state} quiet />
              </Link>
            ))}
        </div>
        <div className="track" role="cell">
          {isSummary
            ? own.length > 0 && <span className="span summary" style={placed(span)} />
            : own.map((bar) => (
                <Link
                  key={`${bar.try_number}:${bar.start}`}
                  className="span"
                  tabIndex={-1}
                  data-state={bar.state}
                  style={placed(bar)}
                  href={href(bar.try_number)}
                  title={`Try ${bar.try_number}: ${stateName(bar.state)}, ${duration(bar.end - bar.start)}`}
                />
              ))}
          {own.length > 0 && (
            <span className="length" style={{ left: share(span.end - whole.start) }}>
              {duration(span.end - span.start)}
            </span>
          )}
        </div>
      </>
    );
  }

  return (
    <div ref={viewport.attach} className="gantt" role="table" aria-label="When each task ran">
      <div className="grid-head" role="row">
        <div className="row-label" role="columnheader">
          <span>
            {all.length ? (
              <>
                From <Time at={new Date(whole.start).toISOString()} />
              </>
            ) : (
              "No task has started"
            )}
          </span>
        </div>
        <div className="cell" />
        <div className="track" role="columnheader">
          {ticks.map((tick) => (
            <span key={tick} className="rule" style={{ left: share(tick), height: viewport.height }}>
              {tick ? duration(tick) : "0"}
            </span>
          ))}
        </div>
      </div>
      <div className="rows" role="rowgroup" style={{ height: rows.length * rowHeight }}>
        {rowsInView(rows, rowHeight, viewport).map(([row, index]) => (
          <div
            key={row.key}
            role="row"
            aria-selected={!row.children && row.id === url.get("task") && row.mapIndex === url.integer("map")}
            style={{ top: index * rowHeight }}
          >
            <RowLabel row={row} folding={view} />
            {track(row)}
          </div>
        ))}
      </div>
    </div>
  );
}

export function Gantt(props: ViewProps) {
  const [filter, setFilter] = useState("");
  const { runId, menu, hasNone } = useRunChoice(props.dag.dag_id);
  const run = useRunDetail(props.dag.dag_id, runId);
  if (runId === undefined) return hasNone ? <NoRuns dag={props.dag} /> : <Spinner />;
  return (
    <>
      <div className="toolbar">
        <SearchBox label="Filter tasks" value={filter} onChange={setFilter} />
        <FoldAll {...props} />
        <span className="spacer" />
        {menu}
      </div>
      <Loaded query={run}>{(detail) => <Chart detail={detail} filter={filter} {...props} />}</Loaded>
    </>
  );
}
