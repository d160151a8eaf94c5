#pragma once

#include <set>

#include "scheduler/workspace.hpp"

// The tasks that go with those that someone clears or marks.
namespace etesian {

struct Reach {
  bool upstream = false;
  bool downstream = false;
};

/// The tasks and those above or below them, sorted.
[[nodiscard]] Names with_relatives(const Dag& dag, const Names& task_ids, Reach reach);

/// As `with_relatives`, and also the setups that those tasks need in order to run again, with their teardowns.
[[nodiscard]] Names tasks_to_clear(const Dag& dag, const Names& task_ids, Reach reach);

using ChosenTasks = std::map<RunKey, std::set<std::string>>;

/// Adds the task that each chosen ExternalTaskMarker names and the tasks below it, and so on for markers among those.
void follow_markers(Workspace& workspace, ChosenTasks& chosen);

}  // namespace etesian
