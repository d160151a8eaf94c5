#pragma once

#include "ops/selection.hpp"
#include "server/route.hpp"

// Which runs and tasks a request to clear or mark reaches.
namespace etesian::api {

/// `include_upstream`, `include_downstream`, `include_past` and `include_future`.
[[nodiscard]] Fields reach_fields();
[[nodiscard]] Reach reach_of(const Json& body);

/// The run, and with `include_past` or `include_future` the others on that side of it that are no test runs.
[[nodiscard]] std::vector<Run> runs_around(const Exchange& in, const Run& run);

/// What the command would change, as it is now. It is the scheduler's own decision, so a preview cannot differ from it.
[[nodiscard]] std::vector<TaskInstance> touched_by(const Exchange& in, const Command& command);
void reread(const Exchange& in, std::vector<TaskInstance>& instances);

}  // namespace etesian::api
