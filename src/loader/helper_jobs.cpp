#include "loader/helper_jobs.hpp"

#include <unistd.h>

#include "jobs/persist.hpp"

namespace etesian {

void HelperJobs::run(JobKind kind, const Dag* dag, Json details, Then then) {
  const auto on_result = [then = std::move(then)](const JobResult& result) {
    if (!result.errors.empty()) return then(result.errors.front());
    if (!result.outcome && !result.error) return then(result);
    then(Diagnostic{.cause = result.error.value_or("its process was lost")});
  };
  const auto print = [](const std::string& lines) { std::ignore = write_all(STDOUT_FILENO, lines); };
  const bool echo = kind == JobKind::Listen && !details.is_null();
  const std::string file = dag != nullptr ? source_.file_of(*dag).path : "";
  const JobSpec spec{.python = make_payload(kind, file, settings_, std::move(details)),
                     .limit = import_time_limit(settings_),
                     .echo = echo,
                     .mask = inputs_.secrets()};
  runners_.start_transient("helper", spec, {.on_result = on_result, .on_output = print});
}

Result<JobResult> HelperJobs::run(JobKind kind, Json details) {
  return wait_for<Result<JobResult>>([&](auto then) { run(kind, nullptr, details, then); });
}

void HelperJobs::check(JobPayload payload, std::function<void(JobResult)> then) {
  runners_.start_transient("check", {.python = std::move(payload), .limit = import_time_limit(settings_)},
                           {std::move(then)});
}

void HelperJobs::check_conf(const Dag& dag, const std::string& conf,
                            std::function<void(std::optional<std::string>)> then) {
  if (dag.checked_params.empty()) return then(std::nullopt);
  const CheckConfDetails details{dag.dag_id, dag.dialect, conf};
  check(make_payload(JobKind::CheckConf, source_.file_of(dag).path, settings_, details),
        [then = std::move(then)](const JobResult& result) {
          then(result.outcome == Ending::NotStarted ? "the params could not be checked" : result.error);
        });
}

std::string HelperJobs::checked_input(const std::string& form, const std::string& input) {
  if (form == "{}" && input == "{}") return input;
  // Python has the JSON Schema validator that the task would use.
  const JobPayload payload = make_payload(JobKind::CheckAnswer, "", settings_, CheckAnswerDetails{form, input});
  const auto result = wait_for<JobResult>([&](auto then) { check(payload, then); });
  if (result.input) return *result.input;
  throw Failure(result.error.value_or("the input could not be checked"));
}

void HelperJobs::load_task(const Path& program, const Path& file, const TaskInstance& task, bool after_plugins,
                           std::function<void(JobResult)> then) {
  const LoadDetails details{.dag_id = task.dag_id, .task_id = task.task_id};
  runners_.start_transient("load",
                           {.python = make_payload(JobKind::Load, file, settings_, details),
                            .program = program,
                            .after_plugins = after_plugins,
                            .limit = import_time_limit(settings_)},
                           {std::move(then)});
}

void HelperJobs::answer(const Json& request, const Respond& respond) {
  persist(loop_, [this, request, respond] { requests_.answer(request, respond); });
}

std::optional<Duration> import_time_limit(const Settings& settings) {
  const Duration limit = settings.seconds("core", "dagbag_import_timeout");
  return limit > Duration::zero() ? std::optional(limit) : std::nullopt;
}

}  // namespace etesian
