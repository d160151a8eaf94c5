#include "executor/helper_job.hpp"

#include <unistd.h>

#include "base/text.hpp"

namespace etesian {

void run_helper_job(Loader& loader, Runners& runners, const Json& job, std::function<void(const Result<Json>&)> then) {
  const std::string id = "errand-" + random_id();
  const auto on_result = [&runners, id, then = std::move(then)](const Json& result) {
    runners.acknowledge(id);
    const auto faults = member_or<std::vector<Diagnostic>>(result, "errors");
    if (!faults.empty()) return then(faults.front());
    if (!result.contains("outcome")) return then(result);
    then(Diagnostic{.cause = member_or<std::string>(result, "error", "its process was lost")});
  };
  const auto on_request = [&loader](const Json& request, const Respond& respond) { loader.answer(request, respond); };
  runners.start(
      id,
      {{"transient", true},
       {"python", job},
       {"echo", member_or(job, "echo", false)},
       {"limit", loader.time_limit()},
       {"mask", loader.inputs().secrets()}},
      {on_result, on_request, [](const std::string& lines) { std::ignore = write_all(STDOUT_FILENO, lines); }});
}

Result<Json> run_helper_job(Toolkit& toolkit, const Json& job) {
  std::optional<Result<Json>> answer;
  run_helper_job(toolkit.loader, toolkit.runners, job, [&](const Result<Json>& result) { answer = result; });
  toolkit.loop.run_until([&] { return answer.has_value(); });
  return std::move(answer).value();
}

}  // namespace etesian
