#include "ops/runs.hpp"

#include "base/text.hpp"
#include "ops/secrets.hpp"

namespace etesian {

Run trigger_run(Workspace& workspace, const Submit& submit, const Dag& dag, const TriggerRun& command,
                const TriggerOptions& options) {
  Store& store = workspace.store();
  const DagStatus status = store.dag_status(dag.dag_id).value_or(DagStatus{});
  if (status.is_active) {
    workspace.check_conf(dag, command.conf);
  } else if (!store.dag_file(status.file).value_or(DagFile{}).errors.empty()) {
    throw Failure(fmt::format("DAG '{}' has import errors, so it cannot be triggered", dag.dag_id));
  }
  if (options.keeps_secrets) keep_secrets_of_conf(workspace.store(), workspace.settings(), command.conf);
  const auto has_run_at = [&](Instant date) { return store.run_at(dag.dag_id, date).has_value(); };
  TriggerRun signed_command = command;
  signed_command.triggering_user_name = options.user;
  Run run = submit_trigger(submit, std::move(signed_command), dag.dialect, options.dating, has_run_at);
  if (options.note) put_first_note(store, run.key(), *options.note);
  return run;
}

Run submit_trigger(const Submit& submit, TriggerRun command, int dialect, Dating dating,
                   const std::function<bool(Instant)>& has_run_at) {
  if (dating == Dating::AsGiven) return submit(command).get<Run>();
  const Instant now = clock_now();
  const bool dated_now = !command.logical_date && dialect_has(dialect, "manual_runs_get_a_logical_date");
  if (dated_now) command.logical_date = now;
  if (command.logical_date && dating == Dating::WholeSeconds)
    command.logical_date = std::chrono::floor<std::chrono::seconds>(*command.logical_date);
  // With one origin the two commands below can never make two runs.
  command.origin = "cli:" + random_id();
  try {
    return submit(command).get<Run>();
  } catch (const Failure&) {
    // Airflow is too slow to be triggered twice in a second, so scripts don't expect that to fail.
    if (!dated_now || !has_run_at(command.logical_date.value_or(now))) throw;
  }
  command.logical_date = now;
  return submit(command).get<Run>();
}

Names resume_run(const Submit& submit, const RunKey& run) { return submit(ResumeRun{run}).get<Names>(); }

Run mark_run(const Submit& submit, const RunKey& run, RunState state) { return submit(MarkRun{run, state}).get<Run>(); }

void delete_run(Store& store, const Submit& submit, const Run& run) {
  // The scheduler doesn't see test runs.
  if (run.is_test && is_finished(run.state)) return store.apply({.deleted_runs = {run.key()}});
  submit(DeleteRun{run.key()});
}

Callback retry_callback(Store& store, const Submit& submit, const Callback& callback) {
  submit(RetryCallback{callback.id});
  return store.callback(callback.id).value_or(callback);
}

}  // namespace etesian
