#pragma once

#include "store/dag_scope.hpp"
#include "store/paging.hpp"
#include "store/store.hpp"

namespace etesian {

struct InstanceFilter {
  std::optional<std::string> dag_id, dag_run_id, task_id, task_display_name_pattern, task_group_id;
  Names dag_ids, dag_run_ids, task_ids, pool, queue, executor, operators;
  std::vector<TaskState> state;
  std::vector<int> try_number, map_index, version_number;
  Range<Instant> logical_date, run_after, start_date, end_date, updated_at;
  Range<Duration> duration;
  bool only_mapped = false;
};
BOOST_DESCRIBE_STRUCT(InstanceFilter, (),
                      (dag_id, dag_run_id, task_id, task_display_name_pattern, task_group_id, dag_ids, dag_run_ids,
                       task_ids, pool, queue, executor, state, try_number, map_index, version_number, logical_date,
                       run_after, start_date, end_date, updated_at, duration))

[[nodiscard]] Page<TaskInstance> page_of_instances(Store& store, const DagScope& scope, const InstanceFilter& filter,
                                                   const Paging& paging);

/// The instance's tries that were retried or cleared, each as it ended; the earliest first.
[[nodiscard]] std::vector<TaskInstance> past_tries(Store& store, const DagScope& scope, const TaskInstance& task);
/// What the templates gave in the instance's try. They are stored within a second of being rendered.
[[nodiscard]] std::optional<Rendered> rendered_of(Store& store, const DagScope& scope, const TaskInstance& task);

}  // namespace etesian
