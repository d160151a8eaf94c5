#include "scheduler/selection.hpp"

#include <deque>

#include "template/render.hpp"

namespace etesian {
namespace {

void add_setup_with_teardowns(const Dag& dag, int setup, std::set<int>& chosen) {
  chosen.insert(setup);
  for (const int below : dag.tasks[setup].downstream) {
    if (dag.tasks[below].is_teardown) chosen.insert(below);
  }
}

/// A setup serves the tasks between it and its teardowns, or all below it if it has none.
void add_setups_serving(const Dag& dag, int work, std::set<int>& chosen) {
  if (dag.tasks[work].is_setup || dag.tasks[work].is_teardown) return;
  const std::vector<int> after = dag.reach({work}, &Task::downstream);
  const auto is_teardown = [&](int task) { return dag.tasks[task].is_teardown; };
  const auto ends_after = [&](int task) { return is_teardown(task) && std::ranges::count(after, task) > 0; };
  for (const int above : dag.reach({work}, &Task::upstream)) {
    const Task& task = dag.tasks[above];
    if (task.is_setup &&
        (std::ranges::none_of(task.downstream, is_teardown) || std::ranges::any_of(task.downstream, ends_after))) {
      add_setup_with_teardowns(dag, above, chosen);
    }
  }
}

std::vector<int> positions_of(const Dag& dag, const Names& task_ids) {
  std::vector<int> positions;
  for (const std::string& id : task_ids) positions.push_back(dag.positions.at(dag.require(id).task_id));
  return positions;
}

Names sorted_ids(const Dag& dag, const std::set<int>& positions) {
  Names ids;
  for (const int position : positions) ids.push_back(dag.tasks[position].task_id);
  std::ranges::sort(ids);
  return ids;
}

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

}  // namespace

Names with_relatives(const Dag& dag, const Names& task_ids, Reach reach) {
  const std::vector<int> starts = positions_of(dag, task_ids);
  std::set<int> chosen(starts.begin(), starts.end());
  if (reach.upstream) std::ranges::copy(dag.reach(starts, &Task::upstream), std::inserter(chosen, chosen.end()));
  if (reach.downstream) std::ranges::copy(dag.reach(starts, &Task::downstream), std::inserter(chosen, chosen.end()));
  return sorted_ids(dag, chosen);
}

Names tasks_to_clear(const Dag& dag, const Names& task_ids, Reach reach) {
  if (std::ranges::none_of(dag.tasks, &Task::is_setup)) return with_relatives(dag, task_ids, reach);
  std::set<int> chosen;
  for (const int task : positions_of(dag, with_relatives(dag, task_ids, reach))) {
    chosen.insert(task);
    if (dag.tasks[task].is_setup) add_setup_with_teardowns(dag, task, chosen);
    add_setups_serving(dag, task, chosen);
  }
  return sorted_ids(dag, chosen);
}

void follow_markers(Workspace& workspace, ChosenTasks& chosen) {
  struct Visit {
    RunKey run;
    std::string task_id;
    /// How many more markers may be followed; the first one's `recursion_depth` sets it.
    std::optional<int> depth_left;
  };
  Store& store = workspace.store();
  std::deque<Visit> steps;
  for (const auto& [run, task_ids] : chosen) {
    const DagPtr dag = store.dag(run.dag_id);
    for (const std::string& id : task_ids) {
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
    const DagPtr other = workspace.known_dag(render(task.marker->dag_id));
    const std::optional<Run> target =
        workspace.run_of_date(other->dag_id, parse_instant(render(task.marker->logical_date)).value());
    if (!target) continue;
    for (const std::string& id : tasks_to_clear(*other, {render(task.marker->task_id)}, {.downstream = true})) {
      if (chosen[target->key()].insert(id).second) steps.push_back({target->key(), id, depth_left - 1});
    }
  }
}

}  // namespace etesian
