// The members of replies that the UI reads.
import type { RunState, State } from "../lib/states";
import type { Span } from "../lib/time";

export type Listing<Name extends string, T> = Record<Name, T[]> & { total_entries: number };

export const roles = ["Viewer", "User", "Op", "Admin"] as const;
export type Role = (typeof roles)[number];

export interface Session {
  username: string;
  role: Role;
  csrf_token: string;
  version: string;
}

export interface Run extends Span {
  run_id: string;
  run_type: string;
  state: RunState;
  logical_date: string | null;
  data_interval_start: string | null;
  data_interval_end: string | null;
  run_after: string;
}

export interface AirflowRun extends Omit<Run, "run_id"> {
  dag_run_id: string;
  triggering_user_name: string | null;
  note: string | null;
}

export interface DagSummary {
  dag_id: string;
  display_name: string;
  description: string | null;
  tags: string[];
  is_paused: boolean;
  is_stale: boolean;
  /** Null if it has no timetable. */
  schedule: string | null;
  triggered_by_assets: boolean;
  timetable_error: { cause: string } | null;
  /** Why it gets no scheduled or backfill run. */
  schedule_hold: { cause: string; fix: string } | null;
  timezone: string;
  task_count: number;
  next_run: Pick<Run, "run_after" | "data_interval_start" | "data_interval_end"> | null;
}

export interface Dag extends DagSummary {
  version: string;
  file: string;
  dialect: number;
  dialect_is_assumed: boolean;
  doc_md: string | null;
  owners: string[];
  catchup: boolean;
  max_active_runs: number;
  can_backfill: boolean;
  /** Why its file doesn't load. */
  error: string | null;
}

export interface Overview extends Listing<"dags", DagSummary & { runs: Run[] }> {
  counts: Record<"all" | "failed" | "running" | "paused", number>;
  tags: string[];
}

export interface Task {
  task_id: string;
  operator: string;
  group: string | null;
  /** Positions in `tasks`. */
  upstream: number[];
  is_mapped: boolean;
  trigger_rule: string;
  owner: string;
  pool: string;
  retries: number;
  /** Null if it is defined in another file than its DAG. */
  line: number | null;
}

export interface Structure {
  tasks: Task[];
  groups: { id: string; parent: string | null; label: string; is_mapped: boolean }[];
  edge_labels: { from: string; to: string; label: string }[];
}

export interface GridPage {
  task_ids: string[];
  /** The latest first. `states` has a letter for each of `task_ids`. */
  runs: (Run & { states: string })[];
  offset: number;
  total_entries: number;
}

export interface Attempt extends Span {
  task_id: string;
  map_index: number;
  state: State;
  try_number: number;
}

export interface RunDetail {
  run: Run;
  instances: Attempt[];
  past_tries: Attempt[];
}

export interface Instance extends Omit<Attempt, "state"> {
  dag_id: string;
  dag_run_id: string;
  state: State | null;
  max_tries: number;
  pool: string;
  priority_weight: number | null;
  error?: string | null;
  note: string | null;
}

export interface Why {
  summary: string;
  deadlock: boolean;
  chain: {
    dag_id: string;
    run_id: string | null;
    task_id: string | null;
    map_index: number;
    state: State | null;
    text: string;
  }[];
  log: string[];
  notes: string[];
  commands: string[];
}

export interface Callback {
  id: string;
  dag_id: string;
  run_id: string;
  task_id: string | null;
  map_index: number;
  event: string;
  name: string;
  state: "pending" | "running" | "success" | "failed";
  created_at: string;
  error: string | null;
}

export interface LogPiece {
  text: string;
  offset: number;
  next_offset: number;
  size: number;
  is_finished: boolean;
}

export interface Finding {
  code: string;
  severity: string;
  file: string;
  line: number;
  dag_id: string | null;
  task_id: string | null;
  message: string;
  fix: string | null;
}

export interface ImportError {
  filename: string;
  timestamp: string;
  stack_trace: string;
  errors: { file: string; line: number; cause: string }[];
}

export interface Approval {
  task_instance: Instance;
  subject: string;
  body: string | null;
  options: string[];
  defaults: string[] | null;
  multiple: boolean;
  params: Record<string, unknown>;
  assigned_users: { name: string }[];
  created_at: string;
  response_received: boolean;
  responded_by_user: { name: string } | null;
  responded_at: string | null;
  chosen_options: string[] | null;
}

export interface Dependencies {
  nodes: {
    id: string;
    kind: "dag" | "missing_dag" | "asset" | "alias";
    name: string;
    state: RunState | null;
    is_paused: boolean;
  }[];
  edges: { from: string; to: string; kind: "sensor" | "trigger" | "marker" | "asset" }[];
}
