#pragma once

#include <map>

#include "core/relatives.hpp"
#include "ops/workspace.hpp"

// The tasks of other runs that go with those that someone clears.
namespace etesian {

using ChosenTasks = std::map<RunKey, InstanceSet>;

/// Adds the task that each chosen ExternalTaskMarker names and the tasks below it, and so on for markers among those.
void follow_markers(Workspace& workspace, ChosenTasks& chosen);

}  // namespace etesian
