#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/described.hpp"
#include "timetable/partitions.hpp"

namespace etesian {

BOOST_DESCRIBE_STRUCT(Interval, (), (start, end))

/// A run that a schedule calls for. Its logical date is the start of its interval.
struct ScheduledRun {
  Interval interval;
  Instant run_after;
  /// From a custom timetable that names its runs.
  std::optional<std::string> run_id;
  /// With one, the interval only marks the run's place in the schedule.
  std::optional<Partition> partition;

  [[nodiscard]] std::optional<Instant> logical_date() const {
    return partition && !partition->has_interval ? std::nullopt : std::optional(interval.start);
  }
  [[nodiscard]] std::optional<Instant> interval_end() const {
    return logical_date() ? std::optional(interval.end) : std::nullopt;
  }
  bool operator==(const ScheduledRun&) const = default;
};
BOOST_DESCRIBE_STRUCT(ScheduledRun, (), (interval, run_after, run_id, partition))

/// What a DAG allows: logical dates from `earliest` to `latest`, both included, and whether missed ones are made up.
struct Restriction {
  std::optional<Instant> earliest;
  std::optional<Instant> latest;
  bool catchup = false;
};
BOOST_DESCRIBE_STRUCT(Restriction, (), (earliest, latest, catchup))

/// Asks a custom timetable for the runs after `last`: at most `count`, and none after the first that starts later than
/// `until`.
struct TimetableQuery {
  std::optional<Interval> last;
  Restriction restriction;
  size_t count = 1;
  std::optional<Instant> until;
  bool is_backfill = false;
  std::optional<Partition> last_partition;
  /// If there are any, the question is instead what the DAG's partition mappers make of them.
  std::vector<KeyedUpdate> updates;
};
BOOST_DESCRIBE_STRUCT(TimetableQuery, (), (last, restriction, count, until, is_backfill, last_partition, updates))

/// The answer to a TimetableQuery: the runs that the timetable gave, and the error that stopped it, if any.
struct TimetableResult {
  std::vector<ScheduledRun> runs;
  std::optional<Diagnostic> error;
  /// One for each of the query's `updates`.
  std::vector<MappedUpdate> mapped;
};
BOOST_DESCRIBE_STRUCT(TimetableResult, (), (runs, error, mapped))

/// A schedule. It is immutable, and is given the time.
class Timetable {
 public:
  virtual ~Timetable() = default;

  /// The scheduled run after the one that covered `last`; it may not be due yet. Logical dates always increase.
  /// Without catchup the answer moves on with `now`, so keep it until it is due: asking again then may pass over it.
  [[nodiscard]] virtual std::optional<ScheduledRun> next(std::optional<Interval> last, const Restriction& restriction,
                                                         Instant now) const = 0;

  /// The interval of a run that someone starts by hand for the instant `at`.
  [[nodiscard]] virtual Interval manual_interval(Instant at) const = 0;

  /// Airflow 2's `prev_execution_date` for a scheduled run; nothing if the schedule has no such notion.
  [[nodiscard]] virtual std::optional<Instant> previous_logical_date(Instant logical_date) const = 0;

  /// As Airflow's `timetable_summary`: "0 6 * * *", "1 day, 0:00:00", "@once", "None".
  [[nodiscard]] virtual std::string summary() const = 0;

  /// False for no schedule, `@once` and `@continuous`, which cannot be backfilled.
  [[nodiscard]] virtual bool is_periodic() const = 0;
  /// True for `@continuous`, whose next run is only to be asked for once no run is active.
  [[nodiscard]] virtual bool waits_for_active_runs() const { return false; }
  /// True for a user's Python class. Only a TimetableQuery tells its runs: `next` gives none.
  [[nodiscard]] virtual bool is_opaque() const { return false; }
  /// For a cron schedule of partitions: the partition whose date is this tick.
  [[nodiscard]] virtual std::optional<Partition> partition_at(Instant /*tick*/) const { return std::nullopt; }
};

/// Builds the timetable for the `schedule` member of a DAG document. `zone` is the DAG's.
[[nodiscard]] Result<std::shared_ptr<const Timetable>> make_timetable(const Json& schedule, const TimeZone& zone,
                                                                      const Partitioning& partitioning = {});

/// The runs of a backfill: those with logical dates from `from` to `to`, both included, and at most `limit` of them.
/// As in Airflow, a trigger timetable with an interval is bounded by when its runs start.
[[nodiscard]] std::vector<ScheduledRun> runs_between(const Timetable& timetable, Instant from, Instant to,
                                                     size_t limit);

}  // namespace etesian
