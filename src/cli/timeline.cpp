#include "cli/timeline.hpp"

#include "base/text.hpp"
#include "cli/output.hpp"
#include "explain/wording.hpp"

namespace etesian::cli {
namespace {

constexpr long long bar_width = 24;

/// Shaded from when it is due, and solid from its start to its end.
std::string bar(Interval range, Instant due, std::optional<Instant> start, std::optional<Instant> end) {
  const auto column = [&](std::optional<Instant> at) {
    if (!at) return bar_width;
    const double share = to_seconds(*at - range.start) / std::max(1.0, to_seconds(range.end - range.start));
    return std::clamp(static_cast<long long>(share * bar_width), 0LL, bar_width - 1);
  };
  std::string cells;
  for (long long at = 0; at < bar_width; ++at) {
    const bool is_going = at >= column(start) && at <= column(end);
    cells += is_going ? "█" : at >= column(due) && at < column(start) ? "░" : "·";
  }
  return cells;
}

std::string padded(const std::string& text, size_t width) {
  return text + std::string(width - std::min(width, display_width(text)), ' ');
}

std::string planned_label(const PlannedTask& task) {
  return task.map_index < 0 ? task.task_id : fmt::format("{}[{}]", task.task_id, task.map_index);
}

std::string span(std::optional<Instant> start, std::optional<Instant> end) {
  return start && end && end > start ? " in " + describe(*end - *start) : "";
}

std::string period_of(const Run& run, const TimeZone& zone) {
  if (run.run_type != RunType::Scheduled) return std::string(name_of(run.run_type));
  if (run.partition_key) return "for the partition " + *run.partition_key;
  const Interval period = run.interval().value();
  const std::string start = short_date(period.start, zone);
  return period.start == period.end ? "for " + start : fmt::format("for {} to {}", start, short_date(period.end, zone));
}

/// Waits for the same thing share a line, with the longest of them.
void print_waits(const PlannedRun& run) {
  struct Shared {
    std::string_view text;
    Names tasks;
    Duration longest{};
  };
  std::vector<Shared> lines;
  const auto add = [&](const PlannedWait& wait, const std::string& who) {
    auto line = std::ranges::find(lines, wait.text, &Shared::text);
    if (line == lines.end()) line = lines.insert(line, {wait.text});
    if (line->tasks.empty() || line->tasks.back() != who) line->tasks.push_back(who);
    line->longest = std::max(line->longest, wait.to ? *wait.to - wait.from : Duration::max());
  };
  for (const PlannedWait& wait : run.waits) add(wait, "the run");
  for (const PlannedTask& task : run.tasks) {
    for (const PlannedWait& wait : task.waits) add(wait, "'" + planned_label(task) + "'");
  }
  for (const auto& [text, tasks, longest] : lines) {
    const bool is_one = tasks.size() == 1;
    fmt::print("    {} {} for {}\n", is_one ? tasks.front() + " waits" : counted(std::ssize(tasks), "task") + " wait",
               longest == Duration::max() ? "without end" : (is_one ? "" : "up to ") + describe(longest), text);
  }
}

void print_unsuccessful(const PlannedRun& run) {
  std::map<std::string, Names> by_fate;
  for (const PlannedTask& task : run.tasks) {
    if (task.state == TaskState::Success || !is_finished(task.state)) continue;
    const std::string cause = task.state == TaskState::Failed ? fmt::format(" ({})", task.error) : "";
    by_fate[fmt::format("{}{}", name_of(task.state), cause)].push_back("'" + planned_label(task) + "'");
  }
  for (const auto& [fate, tasks] : by_fate) fmt::print("    {}: {}\n", fate, in_a_row(tasks));
}

void print_planned_tasks(const PlannedRun& run, const TimeZone& zone) {
  size_t width = 0;
  Interval range{run.start_date.value_or(run.run_after), run.run_after};
  for (const PlannedTask& task : run.tasks) {
    width = std::max(width, display_width(planned_label(task)));
    range.end = std::max(range.end, task.end_date.value_or(range.start));
  }
  for (const PlannedTask& task : run.tasks) {
    const Instant due = task.waits.empty() ? task.start_date.value_or(Instant::max()) : task.waits.front().from;
    fmt::print("    {}  {:19}  {}  {}{}\n", padded(planned_label(task), width),
               task.start_date ? cctz::format("%Y-%m-%d %H:%M:%S", *task.start_date, zone) : "-",
               bar(range, std::min(due, range.end), task.start_date, task.end_date), name_of(task.state),
               span(task.start_date, task.end_date));
  }
}

}  // namespace

void print_timeline(const Plan& plan, const PlanRequest& request, bool with_tasks) {
  size_t width = 0;
  for (const PlannedRun& run : plan.runs) width = std::max(width, display_width(run.dag_id));
  for (const PlannedRun& run : plan.runs) {
    const TimeZone& zone = run.zone;
    fmt::print("{}  {}  {}  {}: {}{}\n",
               cctz::format("%Y-%m-%d %H:%M %Z", run.start_date.value_or(run.run_after), zone),
               bar({request.from, request.to}, run.run_after, run.start_date, run.end_date), padded(run.dag_id, width),
               period_of(run, zone), name_of(run.state), span(run.start_date, run.end_date));
    print_waits(run);
    print_unsuccessful(run);
    if (with_tasks) print_planned_tasks(run, zone);
  }
  if (plan.runs.empty()) fmt::print("No run is due from {} to {}\n", to_iso(request.from), to_iso(request.to));
  for (const std::string& note : plan.notes) fmt::print("Note: {}.\n", note);
}

}  // namespace etesian::cli
