#pragma once

#include "core/core.hpp"
#include "jobs/log_store.hpp"

namespace etesian::cli {

/// What `dags test` prints. Output and results scroll by as lines; a terminal also has a live status line below them.
class TestProgress {
 public:
  TestProgress(const Settings& settings, const Run& run, const std::vector<TaskInstance>& tasks);

  void show_output(const std::string& task_id, const std::string& lines);
  void show_step(const Step& step);
  void show_line(std::string_view line);
  /// Redraws the status line, and sends on what is buffered.
  void refresh();
  void show_summary(const Run& run);

 private:
  void show_change(const TaskInstance& task);
  void clear_status();
  [[nodiscard]] std::string paint(TaskState state, std::string_view text) const;
  [[nodiscard]] std::string counts() const;

  LogStore logs_;
  bool is_terminal_, has_colour_;
  bool status_is_shown_ = false;
  Instant started_ = clock_now();
  std::map<std::string, TaskInstance> tasks_;
  std::vector<Callback> failed_callbacks_;
};

}  // namespace etesian::cli
