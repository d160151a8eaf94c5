// Names for the parts of replies that the UI reads. Their members come from the server's own description.
import type { components } from "./replies";

type Replies = components["schemas"];

export type Listing<Name extends string, T> = Record<Name, T[]> & { total_entries: number };

export type Session = Replies["get_session"];
export type Role = Session["role"];
/** From the least that one may do to the most. */
export const roles = ["Viewer", "User", "Op", "Admin"] as const satisfies Role[];
export type Health = Replies["get_health"];

export type Overview = Replies["get_overview"];
/** `schedule` is null if it has no timetable, and `schedule_hold` says why it gets no scheduled or backfill run. */
export type DagSummary = Omit<Overview["dags"][number], "runs">;
/** `error` says why its file doesn't load. */
export type Dag = Replies["get_dag_summary"];
export type DagSource = Replies["get_dag_source"];
export type Structure = Replies["get_graph"];
/** `upstream` holds positions in `tasks`. `line` is null if the task is defined in another file than its DAG. */
export type Task = Structure["tasks"][number];
export type Dependencies = Replies["get_dependencies"];
export type Finding = Replies["list_findings"]["findings"][number];
export type ImportError = Replies["get_import_errors"]["import_errors"][number];

/** The latest run is first. A run's `states` has a letter for each of `task_ids`. */
export type GridPage = Replies["get_grid"];
export type RunDetail = Replies["get_timeline"];
export type Run = RunDetail["run"];
export type Attempt = RunDetail["instances"][number];
export type AirflowRun = Replies["get_dag_runs"]["dag_runs"][number];
export type Instance = Replies["get_mapped_task_instance"];
export type Backfill = Replies["list_backfills"]["backfills"][number];
export type BackfillPreview = Replies["create_backfill_dry_run"];

export type Why = Replies["why"];
export type LogPiece = Replies["get_log_slice"];
export type XComEntry = Replies["get_xcom_entries"]["xcom_entries"][number];
export type Callback = Replies["get_callbacks"]["callbacks"][number];
export type Approval = Replies["get_hitl_details"]["hitl_details"][number];

export type Asset = Replies["get_assets"]["assets"][number];
export type AuditEntry = Replies["get_event_logs"]["event_logs"][number];
export type Connection = Replies["get_connections"]["connections"][number];
export type Pool = Replies["get_pools"]["pools"][number];
export type User = Replies["get_users"]["users"][number];
export type Variable = Replies["get_variables"]["variables"][number];
