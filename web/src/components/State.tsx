import { type State, stateName } from "../lib/states";
import { classes } from "../lib/text";

/** Each state has a shape of its own, so that none is told by colour alone. */
const glyphs: Record<State, string> = {
  none: "",
  scheduled: "M8 5.5a2.5 2.5 0 1 0 0 5a2.5 2.5 0 1 0 0-5",
  queued: "M4.5 8h.1M7.95 8h.1M11.4 8h.1",
  running: "M6.3 5.3v5.4l4.5-2.7z",
  restarting: "M8 5 5 8l3 3M11.5 5l-3 3 3 3",
  up_for_retry: "M11.2 9.2A3.4 3.4 0 1 1 10.6 5.8M11.3 4v2.5H8.8",
  up_for_reschedule: "M7.5 4.5v4l3 1.7",
  deferred: "M6.2 5v6M9.8 5v6",
  success: "M4.8 8.3 7 10.5l4.2-4.8",
  failed: "M5.3 5.3l5.4 5.4M10.7 5.3l-5.4 5.4",
  skipped: "M5.5 10.5l5-5",
  upstream_failed: "M8 11.3V4.9M5.2 7.5 8 4.7l2.8 2.8",
  removed: "M5 8h6",
};

/** `quiet` is for a mark whose state is also given in words. */
export function StateMark({ state, quiet }: { state: State; quiet?: boolean }) {
  return (
    <svg
      className="mark"
      data-state={state}
      viewBox="0 0 16 16"
      role="img"
      aria-label={stateName(state)}
      aria-hidden={quiet}
    >
      <path d={glyphs[state]} />
    </svg>
  );
}

export function StateBadge({ state, count, className }: { state: State; count?: number; className?: string }) {
  return (
    <span className={classes("badge", className)} data-state={state}>
      <StateMark state={state} quiet />
      {count !== undefined && `${count} `}
      {stateName(state)}
    </span>
  );
}
