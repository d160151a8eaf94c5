#include <span>

#include "base/text.hpp"
#include "check/checks.hpp"
#include "check/sensors.hpp"
#include "check/skipping.hpp"
#include "check/wording.hpp"

namespace etesian::check {
namespace {

using Dates = std::vector<Instant>;

/// More than a year, so that it holds every season's change of the clocks.
constexpr std::chrono::days walked_span(400);
/// How far from a run's own date a delta that fits is looked for.
constexpr std::chrono::days widest_delta(62);
/// Enough for a schedule of every minute. A denser one is compared as far as this goes.
constexpr size_t most_steps = 2'000'000;

/// Without catchup such a schedule takes its phase from when it is first switched on.
bool floats(const Subject& subject) {
  return subject.facts.schedule_kind.starts_with("delta_") && !subject.dag->catchup;
}

/// The logical dates of a schedule, complete from where they were asked for up to `until`.
struct Walk {
  Dates dates;
  Instant until;
};

/// Whether each week has the dates of the one before, for as long as the clocks don't change.
bool repeats_weekly(const Subject& subject, Instant from) {
  const Timetable& timetable = *subject.dag->timetable;
  const Interval period = timetable.manual_interval(from);
  if (!subject.facts.schedule_kind.starts_with("cron_") || period.end - period.start > std::chrono::days(4))
    return false;
  const Names fields = split(timetable.summary(), ' ');
  return fields.size() == 5 && fields[2] == "*" && fields[3] == "*" &&
         fields[4].find_first_of("#Ll") == std::string::npos;
}

/// Copies whole weeks, which is far quicker than working out each date, up to the next change of the clocks. Returns
/// how far the last date has moved.
Duration repeat_weeks(Dates& dates, const TimeZone& zone, Instant until) {
  constexpr std::chrono::days week(7), margin(12);
  Duration moved{};
  while (dates.back() - week >= dates.front() && dates.back() + margin < until &&
         zone.lookup(dates.back() - margin).offset == zone.lookup(dates.back() + margin).offset) {
    const size_t end = dates.size();
    size_t at = std::ranges::upper_bound(dates, dates.back() - week) - dates.begin();
    for (; at < end; ++at) dates.push_back(dates[at] + week);
    moved += week;
  }
  return moved;
}

Walk walk_schedule(const Subject& subject, Instant from, Instant to, Instant now) {
  const Dag& dag = *subject.dag;
  Restriction bounds{dag.restriction.earliest, dag.restriction.latest, true};
  // A delta schedule counts from its start, while the others have the same dates wherever one begins.
  if (!subject.facts.schedule_kind.starts_with("delta_") && subject.facts.schedule_kind != "once") {
    bounds.earliest = std::max(bounds.earliest, {from});
  }
  // One that floats keeps the phase of its start date only if that is yet to come.
  const Restriction first_bounds =
      floats(subject) ? Restriction{bounds.earliest > now ? bounds.earliest : std::nullopt, bounds.latest} : bounds;
  std::optional<TimeZone> zone;
  if (repeats_weekly(subject, from)) zone = find_time_zone(subject.facts.schedule_zone).value();
  Walk walk{.until = to};
  auto run = dag.timetable->next(std::nullopt, first_bounds, from);
  for (size_t steps = 0; run && run->interval.start <= to; run = dag.timetable->next(run->interval, bounds, from)) {
    if (run->interval.start >= from) walk.dates.push_back(run->interval.start);
    if (zone && !walk.dates.empty()) {
      const Duration moved = repeat_weeks(walk.dates, *zone, std::min(to, bounds.latest.value_or(to)));
      run->interval = {run->interval.start + moved, run->interval.end + moved};
    }
    if (++steps == most_steps) return {std::move(walk.dates), run->interval.start};
  }
  return walk;
}

/// Many DAGs share a schedule.
class Walks {
 public:
  explicit Walks(Instant now) : now_(now) {}

  std::shared_ptr<const Walk> of(const Subject& subject, Instant from, Instant to) {
    const Restriction& bounds = subject.dag->restriction;
    const bool start_matters = !subject.facts.schedule_kind.starts_with("cron_") || bounds.earliest > from;
    const std::string key = subject.facts.beat + to_text(Json::array({start_matters ? bounds.earliest : std::nullopt,
                                                                      bounds.latest, floats(subject), from, to}));
    if (const auto known = walks_.find(key); known != walks_.end()) return known->second;
    auto walk = std::make_shared<const Walk>(walk_schedule(subject, from, to, now_));
    if ((held_ += walk->dates.size()) > most_steps) {
      walks_.clear();
      held_ = walk->dates.size();
    }
    return walks_[key] = std::move(walk);
  }

 private:
  std::map<std::string, std::shared_ptr<const Walk>> walks_;
  size_t held_ = 0;
  Instant now_;
};

struct Misses {
  std::optional<Instant> first;
  long long missed = 0, tried = 0;
};

/// Rounded up, so that sensors with different deltas share a walk.
Duration whole_weeks(Duration delta) { return std::chrono::ceil<std::chrono::weeks>(std::max(delta, Duration(1))); }

/// Both schedules over one stretch of time.
class Comparison {
 public:
  Comparison(const KnownWait& wait, Instant from, Walks& walks)
      : wait_(wait),
        own_(walks.of(wait.own, from, from + walked_span)),
        theirs_(walks.of(wait.target, from - whole_weeks(wait.delta) - widest_delta,
                         from + walked_span + whole_weeks(-wait.delta) + widest_delta)) {
    const auto start = start_of(*wait.own.dag, wait.task);
    runs_ = {std::ranges::lower_bound(own_->dates, start.value_or(Instant::min())),
             std::ranges::upper_bound(
                 own_->dates, std::max(wait.task.end_date.value_or(Instant::max()), start.value_or(Instant::min())))};
  }

  [[nodiscard]] Misses misses(Duration delta, bool stop_at_first = false) const {
    Misses found;
    for (const Instant date : runs_) {
      if (date - delta > theirs_->until) break;
      // Dates before the other DAG's start are reported by first-run-deadlock instead.
      if (date - delta < wait_.target.dag->restriction.earliest) continue;
      ++found.tried;
      if (std::ranges::binary_search(theirs_->dates, date - delta)) continue;
      if (found.missed++ == 0) found.first = date;
      if (stop_at_first) break;
    }
    return found;
  }

  /// The shortest delta that fits every run, looking back or else forward from the run of `date`.
  [[nodiscard]] std::optional<Duration> fitting_delta(Instant date, bool forward) const {
    constexpr std::ptrdiff_t most_candidates = 200;
    const Dates& dates = theirs_->dates;
    const std::ptrdiff_t after = std::ranges::upper_bound(dates, date) - dates.begin();
    for (std::ptrdiff_t step = 0; step < most_candidates; ++step) {
      const std::ptrdiff_t at = forward ? after + step : after - 1 - step;
      if (at < 0 || at >= std::ssize(dates) || abs(date - dates[at]) > widest_delta) break;
      if (!misses(date - dates[at], true).first) return date - dates[at];
    }
    return std::nullopt;
  }

  /// A run late enough for the other DAG to have had some before it.
  [[nodiscard]] Instant middle_run() const { return runs_[runs_.size() / 2]; }

 private:
  const KnownWait& wait_;
  std::shared_ptr<const Walk> own_, theirs_;
  std::span<const Instant> runs_;
};

std::string mismatch_fix(const KnownWait& wait, const Comparison& comparison, Instant first_miss) {
  const Instant date = std::max(first_miss, comparison.middle_run());
  const std::optional<Duration> back = comparison.fitting_delta(date, false);
  const std::optional<Duration> forward = comparison.fitting_delta(date, true);
  if (back == Duration::zero()) return "remove execution_delta";
  if (forward && (!back || -*forward < *back)) {
    return fmt::format("set execution_delta={} to wait for the run that follows{}", as_timedelta(*forward),
                       back ? fmt::format(", or {} for the one before", as_timedelta(*back)) : "");
  }
  if (back) return "set execution_delta=" + as_timedelta(*back);
  const bool zones_differ = wait.own.facts.schedule_zone != wait.target.facts.schedule_zone;
  return fmt::format(
      "no execution_delta fits every run: give both DAGs the same {}, or choose the date with "
      "execution_date_fn",
      zones_differ ? "schedule and time zone" : "schedule");
}

Finding describe_mismatch(const KnownWait& wait, const Comparison& comparison, const Misses& misses, bool is_certain) {
  const Dag& dag = *wait.own.dag;
  const Dag& target = *wait.target.dag;
  const Instant awaited = *misses.first - wait.delta;
  const std::string date =
      wait.delta == Duration::zero() ? "the same logical date" : "the logical date " + with_weekday(awaited, dag.zone);
  const bool has_ended = target.restriction.latest && awaited > *target.restriction.latest;
  const std::string reason = has_ended ? "its end_date is " + to_iso(*target.restriction.latest, target.zone)
                                       : "its schedule is " + schedule_of(wait.target);
  const std::string share = misses.missed == misses.tried
                                ? "Every run would wait in vain"
                                : fmt::format("Of {} in {} days, {} would wait in vain", counted(misses.tried, "run"),
                                              walked_span.count(), misses.missed);
  return finding_at(
      {dag, &wait.task}, Code::ScheduleMismatch, error_if(is_certain),
      fmt::format("in the run of {}, sensor '{}' waits for a run of DAG '{}' with {}, which never comes: {}. {}",
                  with_weekday(*misses.first, dag.zone), wait.task.task_id, target.dag_id, date, reason, share),
      has_ended ? fmt::format("move the end_date of '{}', or end this DAG too", target.dag_id)
                : mismatch_fix(wait, comparison, *misses.first));
}

/// Where the walks start: at the first run that catchup makes, and today.
Dates stretches_for(const KnownWait& wait, Instant now) {
  const Dag& dag = *wait.own.dag;
  const Instant today = std::chrono::floor<std::chrono::days>(now);
  const Instant start = std::max(start_of(dag, wait.task), wait.target.dag->restriction.earliest).value_or(today);
  const bool runs_past = dag.catchup || wait.own.facts.schedule_kind == "once";
  if (start < today && runs_past && !floats(wait.target)) return {start, today};
  return {std::max(start, today)};
}

std::optional<Finding> compare_schedules(const KnownWait& wait, Instant now, Walks& walks) {
  const bool same_cron =
      wait.own.facts.beat == wait.target.facts.beat && wait.own.facts.schedule_kind.starts_with("cron_");
  if (same_cron && wait.delta == Duration::zero() && !wait.target.dag->restriction.latest) return std::nullopt;
  for (const Instant from : stretches_for(wait, now)) {
    const Comparison comparison(wait, from, walks);
    const Misses misses = comparison.misses(wait.delta);
    if (!misses.first) continue;
    const bool is_bypassed = can_be_bypassed(wait.own, wait.task);
    // A branch on the weekday is just how a team deals with the dates that don't match.
    if (is_bypassed && misses.missed < misses.tried) return std::nullopt;
    const auto has_fixed_dates = [](const Subject& one) {
      return one.facts.schedule_kind.starts_with("cron_") || !(floats(one) || start_date_moves(one));
    };
    return describe_mismatch(
        wait, comparison, misses,
        !is_bypassed && !wait.ref.gives_up && has_fixed_dates(wait.own) && has_fixed_dates(wait.target));
  }
  return std::nullopt;
}

/// Its logical dates are the instants at which it happened to start.
bool has_chance_dates(const Subject& subject, Instant now) {
  return floats(subject) && subject.facts.schedule_kind == "delta_trigger" &&
         !(subject.dag->restriction.earliest > now);
}

std::optional<Finding> judge_wait(const KnownWait& wait, Instant now, Walks& walks) {
  const auto warning = [&](const std::string& problem, const std::string& fix) {
    return finding_at({*wait.own.dag, &wait.task}, Code::ScheduleMismatch, Severity::Warning,
                      fmt::format("sensor '{}' waits for a logical date of DAG '{}', {}", wait.task.task_id,
                                  wait.ref.dag_id, problem),
                      fix);
  };
  if (wait.target.facts.schedule_kind == "none") {
    return warning(
        "which has no schedule, so only a run that is started by hand for that very date would do",
        "give both DAGs the same schedule, or start it with TriggerDagRunOperator(wait_for_completion=True)");
  }
  if (!has_known_dates(wait.target)) return std::nullopt;
  for (const Subject* one : {&wait.target, &wait.own}) {
    if (!has_chance_dates(*one, now)) continue;
    if (&wait.own == &wait.target) return std::nullopt;
    return warning(fmt::format("but '{}' runs {} from whichever instant it is unpaused, so their dates will not meet",
                               one->dag->dag_id, schedule_of(*one)),
                   "give both DAGs a cron schedule");
  }
  return compare_schedules(wait, now, walks);
}

}  // namespace

void check_schedule_mismatch(const Project& project, Findings& findings) {
  Walks walks(project.now);
  for (const KnownWait& wait : known_waits(project)) {
    if (wait.target_is_triggered || !has_known_dates(wait.own)) continue;
    if (std::optional<Finding> finding = judge_wait(wait, project.now, walks)) findings.push_back(std::move(*finding));
  }
}

}  // namespace etesian::check
