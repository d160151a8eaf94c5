#include "ops/answering.hpp"

#include "loader/toolkit.hpp"

namespace etesian {

std::string checked_input(Workspace& workspace, const Approval& approval, const std::string& input) {
  if (approval.params == "{}" && input == "{}") return input;
  // Python has the JSON Schema validator that the task would use.
  Toolkit& kit = workspace.toolkit();
  const JobPayload job =
      make_payload(JobKind::CheckAnswer, "", kit.settings, CheckAnswerDetails{approval.params, input});
  std::optional<JobResult> result;
  kit.runners.start_transient("check", {.python = job, .limit = kit.loader.time_limit()},
                              {[&](JobResult given) { result = std::move(given); }});
  kit.loop.run_until([&] { return result.has_value(); });
  if (result->input) return *result->input;
  throw Failure(result->error.value_or("the input could not be checked"));
}

}  // namespace etesian
