#include "ops/selection.hpp"

#include <deque>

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

}  // namespace

void follow_markers(Workspace& workspace, ChosenTasks& chosen) {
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
    const DagPtr other = workspace.known_dag(render(task.marker->dag_id));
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

}  // namespace etesian
