#include "ops/dags.hpp"

#include "base/text.hpp"
#include "store/assets.hpp"

namespace etesian {
namespace {

/// A command refuses a DAG that doesn't exist, but knows nothing of scopes.
void require_in_scope(const DagScope& scope, const std::string& dag_id) {
  if (!scope.contains(dag_id)) throw Refused("dag_not_found", {.cause = fmt::format("there is no DAG '{}'", dag_id)});
}

}  // namespace

std::optional<ScheduledRun> next_run(const Dag& dag, const DagStatus& status) {
  const std::vector<ScheduledRun> runs = upcoming_runs(dag, status, clock_now(), 1);
  return runs.empty() ? std::nullopt : std::optional(runs.front());
}

DagDetails details_of(Store& store, const DagScope& scope, const Dag& dag, const DagStatus& status) {
  DagDetails details{.file = file_line(store, scope, status), .next = next_run(dag, status)};
  details.has_import_errors = details.file && details.file->errors != "[]";
  for (const Task& task : dag.tasks) {
    details.owners.insert(task.owner);
    if (task.max_active_tis_per_dag || task.max_active_tis_per_dagrun) details.has_task_concurrency_limits = true;
  }
  return details;
}

void set_paused(const DagScope& scope, const Submit& submit, const std::string& dag_id, bool paused) {
  require_in_scope(scope, dag_id);
  submit(SetPaused{dag_id, paused});
}

void delete_dag(const DagScope& scope, const Submit& submit, const std::string& dag_id) {
  require_in_scope(scope, dag_id);
  submit(DeleteDag{dag_id});
}

std::string only_producer(Store& store, const DagScope& scope, const AssetRef& asset,
                          const std::string& fix_if_several) {
  const Names producers = asset_producers(store, scope, asset);
  if (producers.size() == 1) return producers.front();
  if (producers.empty())
    throw Refused("not_found", {.cause = fmt::format("no task has the asset '{}' as an outlet", *asset.name)});
  throw Refused("conflict", {.cause = fmt::format("more than one DAG updates the asset '{}': {}", *asset.name,
                                                  fmt::join(producers, ", ")),
                             .fix = fix_if_several});
}

}  // namespace etesian
