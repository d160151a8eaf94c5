#include "ops/selection.hpp"

#include <deque>
#include <set>

#include "ops/submit.hpp"
#include "store/runs.hpp"
#include "template/render.hpp"

namespace etesian {
namespace {

/// Notes that a template asked for something, since the answer "there is none" could make it take a default.
struct NoLookups final : templates::Lookups {
  std::optional<std::string> variable(const std::string& /*key*/) override { return refuse(); }
  std::optional<Connection> connection(const std::string& /*conn_id*/) override { return refuse(); }
  std::optional<std::string> xcom(const std::string& /*task_id*/, const std::string& /*key*/) override {
    return refuse();
  }

  std::nullopt_t refuse() {
    was_asked = true;
    return std::nullopt;
  }

  bool was_asked = false;
};

std::string render_for_marker(const Dag& dag, const Task& task, const Run& run, const std::string& source) {
  const templates::Context context{.dialect = dag.dialect,
                                   .removed_names = dag.removed_names,
                                   .dag_id = dag.dag_id,
                                   .task_id = task.task_id,
                                   .dag_time_zone = dag.timezone,
                                   .run_id = run.run_id,
                                   .run_type = std::string(name_of(run.run_type)),
                                   .logical_date = run.logical_date,
                                   .data_interval = run.interval(),
                                   .run_after = run.run_after,
                                   .conf = run.conf};
  NoLookups lookups;
  const std::optional<std::string> text = templates::render(source, context, lookups);
  if (text && !lookups.was_asked) return *text;
  throw Failure(
      Diagnostic{{task.file, task.line},
                 fmt::format("cannot tell what marker '{}' names in run {}: {} needs more than the run's dates",
                             task.task_id, run.run_id, source),
                 "leave the marker out of the selection, and clear the other DAG by itself"});
}

/// Adds the task that each chosen ExternalTaskMarker names and the tasks below it, and so on for markers among those.
void follow_markers(Workspace& workspace, const DagScope& scope, ChosenTasks& chosen) {
  struct Visit {
    RunKey run;
    std::string task_id;
    /// How many more markers may be followed; the first one's `recursion_depth` sets it.
    std::optional<int> depth_left;
  };
  Store& store = workspace.store();
  std::deque<Visit> steps;
  for (const auto& [run, instances] : chosen) {
    const DagPtr dag = store.dag(run.dag_id);
    for (const auto& [id, indexes] : instances.by_task()) {
      if (dag->require(id).marker) steps.push_back({run, id});
    }
  }
  for (; !steps.empty(); steps.pop_front()) {
    const Visit& step = steps.front();
    const DagPtr dag = store.dag(step.run.dag_id);
    const Task& task = dag->require(step.task_id);
    const std::optional<Run> run = store.run(step.run);
    if (!task.marker || !run) continue;
    const int depth_left = step.depth_left.value_or(task.marker->recursion_depth);
    if (depth_left == 0) {
      throw Failure(fmt::format("marker '{}' of '{}' is deeper than the first marker's recursion_depth allows",
                                task.task_id, dag->dag_id),
                    "raise recursion_depth");
    }
    const auto render = [&](const std::string& source) { return render_for_marker(*dag, task, *run, source); };
    const std::string other_id = render(task.marker->dag_id);
    if (!scope.contains(other_id)) throw Failure(fmt::format("there is no DAG '{}'", other_id));
    const DagPtr other = workspace.known_dag(other_id);
    const std::optional<Run> target =
        workspace.run_of_date(other->dag_id, parse_instant(render(task.marker->logical_date)).value());
    if (!target) continue;
    InstanceSet named;
    named.add(other->require(render(task.marker->task_id)).task_id);
    const InstanceSet below = instances_to_clear(*other, named, {.downstream = true});
    for (const auto& [id, indexes] : below.by_task()) {
      if (chosen[target->key()].add(id)) steps.push_back({target->key(), id, depth_left - 1});
    }
  }
}

/// Adds the operator of each SubDAG that has a chosen task, and the tasks below it, or they would not run again.
void add_parents(Store& store, const RunKey& key, ChosenTasks& chosen) {
  const DagPtr dag = store.dag(key.dag_id);
  const DagPtr parent = dag->parent_dag_id ? store.dag(*dag->parent_dag_id) : nullptr;
  const std::optional<Instant> date = parent ? store.run(key).value_or(Run{}).logical_date : std::nullopt;
  const std::optional<Run> run = date ? store.run_at(parent->dag_id, *date) : std::nullopt;
  if (!run) return;
  for (const auto& [task_id, subdag] : parent->subdags) {
    if (subdag == dag->dag_id)
      chosen[run->key()].add_all(instances_to_clear(*parent, InstanceSet(Names{task_id}), {.downstream = true}));
  }
  add_parents(store, run->key(), chosen);
}

/// Adds all the tasks of each chosen SubDagOperator's SubDAG, unless some of them are chosen already.
void add_subdags(Store& store, const RunKey& key, ChosenTasks& chosen) {
  const DagPtr dag = store.dag(key.dag_id);
  for (const auto& [task_id, subdag] : dag->subdags) {
    const std::optional<Instant> date = store.run(key).value_or(Run{}).logical_date;
    const std::optional<Run> run = date ? store.run_at(subdag, *date) : std::nullopt;
    if (!run || !chosen.at(key).by_task().contains(task_id) || chosen.contains(run->key())) continue;
    chosen[run->key()] = InstanceSet(store.dag(subdag)->task_ids());
    add_subdags(store, run->key(), chosen);
  }
}

/// Airflow marks the past and the future by the schedule's dates.
bool is_off_schedule(const Run& run, const Dag& dag) {
  if (!is_on_demand(run.run_type) || !dag.timetable->is_periodic()) return false;
  return dag.timetable->is_opaque() || runs_between(*dag.timetable, run.position(), run.position(), 1).empty();
}

}  // namespace

std::vector<Run> chosen_runs(Store& store, const DagScope& scope, const std::string& dag_id, RunChoice choice) {
  const bool is_one_run = choice.run && !choice.past && !choice.future;
  if (is_one_run && !choice.from && !choice.to) return {*choice.run};
  if (choice.run && !is_one_run) {
    choice.from = choice.to = choice.run->logical_date;
    if (!choice.from)
      throw Refused("refused", {.cause = "include_past and include_future need a run that has a logical date"});
  }
  std::vector<Run> runs = runs_in_range(store, scope, dag_id, choice.past ? std::nullopt : choice.from,
                                        choice.future ? std::nullopt : choice.to);
  std::set<std::optional<Instant>> real_dates;
  for (const Run& run : runs) {
    if (!run.is_test && run.logical_date) real_dates.insert(run.logical_date);
  }
  std::erase_if(runs, [&](const Run& run) {
    if (choice.run && run.run_id == choice.run->run_id) return false;
    return is_one_run || (run.is_test && (!choice.takes_tests || real_dates.contains(run.logical_date)));
  });
  return runs;
}

ChosenTasks tasks_to_clear(Workspace& workspace, const DagScope& scope, const std::vector<NamedTasks>& named,
                           Reach reach, Companions companions) {
  const bool follows_markers = companions == Companions::Always || reach.downstream;
  ChosenTasks chosen;
  for (const auto& [dag, instances, runs] : named) {
    const InstanceSet all = follows_markers || reach.upstream ? instances_to_clear(*dag, instances, reach) : instances;
    for (const Run& run : runs) chosen[run.key()] = all;
  }
  if (follows_markers) follow_markers(workspace, scope, chosen);
  // Each adds to `chosen`, so the loops go over copies.
  if (reach.parent_dags) {
    for (const auto& [run, instances] : ChosenTasks(chosen)) add_parents(workspace.store(), run, chosen);
  }
  if (reach.subdags) {
    for (const auto& [run, instances] : ChosenTasks(chosen)) add_subdags(workspace.store(), run, chosen);
  }
  return chosen;
}

ClearTasks clear_command(const ChosenTasks& chosen, const std::vector<TaskState>& states) {
  ClearTasks command;
  for (const auto& [run, instances] : chosen) {
    for (Selection& part : instances.in_run(run, states)) command.selections.push_back(std::move(part));
  }
  return command;
}

MarkTasks mark_command(Store& store, const DagScope& scope, const Dag& dag, const MarkRequest& request) {
  const InstanceSet chosen =
      instances_to_mark(dag, InstanceSet(Names{request.task_id}, request.indexes), request.reach);
  MarkTasks command;
  for (const Run& run : chosen_runs(store, scope, dag.dag_id, request.runs)) {
    const auto is_skipped = [&](const std::string& id) { return request.skips_absent && !store.task(run.key(), id); };
    const bool is_named = run.run_id == request.runs.run.value().run_id;
    if (is_skipped(request.task_id) || (!is_named && is_off_schedule(run, dag))) continue;
    for (Selection& part : chosen.in_run(run.key())) {
      std::erase_if(part.task_ids, is_skipped);
      if (!part.task_ids.empty()) command.marks.push_back({std::move(part), request.state});
    }
  }
  return command;
}

std::vector<TaskInstance> touched_by(Store& store, const Command& command) {
  const Decision decision = decide(command, store, clock_now());
  if (decision.answer.refusal) throw Refused("refused", {.cause = decision.answer.refusal->cause});
  std::vector<TaskInstance> touched;
  for (const TaskInstance& task : decision.changes.tasks) {
    if (auto stored = store.instance({task.dag_id, task.run_id}, task.task_id, task.map_index))
      touched.push_back(std::move(*stored));
  }
  return touched;
}

std::vector<TaskInstance> newly_marked(Store& store, const MarkTasks& command) {
  std::vector<TaskInstance> touched = touched_by(store, command);
  std::erase_if(touched, [&](const TaskInstance& task) {
    return std::ranges::none_of(command.marks, [&](const Mark& mark) {
      const Selection& chosen = mark.selection;
      return task.state != mark.state && task.run_id == chosen.run.run_id && chosen.has_index(task.map_index) &&
             std::ranges::count(chosen.task_ids, task.task_id) > 0;
    });
  });
  return touched;
}

}  // namespace etesian
