#pragma once

#include "core/active_run.hpp"
#include "core/partition_feed.hpp"

namespace etesian {

/// Makes one DAG's runs as they come due, and starts those that are queued.
class DagSchedule {
 public:
  DagSchedule(CoreContext& context, ActiveRuns& runs) : context_(context), runs_(runs) {}

  [[nodiscard]] const DagStatus& status() const { return status_; }
  /// Returns whether the DAG's active runs must be loaded again.
  bool update(const DagStatus& status);
  void run_ended(const Run& run);
  void timetable_answered(const std::string& question_id, TimetableResult answer);
  /// Does what is due, and sets a timer for what isn't yet.
  void review(bool may_create_runs);

  /// See Core::assess.
  [[nodiscard]] Assessment assess(const Run& queued) const;
  [[nodiscard]] Assessment assess(const Dag& dag) const;

 private:
  [[nodiscard]] Verdict may_start_any(const Backfill* backfill) const;
  [[nodiscard]] Verdict may_start(const Run& run, const Dag& dag, int room) const;
  [[nodiscard]] Verdict may_create(const Dag& dag) const;
  [[nodiscard]] std::vector<const ActiveRun*> running(const Backfill* backfill) const;
  [[nodiscard]] bool has_room(int limit) const;
  [[nodiscard]] Assessment no_room(const Backfill* backfill, int limit) const;

  bool pause_after_failures(const Dag& dag);
  std::optional<Instant> start_queued(const Dag& dag, const Backfill* backfill);
  void make_way_for(const Run& waiting, const Backfill* backfill);
  std::optional<Instant> create_due(const Dag& dag, bool is_full);
  bool ask_timetable(const Dag& dag);
  [[nodiscard]] bool is_made_already(const ScheduledRun& due) const;
  void take_next();
  void forget_next();

  CoreContext& context_;
  ActiveRuns& runs_;
  DagStatus status_;
  PartitionFeed partitions_{context_};
  /// The next run. It is kept until it is created: without catchup, asking the timetable again could skip it.
  std::optional<ScheduledRun> next_;
  bool next_is_known_ = false;
  /// For a custom timetable: the runs that it gave after `next_`, the question that is out, and when to ask again.
  std::deque<ScheduledRun> later_;
  std::optional<std::string> question_;
  Instant ask_again_;
  /// No run is created before this. Deleting the latest scheduled run sets it, so that run isn't remade at once.
  Instant rests_until_;
  bool has_new_failure_ = false;
};

}  // namespace etesian
