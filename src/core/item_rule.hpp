#pragma once

#include "dag/dag.hpp"

namespace etesian {

/// Whether the task's trigger rule looks only at the parent's instance with its own index. As in Airflow, the `one_*`
/// rules of a task that is directly in a mapped group look at every instance.
[[nodiscard]] inline bool judged_by_item(const Task& task, const Task& parent) {
  const TriggerRule rule = task.trigger_rule;
  const bool needs_one =
      rule == TriggerRule::OneSuccess || rule == TriggerRule::OneFailed || rule == TriggerRule::OneDone;
  return in_step(task, parent) && !(needs_one && task.group == task.mapped_group);
}

}  // namespace etesian
