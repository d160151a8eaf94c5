#pragma once

#include "store/store.hpp"

namespace etesian {

/// What the templates gave in the instance's try. They are stored within a second of being rendered.
[[nodiscard]] inline std::optional<Rendered> rendered_of(Store& store, const TaskInstance& task) {
  return store.database().first<Rendered>(
      "rendered WHERE dag_id = ? AND run_id = ? AND task_id = ? AND map_index = ? AND try_number = ?", task.dag_id,
      task.run_id, task.task_id, task.map_index, task.try_number);
}

}  // namespace etesian
