#pragma once

#include "ops/submit.hpp"
#include "store/runs.hpp"

// What people do to whole runs.
namespace etesian {

/// Airflow's API takes a logical date as it is given. Its command line dates a dialect 2 run that has none with the
/// present time, and by default drops the fraction of a second.
enum class Dating { AsGiven, Exact, WholeSeconds };

struct TriggerOptions {
  Dating dating = Dating::AsGiven;
  /// Whether to keep the conf's secrets for masking. The API has done so as it read the request.
  bool keeps_secrets = false;
  std::optional<Note> note;
  /// Who asks.
  std::optional<std::string> user;
};

Run trigger_run(Workspace& workspace, const Submit& submit, const Dag& dag, const TriggerRun& command,
                const TriggerOptions& options = {});
/// The part of trigger_run that needs no store, for a subcommand that runs on a worker.
Run submit_trigger(const Submit& submit, TriggerRun command, int dialect, Dating dating,
                   const std::function<bool(Instant)>& has_run_at);

/// Returns the labels of the tasks that will run again.
Names resume_run(const Submit& submit, const RunKey& run);
Run mark_run(const Submit& submit, const RunKey& run, RunState state);
void delete_run(Store& store, const Submit& submit, const Run& run);
/// Returns the callback as it then is.
Callback retry_callback(Store& store, const Submit& submit, const Callback& callback);

}  // namespace etesian
