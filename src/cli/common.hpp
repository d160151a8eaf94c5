#pragma once

#include "cli/subcommand.hpp"
#include "jobs/log_store.hpp"
#include "ops/workspace.hpp"

// What several groups of subcommands share.
namespace etesian::cli {

[[nodiscard]] Parameter dag_argument();
[[nodiscard]] Parameter task_argument();
/// Its key is "run".
[[nodiscard]] Parameter run_argument();
[[nodiscard]] Parameter yes_flag();
/// `-B`, which can name only the one bundle that there is.
[[nodiscard]] Parameter bundle_option();
/// Airflow 2's `-S`, for subcommands that work on the stored DAGs.
[[nodiscard]] Parameter no_subdir();

/// Airflow 2's `-S`, for subcommands that only read a DAG, which `dag_to_read` then gives.
[[nodiscard]] Parameter subdir_option();
[[nodiscard]] DagPtr dag_to_read(Workspace& workspace, const Invocation& in);

/// The two ways in which Airflow prints an instant: isoformat() or "", and str() or null.
[[nodiscard]] std::string iso_or_empty(std::optional<Instant> instant);
[[nodiscard]] Json spaced_or_null(std::optional<Instant> instant);

/// Of the system's user who runs this command.
[[nodiscard]] std::string account_name();

/// The ids of the DAGs that the folder defines now, sorted.
[[nodiscard]] Names active_dag_ids(Workspace& workspace);

// These say on standard error why work that was just asked for won't start yet, if it won't.
void warn_if_service_is_down(Workspace& workspace);
void warn_if_paused(Workspace& workspace, const std::string& dag_id);
void warn_if_held(Workspace& workspace, const std::string& dag_id);
/// Prints what a run's stored states don't show: that it waits for the run before, or that they may be out of date.
void explain_run(Workspace& workspace, const Run& run);

/// The task whose callback it is, with its map index if it has one; nothing for a DAG's callback.
[[nodiscard]] std::optional<std::string> task_label(const Callback& callback);
[[nodiscard]] std::string describe_failure(const Callback& callback);
/// Adds a `failed_callbacks` column, unless it would be empty. `failures` has an entry for each row.
void add_failed_callbacks(std::vector<Json>& rows, const std::vector<Names>& failures);

/// Prints a log from `offset` on, and moves `offset` to its end. False if the log is not there.
bool print_log(const LogReader& log, long long& offset);

}  // namespace etesian::cli
