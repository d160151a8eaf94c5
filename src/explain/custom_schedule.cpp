#include "explain/custom_schedule.hpp"

#include "executor/timetables.hpp"

namespace etesian {
namespace {

class ListedTimetable final : public Timetable {
 public:
  explicit ListedTimetable(std::vector<ScheduledRun> runs) : runs_(std::move(runs)) {}

  std::optional<ScheduledRun> next(std::optional<Interval> last, const Restriction& /*restriction*/,
                                   Instant /*now*/) const override {
    const auto found = std::ranges::partition_point(
        runs_, [&](const ScheduledRun& run) { return last && run.interval.start <= last->start; });
    return found == runs_.end() ? std::nullopt : std::optional(*found);
  }
  Interval manual_interval(Instant at) const override { return {at, at}; }
  std::optional<Instant> previous_logical_date(Instant /*logical_date*/) const override { return std::nullopt; }
  std::string summary() const override { return "custom"; }
  bool is_periodic() const override { return false; }

 private:
  std::vector<ScheduledRun> runs_;
};

}  // namespace

DagPtr with_custom_schedule(HelperJobs& helpers, const Dag& dag, Interval range, Names& notes) {
  constexpr size_t most_runs = 100'000;
  const Restriction restriction{std::max(dag.restriction.earliest, {range.start}), dag.restriction.latest, true};
  TimetableResult answer =
      ask_timetable(helpers, dag, {.restriction = restriction, .count = most_runs, .until = range.end});
  if (answer.error) notes.push_back(answer.error->cause);
  if (answer.runs.size() == most_runs)
    notes.push_back(fmt::format("Only the first {} runs of '{}' are planned", most_runs, dag.dag_id));
  auto copy = std::make_shared<Dag>(dag);
  copy->timetable = std::make_shared<ListedTimetable>(std::move(answer.runs));
  return copy;
}

}  // namespace etesian
