#include "cli/test_progress.hpp"

#include <sys/file.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/text.hpp"
#include "cli/output.hpp"
#include "core/run_records.hpp"

namespace etesian::cli {
namespace {

size_t terminal_width() {
  winsize size{};
  return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

TestProgress::TestProgress(const Settings& settings, const Run& run, const std::vector<TaskInstance>& tasks)
    : logs_(settings),
      is_terminal_(isatty(STDOUT_FILENO) != 0 &&
                   !(settings.environment().contains("TERM") && settings.environment().at("TERM") == "dumb")),
      has_colour_(is_terminal_ && !settings.environment().contains("NO_COLOR")) {
  for (const TaskInstance& task : tasks) tasks_[label_of(task)] = task;
  show_line(
      fmt::format("Testing {} for {}: {}", run.dag_id, to_iso(run.position()), counted(std::ssize(tasks), "task")));
}

void TestProgress::show_output(const std::string& task_id, const std::string& lines) {
  const std::string label = paint(TaskState::None, (task_id.empty() ? "(dag)" : task_id) + " |");
  for (const std::string& line : split(std::string_view(lines).substr(0, lines.size() - 1), '\n'))
    show_line(label + " " + line);
}

void TestProgress::show_step(const Step& step) {
  for (const TaskInstance& task : step.changes.tasks) {
    const TaskState before = std::exchange(tasks_[label_of(task)], task).state;
    if (task.state != before) show_change(task);
  }
  for (const TaskInstance& task : step.changes.dropped) tasks_.erase(task.task_id);
  for (const Callback& callback : step.changes.callbacks) {
    if (callback.state == CallbackState::Failed) failed_callbacks_.push_back(callback);
  }
}

void TestProgress::show_change(const TaskInstance& task) {
  if (!is_finished(task.state) && task.state != TaskState::UpForRetry) return;
  std::string line =
      fmt::format("{} {}", paint(task.state, fmt::format("{:<15}", name_of(task.state))), label_of(task));
  if (task.start_date && task.end_date > task.start_date)
    line += fmt::format(" ({})", describe(*task.end_date - *task.start_date));
  if (!task.error.empty()) line += ": " + task.error;
  if (task.not_before && task.end_date)
    line += fmt::format("; next try in {}", describe(*task.not_before - *task.end_date));
  show_line(line);
}

void TestProgress::show_line(std::string_view line) {
  clear_status();
  // A reader that has gone is handled as an interruption, so the error itself is of no use.
  std::ignore = std::fwrite(line.data(), 1, line.size(), stdout);
  std::ignore = std::fputc('\n', stdout);
}

void TestProgress::clear_status() {
  if (std::exchange(status_is_shown_, false)) fmt::print("\r\x1b[K");
}

void TestProgress::refresh() {
  // A task that is stopped in a debugger holds this lock, and the status would erase its prompt.
  if (is_terminal_ && flock(STDOUT_FILENO, LOCK_SH | LOCK_NB) == 0) {
    const auto done = std::ranges::count_if(tasks_, [](const auto& entry) { return is_finished(entry.second.state); });
    std::string status = fmt::format("[{}/{}] {}", done, tasks_.size(), describe(clock_now() - started_));
    for (const auto& [task_id, task] : tasks_) {
      if (is_finished(task.state) || task.state == TaskState::None || task.state == TaskState::Scheduled) continue;
      const std::string part = fmt::format("  {} ({})", task_id, name_of(task.state));
      // A line that wraps could not be erased.
      if (display_width(status + part) >= terminal_width()) break;
      status += part;
    }
    clear_status();
    fmt::print("{}", paint(TaskState::Running, status));
    status_is_shown_ = true;
  }
  std::ignore = std::fflush(stdout);
  if (is_terminal_) flock(STDOUT_FILENO, LOCK_UN);
}

void TestProgress::show_summary(const Run& run) {
  for (const auto& [task_id, task] : tasks_) {
    if (task.state != TaskState::Failed) continue;
    const auto log = logs_.open(task, task.try_number);
    show_line(fmt::format("\n{}: {}", paint(task.state, task_id + " failed"), task.error));
    // Piped, the lines are just above, and a second copy would mislead whatever counts them.
    for (const std::string& line : is_terminal_ ? last_lines(*log, 12, 8192) : Names{}) show_line("    " + line);
    show_line("  log: " + log->location());
  }
  for (const Callback& callback : failed_callbacks_) {
    show_line(fmt::format("\n{} of {}: {}\n  log: {}",
                          paint(TaskState::Failed, "callback " + callback.name + " failed"),
                          callback.task_id.value_or("the run"), callback.error, logs_.open(callback)->location()));
  }
  const TaskState mood = run.state == RunState::Success ? TaskState::Success : TaskState::Failed;
  const bool is_plain = run.reason == "success" || run.reason == "task_failure";
  show_line(fmt::format("\n{} {}{} in {}{}", run.dag_id, paint(mood, name_of(run.state)),
                        is_plain ? "" : " (" + run.reason + ")", describe(clock_now() - started_), counts()));
}

std::string TestProgress::counts() const {
  std::map<TaskState, int> by_state;
  for (const auto& [task_id, task] : tasks_) ++by_state[task.state];
  std::string text;
  for (const auto& [state, count] : by_state)
    text += fmt::format("{} {} {}", text.empty() ? ":" : ",", count, name_of(state));
  return text;
}

std::string TestProgress::paint(TaskState state, std::string_view text) const {
  if (!has_colour_) return std::string(text);
  static const std::map<TaskState, int> colours{{TaskState::None, 2},
                                                {TaskState::Running, 36},
                                                {TaskState::Success, 32},
                                                {TaskState::Failed, 31},
                                                {TaskState::Skipped, 35}};
  const auto colour = colours.find(state);
  return fmt::format("\x1b[{}m{}\x1b[0m", colour == colours.end() ? 33 : colour->second, text);
}

}  // namespace etesian::cli
