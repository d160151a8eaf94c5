#include "explain/simulated_executor.hpp"

#include "base/text.hpp"
#include "core/rules.hpp"
#include "core/run_records.hpp"
#include "explain/wording.hpp"
#include "store/statistics.hpp"

namespace etesian {
namespace {

Names ids_at(const Dag& dag, const std::vector<int>& positions) {
  Names ids;
  for (const int position : positions) ids.push_back(dag.tasks[position].task_id);
  return ids;
}

Names left_out_by(const Dag& dag, int position, check::Skips kind, const Names& choice) {
  const Task& task = dag.tasks[position];
  if (kind == check::Skips::Nothing) {
    throw Failure(fmt::format("task '{}' of '{}' is no branch or short circuit", task.task_id, dag.dag_id),
                  "use --skip or --fail");
  }
  if (kind != check::Skips::Branch) {
    const std::string answer = choice.size() == 1 ? lower(choice.front()) : "";
    if (answer == "true") return {};
    if (answer != "false") throw Failure(fmt::format("'{}' is a short circuit", task.task_id), "give it true or false");
    auto skipped = kind == check::Skips::ShortCircuit ? dag.reach({position}, &Task::downstream) : task.downstream;
    // Unlike a branch, a short circuit spares teardowns.
    std::erase_if(skipped, [&](int other) { return dag.tasks[other].is_teardown; });
    return ids_at(dag, skipped);
  }
  std::vector<int> followed;
  for (const std::string& id : choice) {
    const Names members = dag.find(id) == nullptr ? dag.tasks_in_group(id) : Names{};
    for (const std::string& member : members.empty() ? Names{id} : members) {
      followed.push_back(dag.positions.at(dag.require(member).task_id));
    }
  }
  const std::vector<int> below = dag.reach(followed, &Task::downstream);
  std::vector<int> others = task.downstream;
  std::erase_if(others,
                [&](int child) { return std::ranges::count(followed, child) + std::ranges::count(below, child) > 0; });
  return ids_at(dag, others);
}

}  // namespace

SimulatedExecutor::SimulatedExecutor(Workspace& workspace, const PlanRequest& request, const std::vector<DagPtr>& dags)
    : workspace_(workspace), request_(request), dags_(dags) {
  for (const auto& [names, ending] : {std::pair(&request.fail, Ending::Failed), {&request.skip, Ending::Skipped}}) {
    for (const std::string& name : *names) {
      for (const auto& [dag, position] : named(name)) models_of(*dag)[position].ending = ending;
    }
  }
  for (const auto& [name, choice] : request.branch) {
    for (const auto& [dag, position] : named(name)) {
      TaskModel& model = models_of(*dag)[position];
      model.skips = left_out_by(*dag, position, model.can_skip, choice);
    }
  }
}

std::vector<std::pair<DagPtr, int>> SimulatedExecutor::named(const std::string& name) const {
  std::vector<std::pair<DagPtr, int>> found;
  Names known;
  for (const DagPtr& dag : dags_) {
    if (!request_.shows(dag->dag_id)) continue;
    if (dag->find(name) != nullptr) found.emplace_back(dag, dag->positions.at(name));
    std::ranges::move(dag->task_ids(), std::back_inserter(known));
  }
  for (const DagPtr& dag : dags_) {
    if (!name.starts_with(dag->dag_id + ".")) continue;
    const auto at = dag->positions.find(name.substr(dag->dag_id.size() + 1));
    if (at != dag->positions.end()) found.emplace_back(dag, at->second);
  }
  if (!found.empty()) return found;
  const std::string nearest = suggest(name, known);
  throw Failure(fmt::format("no DAG in the plan has a task '{}'", name),
                nearest.empty() ? "write it as DAG.TASK" : nearest);
}

std::vector<SimulatedExecutor::TaskModel>& SimulatedExecutor::models_of(const Dag& dag) {
  const auto [entry, is_new] = models_.try_emplace(dag.dag_id, dag.tasks.size());
  std::vector<TaskModel>& models = entry->second;
  if (!is_new) return models;
  Store& store = workspace_.store();
  const std::vector<RecordedSuccess> successes = recorded_successes(store, dag.dag_id);
  for (size_t at = 0; at < models.size(); ++at) {
    const auto [first, last] =
        std::ranges::equal_range(successes, dag.tasks[at].task_id, {}, &RecordedSuccess::task_id);
    if (first != last) {
      const RecordedSuccess& median = first[(last - first) / 2];
      models[at] = {.takes = Duration(median.micros), .length = median.length};
    }
  }
  for (const Task& task : dag.tasks) {
    if (task.length) for_each_source(dag, *task.length, [&](int source) { models[source].is_mapped_over = true; });
  }
  const Json document = stored_document(store, store.dag_status(dag.dag_id).value());
  for (const Json& task : document.at("tasks")) {
    TaskModel& model = models[dag.positions.at(task.at("task_id"))];
    model.can_skip = check::skips_of(task);
    const auto external = check::external_of(task);
    model.waits_outside = external && external->kind != check::ExternalKind::Marker;
  }
  return models;
}

DagPtr SimulatedExecutor::adapted(const DagPtr& dag) const {
  auto copy = std::make_shared<Dag>(*dag);
  // A plan shows no version, and every copy of every record would allocate it.
  copy->version.clear();
  const auto models = models_.find(dag->dag_id);
  if (models == models_.end()) return copy;
  for (size_t at = 0; at < copy->tasks.size(); ++at) {
    if (models->second[at].ending) copy->tasks[at].native_kind = NativeKind::None;
  }
  return copy;
}

SimulatedExecutor::Attempt SimulatedExecutor::simulate(const Launch& launch, Instant now) {
  if (launch.callback) return {};
  const int position = launch.dag->positions.at(launch.task.value().task_id);
  const Task& task = launch.dag->tasks[position];
  TaskModel& model = models_of(*launch.dag)[position];
  if (auto native = simulate_native(launch, task, now)) return std::move(*native);

  if (!std::exchange(model.has_run, true) && request_.shows(launch.dag->dag_id)) {
    const auto assume = [&](bool holds, const std::string& what) {
      if (holds) assumed_[what].push_back(fmt::format("'{}.{}'", launch.dag->dag_id, task.task_id));
    };
    assume(!model.takes,
           fmt::format("With no recorded duration, taken to last {}", describe(request_.default_duration)));
    if (!model.ending) {
      assume(model.can_skip != check::Skips::Nothing && !model.skips, "With no --branch, taken to skip nothing");
      assume(model.waits_outside, "Bound to another DAG by Python code, which is not run, so taken as plain tasks");
      assume(model.is_mapped_over && !model.length, "With no recorded length, taken to give one item to map over");
    }
  }
  const Duration takes = model.takes.value_or(request_.default_duration);
  if (model.ending) return {takes, Outcome{*model.ending, *model.ending == Ending::Failed ? "by --fail" : "by --skip"}};
  if (model.takes && task.timeout && takes > *task.timeout)
    return {*task.timeout, Outcome{Ending::Failed, "it passes its execution_timeout"}};
  return {
      takes,
      Outcome{.outcome = Ending::Success, .skip = model.skips.value_or(Names{}), .length = model.length.value_or(1)}};
}

std::optional<SimulatedExecutor::Attempt> SimulatedExecutor::simulate_native(const Launch& launch, const Task& task,
                                                                             Instant now) {
  const NativeKind kind = task.native_kind;
  if (kind == NativeKind::LatestOnly) {
    const bool passes = is_latest(*launch.dag, launch.run, now + Duration(1));
    return Attempt{
        {}, Outcome{.outcome = Ending::Success, .skip = passes ? Names{} : ids_at(*launch.dag, task.downstream)}};
  }
  if (kind != NativeKind::ExternalSensor && kind != NativeKind::TimeSensor && kind != NativeKind::TriggerRun)
    return std::nullopt;
  Requests requests(workspace_.settings(), workspace_.store());
  std::optional<NativePlan> plan = plan_native(launch, workspace_.settings(), workspace_.store(), requests, false);
  if (!plan) return std::nullopt;
  auto* trigger = std::get_if<Trigger>(&plan->work);
  if (trigger == nullptr) return Attempt{{}, std::get<Outcome>(plan->work)};
  // It takes time, or a DAG that triggers itself would stop the clock.
  constexpr Duration takes = std::chrono::seconds(1);
  if (trigger->is_dated_now) trigger->command.logical_date = now + takes;
  return Attempt{takes, *trigger};
}

Names SimulatedExecutor::notes() const {
  Names notes;
  for (const auto& [what, tasks] : assumed_) notes.push_back(fmt::format("{}: {}", what, in_a_row(tasks)));
  return notes;
}

}  // namespace etesian
