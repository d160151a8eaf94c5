#include "timetable/timetable.hpp"

#include <fmt/format.h>

#include "timetable/kinds.hpp"

namespace etesian {
namespace {

Delta read_period(const Json& schedule) {
  const auto period = schedule.at("delta").get<Delta>();
  // Whatever the date, it must move forwards: "a month less 30 days" does not in February.
  const Duration shortest = std::chrono::days(period.months * (period.months > 0 ? 28 : 31)) + period.rest;
  if (shortest <= Duration::zero()) {
    throw Failure(fmt::format("the schedule interval must be positive, not {}", to_string(period)),
                  "give a longer interval, or schedule=None for a DAG that is only triggered");
  }
  return period;
}

Delta read_covered_interval(const Json& schedule) {
  const auto interval = member_or<Delta>(schedule, "interval");
  if (interval.rough_length() < Duration::zero()) {
    throw Failure(fmt::format("the timetable's interval must not be negative, but is {}", to_string(interval)),
                  "give the length of the period that ends when a run starts");
  }
  return interval;
}

CronTicks read_ticks(std::string_view expression, const Json& schedule, const TimeZone& dag_zone) {
  const auto zone = optional_member<std::string>(schedule, "timezone");
  return {parse_cron(expression).value(), zone ? find_time_zone(*zone).value() : dag_zone};
}

SharedTimetable read_cron_trigger(const Json& schedule, const TimeZone& zone) {
  const auto expressions = schedule.at("expressions").get<std::vector<std::string>>();
  if (expressions.empty()) throw Failure("the timetable has no cron expression", "give at least one");
  std::vector<CronTicks> ticks;
  std::vector<std::string_view> summaries;
  for (const auto& expression : expressions) {
    ticks.push_back(read_ticks(expression, schedule, zone));
    summaries.push_back(expand_preset(expression));
  }
  const Json grace = member_or<Json>(schedule, "run_immediately", false);
  return cron_trigger_timetable(std::move(ticks), fmt::format("{}", fmt::join(summaries, ", ")),
                                read_covered_interval(schedule),
                                grace.is_boolean() ? RunImmediately(grace.get<bool>()) : grace.get<Duration>());
}

SharedTimetable read_timetable(const Json& schedule, const TimeZone& zone) {
  const auto kind = schedule.at("kind").get<std::string>();
  if (kind == "none") return null_timetable();
  if (kind == "once") return once_timetable();
  if (kind == "continuous") return continuous_timetable();
  if (kind == "custom") return opaque_timetable(schedule.at("summary"), member_or(schedule, "periodic", true));
  if (kind == "cron_trigger") return read_cron_trigger(schedule, zone);
  if (kind == "cron_interval") {
    const auto expression = schedule.at("expression").get<std::string>();
    return cron_interval_timetable(read_ticks(expression, schedule, zone), std::string(expand_preset(expression)));
  }
  if (kind == "delta_interval") return delta_interval_timetable(read_period(schedule));
  if (kind == "delta_trigger") return delta_trigger_timetable(read_period(schedule), read_covered_interval(schedule));
  if (kind == "events") {
    return events_timetable(schedule.at("dates").get<std::vector<Instant>>(),
                            member_or<bool>(schedule, "restrict_to_events"));
  }
  throw Failure(fmt::format("'{}' is not a kind of schedule", kind));
}

SharedTimetable read_cron_partitions(const Json& schedule, const TimeZone& zone, const Partitioning& rules) {
  SharedTimetable plain = read_cron_trigger(schedule, zone);
  const CronTicks ticks = read_ticks(schedule.at("expressions").at(0).get<std::string>(), schedule, zone);
  const TimeZone key_zone = rules.timezone ? find_time_zone(*rules.timezone).value() : zone;
  return cron_partition_timetable(std::move(plain), ticks, key_zone, rules);
}

}  // namespace

Result<SharedTimetable> make_timetable(const Json& schedule, const TimeZone& zone, const Partitioning& partitioning) {
  try {
    if (partitioning.key_format && schedule.at("kind") == "cron_trigger")
      return read_cron_partitions(schedule, zone, partitioning);
    return read_timetable(schedule, zone);
  } catch (const Failure& failure) {
    return failure.diagnostic();
  } catch (const Json::exception& error) {
    return Diagnostic{.cause = "the schedule is malformed", .detail = error.what()};
  }
}

std::vector<ScheduledRun> runs_between(const Timetable& timetable, Instant from, Instant to, size_t limit) {
  std::vector<ScheduledRun> runs;
  if (!timetable.is_periodic()) return runs;
  const Restriction range{.earliest = from, .latest = to, .catchup = true};
  for (std::optional<Interval> last; runs.size() < limit;) {
    const auto run = timetable.next(last, range, to);
    if (!run) break;
    runs.push_back(*run);
    last = run->interval;
  }
  return runs;
}

}  // namespace etesian
