#include "store/approvals.hpp"

namespace etesian {

void put_question(Store& store, Approval approval, const TaskInstance& task, std::string origin, Instant now) {
  if (const std::optional<Approval> last = store.approval(task); last && last->origin == origin) return;
  approval.dag_id = task.dag_id;
  approval.run_id = task.run_id;
  approval.task_id = task.task_id;
  approval.map_index = task.map_index;
  approval.try_number = task.try_number;
  approval.origin = std::move(origin);
  approval.created_at = now;
  store.apply({.approvals = {std::move(approval)}});
}

std::vector<Approval> find_approvals(Store& store, const std::optional<std::string>& dag_id,
                                     const std::optional<std::string>& run_id, bool with_answered) {
  return store.database().all<Approval>(
      "approval WHERE dag_id = coalesce(?, dag_id) AND run_id = coalesce(?, run_id) AND (? = 1 OR responded_at IS NULL)"
      " ORDER BY created_at",
      dag_id, run_id, with_answered);
}

}  // namespace etesian
