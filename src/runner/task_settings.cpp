#include "runner/task_settings.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <sstream>

#include "base/text.hpp"
#include "config/expansion.hpp"
#include "process/airflow_command.hpp"
#include "runner/job.hpp"

namespace etesian {
namespace {

/// Empty if the process has gone, or is another user's.
std::string read_about_process(pid_t pid, std::string_view entry) {
  const Result<std::string> text = read_file(fmt::format("/proc/{}/{}", pid, entry));
  return text ? *text : "";
}

pid_t parent_of_process(pid_t pid) {
  const std::string stat = read_about_process(pid, "stat");
  std::istringstream fields(stat.substr(stat.rfind(')') + 1));
  char state = 0;
  pid_t parent = 0;
  return fields >> state >> parent ? parent : 0;
}

/// A runner adopts its tasks' orphans, so it is above every process of theirs, whatever environment that was given.
std::optional<Environment> environment_of_runner_above() {
  for (pid_t pid = getppid(); pid > 1; pid = parent_of_process(pid)) {
    const std::vector<std::string> words = split(read_about_process(pid, "cmdline"), '\0');
    if (words.size() < 2 || words[1] != "runner") continue;
    Environment environment;
    for (const std::string& entry : split(read_about_process(pid, "environ"), '\0')) {
      if (const size_t equals = entry.find('='); equals != std::string::npos)
        environment.emplace(entry.substr(0, equals), entry.substr(equals + 1));
    }
    if (environment.contains(runner_mark)) return environment;
  }
  return std::nullopt;
}

bool names_another_home(const Environment& own, const Environment& runner) {
  const auto ours = own.find("AIRFLOW_HOME"), theirs = runner.find("AIRFLOW_HOME");
  if (ours == own.end() || theirs == runner.end() || ours->second == theirs->second) return false;
  const Result<std::string> home = expand(ours->second, runner);
  std::error_code absent;
  return !home || !std::filesystem::equivalent(*home, theirs->second, absent);
}

}  // namespace

Environment environment_for_runner(const Settings& settings) {
  Environment environment = settings.environment();
  environment.erase(attempt_mark);
  environment["AIRFLOW_HOME"] = settings.home();
  if (const auto file = environment.find("AIRFLOW_CONFIG"); file != environment.end() && !file->second.empty())
    file->second = std::filesystem::absolute(expand(file->second, environment).value());
  put_airflow_command_first(environment, airflow_command_folder(environment));
  return environment;
}

Environment environment_for_command() {
  Environment own = current_environment();
  std::optional<Environment> runner = environment_of_runner_above();
  if (!runner) return own;
  if (names_another_home(own, *runner)) {
    own.erase(worker_mark);
    own.emplace(runner_mark, runner->at(runner_mark));
  } else {
    own.merge(*runner);
  }
  return own;
}

bool is_in_task(const Settings& settings) { return settings.environment().contains(runner_mark); }

bool is_on_worker(const Settings& settings) { return settings.environment().contains(worker_mark); }

}  // namespace etesian
