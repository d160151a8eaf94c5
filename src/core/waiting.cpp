#include "core/waiting.hpp"

#include <set>

#include "base/text.hpp"
#include "core/deferral.hpp"

namespace etesian {
namespace {

Poke found(Ending ending, std::string error = {}) { return {Outcome{ending, std::move(error)}}; }

bool lists(const Names& states, std::string_view state) { return std::ranges::find(states, state) != states.end(); }

std::string lacks(const std::string& dag_id, const char* noun, const std::string& id, const Names& candidates) {
  const std::string nearest = suggest(id, candidates);
  return fmt::format("DAG '{}' has no {} '{}'{}{}", dag_id, noun, id, nearest.empty() ? "" : "; ", nearest);
}

std::optional<std::string> missing_target(const Condition& condition, const DagPtr& dag) {
  if (!dag) return fmt::format("there is no DAG '{}'", condition.dag_id);
  for (const std::string& id : condition.task_ids) {
    if (dag->find(id) == nullptr) return lacks(dag->dag_id, "task", id, dag->task_ids());
  }
  if (condition.group_id && !lists(dag->group_ids(), *condition.group_id)) {
    return lacks(dag->dag_id, "task group", *condition.group_id, dag->group_ids());
  }
  return std::nullopt;
}

/// The states of a task's instances in the run, or for "" that of the run itself.
std::vector<std::string_view> states_in(const Run& run, const std::string& task_id, History& history) {
  if (task_id.empty()) return {name_of(run.state)};
  const std::vector<TaskState> states = history.states_of(run.key(), task_id);
  std::vector<std::string_view> names;
  for (const TaskState state : states) {
    if (state != TaskState::Removed) names.push_back(name_of(state));
  }
  if (names.empty() && !states.empty()) names.push_back(name_of(TaskState::Removed));
  return names;
}

bool satisfies(const Condition& condition, const std::vector<std::string_view>& states) {
  const auto is_allowed = [&](std::string_view state) { return lists(condition.allowed_states, state); };
  // A run need not have every member of a group, and a mapped task that is named may skip some items.
  if (condition.group_id) return std::ranges::all_of(states, is_allowed);
  const auto is_no_obstacle = [&](std::string_view state) { return is_allowed(state) || state == "skipped"; };
  return std::ranges::any_of(states, is_allowed) && std::ranges::all_of(states, is_no_obstacle);
}

bool are_all_in(const Names& listed, const Run& run, const Names& targets, History& history) {
  const auto is_listed = [&](std::string_view state) { return lists(listed, state); };
  return std::ranges::all_of(targets, [&](const std::string& target) {
    return std::ranges::all_of(states_in(run, target, history), is_listed);
  });
}

/// Unless `one_decides`, `failed_states` and `skipped_states` count only if every target in a run has such a state.
Poke weigh(const Condition& condition, const std::vector<std::optional<Run>>& runs, const Names& targets,
           bool one_decides, History& history) {
  std::optional<Poke> skipped;
  bool all_allowed = !targets.empty();
  for (const auto& run : runs) {
    bool has_target = false;
    const bool may_fail = one_decides || (run && are_all_in(condition.failed_states, *run, targets, history));
    const bool may_skip = one_decides || (run && are_all_in(condition.skipped_states, *run, targets, history));
    for (size_t at = 0; run && at < targets.size(); ++at) {
      const std::string& target = targets[at];
      const std::vector<std::string_view> states = states_in(*run, target, history);
      for (const std::string_view state : states) {
        const auto report = [&] {
          return fmt::format("{}run '{}' of DAG '{}' is {}", target.empty() ? "" : "task '" + target + "' in ",
                             run->run_id, run->dag_id, state);
        };
        if (may_fail && lists(condition.failed_states, state)) {
          const bool softened = condition.sensor.soft_fail || condition.sensor.never_fail;
          return found(softened ? Ending::Skipped : Ending::Failed, report());
        }
        if (may_skip && lists(condition.skipped_states, state)) skipped = found(Ending::Skipped, report());
      }
      has_target = has_target || !states.empty();
      all_allowed = all_allowed && satisfies(condition, states);
    }
    all_allowed = all_allowed && has_target;
  }
  if (skipped) return *skipped;
  if (all_allowed) return found(Ending::Success);
  Poke poke;
  for (const std::string& target : targets) {
    poke.topics.push_back(target.empty() ? Topic::runs(condition.dag_id) : Topic::task(condition.dag_id, target));
  }
  // A group's members can change with the DAG, and an edit counts as a change to its runs.
  if (condition.group_id) poke.topics.push_back(Topic::runs(condition.dag_id));
  return poke;
}

Poke examine_external(const Condition& condition, int dialect, History& history) {
  const DagPtr dag = condition.check_existence || condition.group_id ? history.dag(condition.dag_id) : nullptr;
  if (const auto missing = condition.check_existence ? missing_target(condition, dag) : std::nullopt) {
    return found(condition.sensor.never_fail ? Ending::Skipped : Ending::Failed, *missing);
  }
  std::vector<std::optional<Run>> runs;
  for (const Instant date : condition.logical_dates) runs.push_back(history.run_at(condition.dag_id, date));
  const bool one_decides = !condition.group_id || dialect_has(dialect, "one_task_speaks_for_its_group");
  Poke poke = weigh(condition, runs, targets_of(condition, dag.get()), one_decides, history);
  if (!poke.outcome) return poke;
  std::set<std::string> run_ids;
  for (const auto& run : runs) {
    if (run) run_ids.insert(run->run_id);
  }
  poke.outcome->xcoms.emplace_back("external_run_ids", to_text(Json(run_ids)));
  return poke;
}

Poke look(const Condition& condition, int dialect, History& history, std::optional<bool> has_file, Instant now) {
  switch (condition.kind) {
    case Awaited::Time:
      return condition.at > now ? Poke{.look_again = condition.at} : found(Ending::Success);
    case Awaited::File:
      if (!has_file) return {};
      if (*has_file) return found(Ending::Success);
      return {.look_again = now + std::max<Duration>(condition.sensor.poke_interval, std::chrono::milliseconds(20))};
    case Awaited::Run:
      return weigh(condition, {history.run({condition.dag_id, condition.run_id})}, {""}, true, history);
    case Awaited::Trigger:
    case Awaited::Approval:
      return {};
    case Awaited::External:
      break;
  }
  return examine_external(condition, dialect, history);
}

}  // namespace

Names targets_of(const Condition& condition, const Dag* dag) {
  if (condition.group_id) return dag != nullptr ? dag->tasks_in_group(*condition.group_id) : Names{};
  return condition.task_ids.empty() ? Names{""} : condition.task_ids;
}

bool is_satisfied(const Condition& condition, const Run& run, const std::string& target, History& history) {
  return satisfies(condition, states_in(run, target, history));
}

Instant timeout_counts_from(const TaskInstance& task, const Condition& condition, Instant now) {
  const bool spans_tries = condition.sensor.mode == SensorMode::Reschedule && task.first_reschedule_date;
  return spans_tries ? *task.first_reschedule_date : task.start_date.value_or(now);
}

Poke examine(const Condition& condition, int dialect, Instant since, std::optional<Duration> task_timeout,
             History& history, std::optional<bool> has_file, Instant now) {
  Poke poke = look(condition, dialect, history, has_file, now);
  if (poke.outcome || is_deferral(condition)) return poke;

  const Sensor& sensor = condition.sensor;
  // Between pokes a rescheduled sensor is not executing.
  if (sensor.mode == SensorMode::Reschedule) task_timeout.reset();
  // As in Airflow, the sensor's own timeout lets a search that is under way finish.
  const bool is_searching = condition.kind == Awaited::File && !has_file;
  const bool sensor_first = !is_searching && sensor.timeout && (!task_timeout || *sensor.timeout <= *task_timeout);
  const std::optional<Duration> limit = sensor_first ? sensor.timeout : task_timeout;
  if (!limit) return poke;
  if (now < since + *limit) {
    poke.look_again = earlier_of(poke.look_again, since + *limit);
    return poke;
  }
  // Callbacks get the exception that the error names.
  const std::string error =
      fmt::format("{}: timed out after {} waiting for {}", sensor_first ? "AirflowSensorTimeout" : "AirflowTaskTimeout",
                  describe(*limit), describe(condition));
  if (!sensor_first) return found(Ending::Failed, error);
  const bool softened = sensor.soft_fail || (sensor.never_fail && sensor.mode == SensorMode::Deferred);
  return found(softened ? Ending::Skipped : Ending::Fatal, error);
}

std::string describe(const Condition& condition) {
  if (condition.label) return *condition.label;
  switch (condition.kind) {
    case Awaited::Time:
      return to_iso(condition.at.value_or(Instant()));
    case Awaited::File:
      return fmt::format("file '{}'", condition.pattern);
    case Awaited::Run:
      return fmt::format("run '{}' of DAG '{}'", condition.run_id, condition.dag_id);
    case Awaited::Trigger:
      return fmt::format("an event from its trigger, {}", split(condition.deferral.value().classpath, '.').back());
    case Awaited::Approval:
      return fmt::format("a person to answer '{}'", condition.subject);
    case Awaited::External:
      break;
  }
  std::string part;
  if (!condition.task_ids.empty()) part = fmt::format("task '{}' of ", fmt::join(condition.task_ids, "', '"));
  if (condition.group_id) part = fmt::format("task group '{}' of ", *condition.group_id);
  Names dates;
  for (const Instant date : condition.logical_dates) dates.push_back(to_iso(date));
  return fmt::format("{}DAG '{}' for {}", part, condition.dag_id, fmt::join(dates, ", "));
}

}  // namespace etesian
