#pragma once

#include <deque>
#include <map>

#include "core/commands.hpp"
#include "core/core.hpp"
#include "loader/toolkit.hpp"

// Asking custom timetables, each in a Python process that imports the DAG's file.
namespace etesian {

void ask_timetable(Toolkit& toolkit, const Dag& dag, const TimetableQuery& query,
                   std::function<void(const TimetableResult&)> then);

/// Completes a trigger or a backfill with what its DAG's custom timetable says. Any other command is passed on at once.
void consult_timetable(Store& store, Loader& loader, Runners& runners, const Command& command,
                       std::function<void(const Result<Command>&)> then);
[[nodiscard]] bool needs_timetable(const Command& command, Store& store);

/// Answers `run.is_latest`.
void ask_if_latest(Loader& loader, Runners& runners, const DagPtr& dag, const Run& run, const Respond& respond);

// For commands, which wait. All but the first throw a Failure if the timetable does.
[[nodiscard]] TimetableResult ask_timetable(Toolkit& toolkit, const Dag& dag, const TimetableQuery& query);
[[nodiscard]] std::vector<ScheduledRun> ask_next_runs(Toolkit& toolkit, const Dag& dag, size_t count);
[[nodiscard]] Command consulted(Toolkit& toolkit, const Command& command);
[[nodiscard]] std::optional<ScheduledRun> infer_for_test(Toolkit& toolkit, const Dag& dag,
                                                         std::optional<Instant> logical_date);

/// Puts the core's questions a few at a time. One that is slow gives up its turn, so that it holds up no other DAG.
class TimetableQueue {
 public:
  explicit TimetableQueue(Toolkit& toolkit) : kit_(toolkit) {}

  void ask(const TimetableQuestion& question, std::function<void(const TimetableResult&)> then);

 private:
  void start_next();

  Toolkit& kit_;
  std::deque<std::pair<TimetableQuestion, std::function<void(const TimetableResult&)>>> waiting_;
  std::map<std::string, Subscription> turns_;
};

}  // namespace etesian
