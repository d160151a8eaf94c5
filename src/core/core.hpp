#pragma once

#include <set>

#include "core/history.hpp"
#include "core/outcome.hpp"
#include "core/step.hpp"

namespace etesian {

class ActiveRuns;
class DagSchedule;
struct CoreContext;

/// Every scheduling decision. It has no clock, storage or process of its own: events and the time go in, and Steps come
/// out. If a Step cannot be committed, discard the core and start another.
///
/// This class only hands each event to the ActiveRun or the DagSchedule that it concerns.
class Core {
 public:
  Core(History& history, CoreOptions options);
  ~Core();

  /// Takes up whatever the history says is unfinished.
  [[nodiscard]] Step start(Instant now);
  /// Learns of changes that others have applied: a command's, or the loader's.
  [[nodiscard]] Step notice(const Changes& changes, Instant now);
  /// A report that is late or repeated changes nothing.
  [[nodiscard]] Step attempt_ended(const std::string& attempt_id, const Outcome& outcome, Instant now);
  /// An answer to a question that has since been overtaken changes nothing.
  [[nodiscard]] Step timetable_answered(const TimetableQuestion& question, const TimetableResult& answer, Instant now);
  /// An answer for a wait that has since ended changes nothing.
  [[nodiscard]] Step search_ended(const FileSearch& search, bool is_found, Instant now);
  /// Does one piece of what is due. Call it until it gives nothing.
  [[nodiscard]] std::optional<Step> advance(Instant now);

  /// When `advance` will next have something to do without an event.
  [[nodiscard]] std::optional<Instant> next_wake() const;
  /// While false, no run is made and no attempt starts.
  void accept_work(bool accepting);
  /// No run is going on and no callback is owed.
  [[nodiscard]] bool is_idle() const;

  /// Why a stored task that is unfinished isn't moving. It is the verdict that the core itself would act on now.
  [[nodiscard]] Assessment assess(const TaskInstance& task) const;
  /// The same for a queued run.
  [[nodiscard]] Assessment assess(const Run& run) const;
  /// The same for the next run of a stored DAG, whenever that is due.
  [[nodiscard]] Assessment assess(const Dag& dag) const;
  /// The tasks that use a limit now.
  [[nodiscard]] std::vector<Subject> holders(const Limit& limit) const;

 private:
  Step take_step();
  void refresh_dag(const std::string& dag_id, std::set<RunKey>& to_reload);
  void reload(const RunKey& key);
  void review_run(RunSerial serial);
  void note_deadlines(const std::vector<DeadlineTimer>& timers);
  void fire_deadline();
  [[nodiscard]] DagSchedule* schedule_of(const std::string& dag_id) const;

  // Behind pointers, so that the layers above don't compile against them.
  std::unique_ptr<CoreContext> context_;
  std::unique_ptr<ActiveRuns> runs_;
  std::unordered_map<std::string, std::unique_ptr<DagSchedule>> schedules_;
  bool accepting_ = true;
  /// No deadline timer is due before this.
  std::optional<Instant> next_deadline_;
};

}  // namespace etesian
