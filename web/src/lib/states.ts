/** In the order of the grid route's letters: "a" is the first. */
export const taskStates = [
  "none",
  "scheduled",
  "queued",
  "running",
  "restarting",
  "up_for_retry",
  "up_for_reschedule",
  "deferred",
  "success",
  "failed",
  "skipped",
  "upstream_failed",
  "removed",
] as const;

export type State = (typeof taskStates)[number];
export type RunState = "queued" | "running" | "success" | "failed";

/** What one mark shows for many instances: the first of these that any of them has. */
const urgency: State[] = [
  "failed",
  "upstream_failed",
  "up_for_retry",
  "running",
  "restarting",
  "deferred",
  "up_for_reschedule",
  "queued",
  "scheduled",
  "none",
  "success",
  "skipped",
  "removed",
];

export function mostUrgent(states: Iterable<State | undefined>): State | undefined {
  const present = new Set(states);
  return urgency.find((state) => present.has(state));
}

export function tally(states: Iterable<State>): [State, number][] {
  const counts = new Map<State, number>();
  for (const state of states) counts.set(state, (counts.get(state) ?? 0) + 1);
  return [...counts].sort(([a], [b]) => urgency.indexOf(a) - urgency.indexOf(b));
}

export const stateOfLetter = (letter: string | undefined): State | undefined =>
  letter === undefined ? undefined : taskStates[letter.charCodeAt(0) - "a".charCodeAt(0)];

export const isFinished = (state: State) => taskStates.indexOf(state) >= taskStates.indexOf("success");

export const stateName = (state: State) => (state === "none" ? "not started" : state.replaceAll("_", " "));
