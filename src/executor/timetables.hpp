#pragma once

#include <deque>
#include <map>

#include "core/commands.hpp"
#include "core/step.hpp"
#include "loader/helper_jobs.hpp"

// Asking custom timetables, each in a Python process that imports the DAG's file.
namespace etesian {

/// Completes a trigger or a backfill with what its DAG's custom timetable says, and a trigger for a partition with
/// that partition's date. Any other command is passed on at once.
void consult_timetable(HelperJobs& helpers, Store& store, const Command& command,
                       std::function<void(const Result<Command>&)> then);
[[nodiscard]] bool needs_timetable(const Command& command, Store& store);

/// Answers `run.is_latest`.
void ask_if_latest(HelperJobs& helpers, const DagPtr& dag, const Run& run, const Respond& respond);

// For subcommands, which can wait for the answer. All but the first throw a Failure if the timetable does.
[[nodiscard]] TimetableResult ask_timetable(HelperJobs& helpers, const Dag& dag, const TimetableQuery& query);
[[nodiscard]] std::vector<ScheduledRun> ask_next_runs(HelperJobs& helpers, Store& store, const Dag& dag, size_t count);
[[nodiscard]] std::optional<ScheduledRun> infer_for_test(HelperJobs& helpers, const Dag& dag,
                                                         std::optional<Instant> logical_date);

/// Puts the core's questions a few at a time. One that is slow gives up its turn, so that it holds up no other DAG.
class TimetableQueue {
 public:
  TimetableQueue(EventLoop& loop, const Settings& settings, HelperJobs& helpers)
      : loop_(loop), settings_(settings), helpers_(helpers) {}

  void ask(const TimetableQuestion& question, std::function<void(const TimetableResult&)> then);

 private:
  void start_next();

  EventLoop& loop_;
  const Settings& settings_;
  HelperJobs& helpers_;
  std::deque<std::pair<TimetableQuestion, std::function<void(const TimetableResult&)>>> waiting_;
  std::map<std::string, Subscription> turns_;
};

}  // namespace etesian
