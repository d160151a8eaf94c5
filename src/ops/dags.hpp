#pragma once

#include <set>

#include "core/upcoming_runs.hpp"
#include "ops/submit.hpp"
#include "store/overview.hpp"

// What people ask about a DAG, and do to it.
namespace etesian {

/// The first of its `upcoming_runs`, from the present time.
[[nodiscard]] std::optional<ScheduledRun> next_run(const Dag& dag, const DagStatus& status);

/// What Airflow shows of a DAG that is neither a member of the Dag nor of its status.
struct DagDetails {
  std::optional<FileLine> file;
  bool has_import_errors = false, has_task_concurrency_limits = false;
  std::set<std::string> owners;
  std::optional<ScheduledRun> next;
};

[[nodiscard]] DagDetails details_of(Store& store, const DagScope& scope, const Dag& dag, const DagStatus& status);

void set_paused(const DagScope& scope, const Submit& submit, const std::string& dag_id, bool paused);
void delete_dag(const DagScope& scope, const Submit& submit, const std::string& dag_id);

/// The DAG to trigger in order to materialize the asset. It refuses unless there is exactly one.
[[nodiscard]] std::string only_producer(Store& store, const DagScope& scope, const AssetRef& asset,
                                        const std::string& fix_if_several = {});

}  // namespace etesian
