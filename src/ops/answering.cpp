#include "ops/answering.hpp"

#include "base/text.hpp"
#include "loader/toolkit.hpp"

namespace etesian {

std::string checked_input(Workspace& workspace, const Approval& approval, const std::string& input) {
  if (approval.params == "{}" && input == "{}") return input;
  // Python has the JSON Schema validator that the task would use.
  Toolkit& kit = workspace.toolkit();
  Json job = kit.loader.job("check_answer", "");
  job.update({{"params", approval.params}, {"input", input}});
  const std::string id = "check-" + random_id();
  Json result;
  kit.runners.start(id, {{"transient", true}, {"python", job}, {"limit", kit.loader.time_limit()}},
                    {[&](Json given) { result = std::move(given); },
                     [&](const Json& request, const Respond& respond) { kit.loader.answer(request, respond); }});
  kit.loop.run_until([&] { return !result.is_null(); });
  kit.runners.acknowledge(id);
  if (const auto checked = optional_member<std::string>(result, "input")) return *checked;
  throw Failure(member_or<std::string>(result, "error", "the input could not be checked"));
}

}  // namespace etesian
