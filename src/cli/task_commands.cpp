#include <thread>

#include "base/text.hpp"
#include "cli/common.hpp"
#include "cli/output.hpp"
#include "cli/selection.hpp"
#include "core/run_records.hpp"
#include "jobs/log_store.hpp"
#include "ops/selection.hpp"

namespace etesian::cli {
namespace {

Json state_or_null(TaskState state) { return state == TaskState::None ? Json() : Json(state); }

TaskInstance require_task(Workspace& workspace, const Invocation& in) {
  const DagPtr dag = workspace.known_dag(in.text("dag_id"));
  std::vector<Run> runs = in.has("run") ? std::vector{workspace.require_run(dag->dag_id, in.text("run"))}
                                        : workspace.store().find_runs({.dag_id = dag->dag_id, .limit = 1});
  if (runs.empty()) throw Failure(fmt::format("'{}' has no runs", dag->dag_id));
  const std::string task_id = in.text("task_id");
  const int map_index = static_cast<int>(in.integer("--map-index", -1).value_or(-1));
  if (const auto stored = workspace.store().instance(runs[0].key(), task_id, map_index)) return *stored;
  const std::vector<TaskInstance> others = workspace.store().instances(runs[0].key(), task_id);
  if (!others.empty() && others.back().map_index >= 0) {
    throw Failure(fmt::format("task '{}' has {}", task_id, counted(others.back().map_index + 1, "mapped instance")),
                  fmt::format("give a --map-index from 0 to {}", others.back().map_index));
  }
  if (!dag->require(task_id).length && map_index >= 0) throw Failure(fmt::format("task '{}' is not mapped", task_id));
  return {dag->dag_id, runs[0].run_id, task_id, map_index};
}

int list_tasks(const Invocation& in) {
  Workspace workspace(in.settings());
  const DagPtr dag = dag_to_read(workspace, in);
  Names ids = dag->task_ids();
  std::ranges::sort(ids);
  if (!in.has("--output")) {
    for (const std::string& id : ids) fmt::print("{}\n", id);
    return 0;
  }
  std::vector<Json> rows;
  for (const std::string& id : ids) {
    const Task& task = dag->require(id);
    Names upstream;
    for (const int above : task.upstream) upstream.push_back(dag->tasks[above].task_id);
    rows.push_back({{"task_id", id}, {"operator", task.operator_name}, {"upstream_task_ids", upstream}});
  }
  print_rows(in, rows);
  return 0;
}

int print_task_state(const Invocation& in) {
  Workspace workspace(in.settings());
  fmt::print("{}\n", python_str(state_or_null(require_task(workspace, in).state)));
  return 0;
}

int list_task_states(const Invocation& in) {
  Workspace workspace(in.settings());
  const DagPtr dag = workspace.known_dag(in.text("dag_id"));
  const Run run = workspace.require_run(dag->dag_id, in.text("run"));
  std::map<std::string, Names> failures_by_task;
  for (const Callback& callback : workspace.store().callbacks(run.key())) {
    if (callback.state != CallbackState::Failed) continue;
    if (const std::optional<std::string> label = task_label(callback)) {
      failures_by_task[*label].push_back(describe_failure(callback));
    } else {
      tell("warning: a callback of the run failed: " + describe_failure(callback));
    }
  }
  std::vector<Json> rows;
  std::vector<Names> failures;
  explain_run(workspace, run);
  const std::vector<TaskInstance> tasks = workspace.store().tasks(run.key());
  const bool has_mapped = std::ranges::any_of(tasks, [](const TaskInstance& task) { return task.map_index >= 0; });
  for (const TaskInstance& task : tasks) {
    failures.push_back(failures_by_task[label_of(task)]);
    rows.push_back({{"dag_id", run.dag_id},
                    {"logical_date", iso_or_empty(run.logical_date)},
                    {"task_id", task.task_id},
                    {"state", state_or_null(task.state)},
                    {"start_date", iso_or_empty(task.start_date)},
                    {"end_date", iso_or_empty(task.end_date)}});
    if (has_mapped) rows.back()["map_index"] = task.map_index >= 0 ? std::to_string(task.map_index) : "";
    if (dag->dialect == 2 && wants_data(in)) rows.back()["execution_date"] = iso_or_empty(run.logical_date);
  }
  add_failed_callbacks(rows, failures);
  print_rows(in, rows);
  return 0;
}

Reach typed_reach(const Invocation& in) { return {in.has("--upstream"), in.has("--downstream")}; }

MapIndexes typed_indexes(const Invocation& in) {
  const auto index = in.integer("--map-index", 0);
  return index ? MapIndexes{static_cast<int>(*index)} : MapIndexes{};
}

ChosenTasks choose_tasks(Workspace& workspace, const Invocation& in) {
  const Names dag_ids =
      in.has("--dag-regex") ? matching("DAG", in.text("dag_id"), active_dag_ids(workspace)) : Names{in.text("dag_id")};
  std::vector<DagPtr> dags;
  Names wanted;
  for (const std::string& id : dag_ids) {
    dags.push_back(workspace.require_dag(id));
    std::ranges::copy(dags.back()->task_ids(), std::back_inserter(wanted));
  }
  if (in.has("--task-regex")) wanted = matching("task", in.text("--task-regex"), wanted);

  std::vector<NamedTasks> named;
  for (const DagPtr& dag : dags) {
    Names own;
    std::ranges::copy_if(wanted, std::back_inserter(own), [&](const std::string& id) {
      const Task* task = dag->find(id);
      return task != nullptr && (task->length || !in.has("--map-index"));
    });
    const InstanceSet instances(own, typed_indexes(in));
    const RunChoice choice{.run = in.has("--run-id")
                                      ? std::optional(workspace.require_run(dag->dag_id, in.text("--run-id")))
                                      : std::nullopt,
                           .from = in.instant("--start-date"),
                           .to = in.instant("--end-date"),
                           .takes_tests = true};
    named.push_back({dag, instances, chosen_runs(workspace.store(), all_dags, dag->dag_id, choice)});
  }
  Reach reach = typed_reach(in);
  reach.subdags = !in.has("--exclude-subdags");
  reach.parent_dags = !in.has("--exclude-parentdag");
  return tasks_to_clear(workspace, all_dags, named, reach, Companions::Always);
}

std::vector<TaskState> only_states(const Invocation& in) {
  std::vector<TaskState> states;
  if (in.has("--only-failed")) states = {TaskState::Failed, TaskState::UpstreamFailed};
  if (in.has("--only-running")) states.push_back(TaskState::Running);
  return states;
}

int clear_tasks(const Invocation& in) {
  Workspace workspace(in.settings());
  ChosenTasks shown;
  std::set<std::string> dag_ids;
  std::string listing;
  long long count = 0;
  const std::vector<TaskState> states = only_states(in);
  for (const auto& [run, instances] : choose_tasks(workspace, in)) {
    InstanceSet found;
    Names labels;
    for (const TaskInstance& task : workspace.store().tasks(run)) {
      const bool passes = states.empty() || std::ranges::count(states, task.state) > 0;
      if (!passes || !instances.contains(task)) continue;
      const MapIndexes& indexes = instances.by_task().at(task.task_id);
      if (found.add(task.task_id, indexes) || !indexes.empty()) {
        labels.push_back(indexes.empty() ? task.task_id : label_of(task));
      }
      ++count;
    }
    if (labels.empty()) continue;
    if (!workspace.service_is_up()) explain_run(workspace, workspace.store().run(run).value());
    listing += fmt::format("{} {}: {}\n", run.dag_id, run.run_id, fmt::join(labels, ", "));
    dag_ids.insert(run.dag_id);
    shown[run] = found;
  }
  if (count == 0) {
    fmt::print("Nothing to clear\n");
    return 0;
  }
  if (!confirm(in, fmt::format("{}Clear {}, to run again?", listing, counted(count, "task")))) return 0;
  fmt::print("Cleared {}\n", counted(workspace.submit(clear_command(shown, states)).get<long long>(), "task"));
  for (const std::string& id : dag_ids) warn_if_paused(workspace, id);
  warn_if_service_is_down(workspace);
  return 0;
}

int mark_tasks(const Invocation& in) {
  Workspace workspace(in.settings());
  const DagPtr dag = workspace.known_dag(in.text("dag_id"));
  MarkRequest request{.task_id = dag->require(in.text("task_id")).task_id,
                      .indexes = typed_indexes(in),
                      .state = parse_name<TaskState>(in.text("state")).value(),
                      .reach = typed_reach(in)};
  request.runs.run = workspace.require_run(dag->dag_id, in.text("run"));
  if (in.has("--map-index")) require_task(workspace, in);
  explain_run(workspace, *request.runs.run);
  const MarkTasks command = mark_command(workspace.store(), all_dags, *dag, request);
  Names labels;
  for (const auto& [part, state] : command.marks) {
    for (const std::string& task_id : part.task_ids) {
      labels.push_back(
          label_of({.task_id = task_id, .map_index = part.map_indexes.empty() ? -1 : part.map_indexes[0]}));
    }
  }
  workspace.submit(command);
  std::ranges::sort(labels);
  fmt::print("Marked {} as {}\n", fmt::join(labels, ", "), in.text("state"));
  return 0;
}

/// Prints a try's log as it grows. Returns the task as it is once that try is over, or can no longer come.
TaskInstance follow_try(Workspace& workspace, const TaskInstance& followed, int number) {
  const RunKey key{followed.dag_id, followed.run_id};
  const auto log = LogStore(workspace.settings()).open(followed, number);
  for (long long offset = 0;;) {
    // The state is read first, so that nothing written before the end is missed.
    const std::optional<Run> run = workspace.store().run(key);
    TaskInstance task = workspace.store().instance(key, followed.task_id, followed.map_index).value_or(followed);
    print_log(*log, offset);
    const bool is_over = !run || is_finished(run->state) || is_finished(task.state);
    if (task.try_number > number || (is_over && !task.attempt_id)) return task;
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
}

int print_task_log(const Invocation& in) {
  Workspace workspace(in.settings());
  TaskInstance task = require_task(workspace, in);
  int number = static_cast<int>(in.integer("--try-number", 1).value_or(std::max(1, task.try_number)));
  if (in.has("--follow")) {
    if (!is_finished(task.state) && !task.attempt_id) warn_if_held(workspace, task.dag_id);
    while ((task = follow_try(workspace, task, number)).try_number > number && !in.has("--try-number")) {
      tell(fmt::format("--- try {} ---", ++number));
    }
  }
  const auto log = LogStore(in.settings()).open(task, number);
  if (long long offset = 0; in.has("--follow") ? log->read(0, 0).has_value() : print_log(*log, offset)) return 0;
  if (number <= task.try_number) throw Failure(fmt::format("the log {} is not there", log->location()));
  throw Failure(fmt::format("task '{}' of {} has not made try {}; its state is {}", task.task_id, task.run_id, number,
                            name_of(task.state)),
                is_finished(task.state) ? "" : "pass --follow to wait for it");
}

}  // namespace

void add_task_commands(Subcommands& commands) {
  const Parameter map_index = option("--map-index", "Which instance of a mapped task", "-1");
  const Parameter upstream = flag("-u,--upstream", "The tasks above too");
  const Parameter downstream = flag("-d,--downstream", "The tasks below too");
  const Parameter only_index = option("--map-index", "Only the instance of a mapped task that has this index");
  Parameter optional_output = output_option();
  optional_output.fallback.reset();
  commands.push_back({"tasks list",
                      "List a DAG's task ids; with --output, their operators and upstream tasks too",
                      {dag_argument(), subdir_option(), bundle_option(), optional_output,
                       refused("-t,--tree", "use '--output table', or 'etesian dags show'")},
                      list_tasks});
  commands.push_back({"tasks state",
                      "Print a task's state in a run",
                      {dag_argument(), task_argument(), run_argument(), map_index, bundle_option(), no_subdir()},
                      print_task_state});
  commands.push_back({"tasks states-for-dag-run",
                      "List the state of each task in a run",
                      {dag_argument(), run_argument(), output_option()},
                      list_task_states});
  commands.push_back(
      {"tasks clear",
       "Have tasks run again, stopping those that are running",
       {dag_argument(), option("-t,--task-regex", "Only tasks whose id has a match"), only_index, upstream, downstream,
        option("-s,--start-date", "The first logical date"), option("-e,--end-date", "The last logical date"),
        option("--run-id", "Only this run"), flag("-f,--only-failed", "Only failed and upstream_failed tasks"),
        flag("-r,--only-running", "Only running tasks"), flag("-R,--dag-regex", "Every DAG whose id has a match"),
        yes_flag(), bundle_option(), no_subdir(), flag("-x,--exclude-subdags", "Leave the tasks of SubDAGs"),
        flag("-X,--exclude-parentdag", "Leave the DAG that runs this SubDAG")},
       clear_tasks});
  commands.push_back(
      {"tasks mark",
       "Set a task's state, stopping it if it is running",
       {dag_argument(), task_argument(), run_argument(),
        choice_argument("state", "The new state", {"success", "failed", "skipped"}), only_index, upstream, downstream},
       mark_tasks});
  commands.push_back({"tasks logs",
                      "Print a task's log",
                      {dag_argument(), task_argument(),
                       optional_argument("run", "The run's id, or its logical date; the latest run if left out"),
                       option("--try-number", "Which try; the latest if left out"),
                       flag("-f,--follow", "Go on printing, through any retries, until the task ends"), map_index},
                      print_task_log});
}

}  // namespace etesian::cli
