#include "cli/common.hpp"

#include <pwd.h>
#include <unistd.h>

#include <unistd.h>

#include "cli/output.hpp"
#include "core/deferral.hpp"
#include "core/rules.hpp"
#include "core/run_records.hpp"
#include "store/dags.hpp"

namespace etesian::cli {

Parameter dag_argument() { return argument("dag_id", "The DAG's id"); }
Parameter task_argument() { return argument("task_id", "The task's id"); }
Parameter run_argument() { return argument("run", "The run's id, or its logical date"); }
Parameter yes_flag() { return flag("-y,--yes", "Don't ask first"); }
Parameter bundle_option() { return choice("-B,--bundle-name", "The bundle, of which there is one", {only_bundle}); }
Parameter no_subdir() { return refused("-S,--subdir", "leave it out, or set AIRFLOW__CORE__DAGS_FOLDER"); }

Parameter subdir_option() { return option("-S,--subdir", "Look in this file or folder instead of the dags folder"); }

DagPtr dag_to_read(Workspace& workspace, const Invocation& in) {
  if (!in.has("--subdir")) return workspace.require_dag(in.text("dag_id"));
  return workspace.import_dag(in.text("dag_id"), std::filesystem::absolute(in.text("--subdir")));
}

std::string iso_or_empty(std::optional<Instant> instant) { return instant ? to_iso(*instant) : ""; }

Json spaced_or_null(std::optional<Instant> instant) {
  if (!instant) return nullptr;
  std::string text = to_iso(*instant);
  std::ranges::replace(text, 'T', ' ');
  return text;
}

std::string account_name() {
  const passwd* account = getpwuid(geteuid());
  return account != nullptr ? account->pw_name : std::to_string(geteuid());
}

Names active_dag_ids(Workspace& workspace) {
  workspace.load_dags();
  Names ids;
  for (const DagStatus& status : workspace.store().dag_statuses()) {
    if (status.is_active) ids.push_back(status.dag_id);
  }
  std::ranges::sort(ids);
  return ids;
}

void warn_if_service_is_down(Workspace& workspace) {
  if (!workspace.service_is_up()) tell("note: the service is not running; this starts with 'etesian standalone'");
}

void warn_if_paused(Workspace& workspace, const std::string& dag_id) {
  const std::optional<DagStatus> status = workspace.store().dag_status(dag_id);
  if (status && status->is_paused) {
    tell(fmt::format("note: '{0}' is paused; its tasks start after 'etesian dags unpause {0}'", dag_id));
  }
}

void explain_run(Workspace& workspace, const Run& run) {
  Store store = workspace.store().without_tests();
  if (run.is_test) return;
  const DagPtr dag = store.dag(run.dag_id);
  const auto before = dag && run.state == RunState::Queued ? blocking_run(*dag, run, store) : std::nullopt;
  if (before)
    tell(fmt::format("note: {} waits until all of {} has succeeded (wait_for_previous_run)", run.run_id,
                     before->run_id));
  if (workspace.service_is_up()) return;
  for (const TaskInstance& task : store.tasks(run.key())) {
    if (!has_own_process(task)) continue;
    tell(
        fmt::format("note: '{}' was running when the service stopped, and may have finished since. The service will "
                    "collect its result, or stop it",
                    label_of(task)));
  }
}

void warn_if_held(Workspace& workspace, const std::string& dag_id) {
  warn_if_paused(workspace, dag_id);
  warn_if_service_is_down(workspace);
}

std::optional<std::string> task_label(const Callback& callback) {
  return callback.task_id && callback.subject ? label_of(*callback.subject) : callback.task_id;
}

std::string describe_failure(const Callback& callback) {
  return fmt::format("on_{}_callback {}: {} (id {})", name_of(callback.event), callback.name, callback.error,
                     callback.id);
}

void add_failed_callbacks(std::vector<Json>& rows, const std::vector<Names>& failures) {
  if (std::ranges::all_of(failures, [](const Names& texts) { return texts.empty(); })) return;
  for (size_t i = 0; i < rows.size(); ++i) rows[i]["failed_callbacks"] = failures.at(i);
  tell("warning: a callback failed; see 'etesian callbacks logs ID' and 'etesian callbacks retry ID'");
}

bool print_log(const LogReader& log, long long& offset) {
  while (const std::optional<std::string> block = log.read(offset, 1 << 16)) {
    if (block->empty()) return true;
    if (!write_all(STDOUT_FILENO, *block)) fail_with_errno("write the output");
    offset += std::ssize(*block);
  }
  return false;
}

}  // namespace etesian::cli
