#include "executor/helper_job.hpp"

#include <unistd.h>

namespace etesian {

void run_helper_job(Loader& loader, Runners& runners, JobPayload payload,
                    std::function<void(const Result<JobResult>&)> then) {
  const auto on_result = [then = std::move(then)](const JobResult& result) {
    if (!result.errors.empty()) return then(result.errors.front());
    if (!result.outcome && !result.error) return then(result);
    then(Diagnostic{.cause = result.error.value_or("its process was lost")});
  };
  const auto print = [](const std::string& lines) { std::ignore = write_all(STDOUT_FILENO, lines); };
  const bool echo = payload.job == JobKind::Listen && !payload.others.is_null();
  runners.start_transient(
      "errand",
      {.python = std::move(payload), .limit = loader.time_limit(), .echo = echo, .mask = loader.inputs().secrets()},
      {.on_result = on_result, .on_output = print});
}

Result<JobResult> run_helper_job(Toolkit& toolkit, JobPayload payload) {
  std::optional<Result<JobResult>> answer;
  run_helper_job(toolkit.loader, toolkit.runners, std::move(payload),
                 [&](const Result<JobResult>& result) { answer = result; });
  toolkit.loop.run_until([&] { return answer.has_value(); });
  return std::move(answer).value();
}

}  // namespace etesian
