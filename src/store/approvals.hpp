#pragma once

#include "store/dag_scope.hpp"
#include "store/paging.hpp"
#include "store/store.hpp"

namespace etesian {

/// Records a running task's question in place of its last one. `origin` names the request.
void put_question(Store& store, Approval approval, const TaskInstance& task, std::string origin, Instant now);

/// The oldest first.
[[nodiscard]] std::vector<Approval> find_approvals(Store& store, const DagScope& scope,
                                                   const std::optional<std::string>& dag_id,
                                                   const std::optional<std::string>& run_id, bool with_answered);

struct ApprovalFilter {
  std::optional<std::string> dag_id, dag_run_id, task_id, dag_id_pattern, task_id_pattern, subject_search, body_search;
  std::optional<int> map_index;
  std::optional<bool> response_received;
  std::vector<TaskState> state;
  Names responded_by_user_id, responded_by_user_name;
  Range<Instant> created_at;
};
BOOST_DESCRIBE_STRUCT(ApprovalFilter, (),
                      (dag_id, dag_run_id, task_id, dag_id_pattern, task_id_pattern, subject_search, body_search,
                       map_index, response_received, state, responded_by_user_id, responded_by_user_name, created_at))

/// The task instances whose questions pass the filter.
[[nodiscard]] Page<TaskInstance> page_of_askers(Store& store, const DagScope& scope, const ApprovalFilter& filter,
                                                const Paging& paging);

}  // namespace etesian
