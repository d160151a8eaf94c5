#include <unistd.h>

#include <csignal>

#include "base/text.hpp"
#include "cli/common.hpp"
#include "cli/output.hpp"
#include "cli/selection.hpp"
#include "cli/test_progress.hpp"
#include "config/user_json.hpp"
#include "core/run_records.hpp"
#include "jobs/log_store.hpp"
#include "ops/command_queue.hpp"
#include "ops/secrets.hpp"
#include "ops/wiring.hpp"
#include "scheduler/listeners.hpp"
#include "scheduler/scheduler.hpp"
#include "scheduler/task_test.hpp"

namespace etesian::cli {
namespace {

/// Ctrl-C and its like. The first asks tasks to stop, and a second kills them.
class Interruption {
 public:
  Interruption(EventLoop& loop, Runners& runners, const std::function<void()>& on_first) : runners_(runners) {
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
      // Under nohup it is ignored, and stays so.
      if (signal == SIGHUP && std::signal(SIGHUP, SIG_IGN) == SIG_IGN) continue;
      signals_.push_back(loop.on_signal(signal, [this, signal, on_first] {
        status_ = 128 + signal;
        std::exchange(happened, true) ? runners_.destroy_own() : on_first();
      }));
    }
  }

  /// The subcommand's exit status. After an interruption, nothing is left running.
  int finish(bool succeeded) {
    if (!happened) return succeeded ? 0 : 1;
    runners_.destroy_own();
    return status_;
  }

  bool happened = false;

 private:
  Runners& runners_;
  int status_ = 0;
  std::vector<Subscription> signals_;
};

DagPtr import_for_test(Workspace& workspace, const Invocation& in, const std::optional<std::string>& file = {}) {
  DagPtr dag = workspace.import_dag(in.text("dag_id"), file ? file : in.find("--subdir"));
  for (const Diagnostic& warning : workspace.wiring().source->file_of(*dag).warnings)
    tell(trim(to_string(warning, "warning")));
  if (dag->dialect_is_assumed) {
    tell(fmt::format("note: assuming dialect {} (Airflow {}'s rules), since nothing proves which '{}' is written for",
                     dag->dialect, dag->dialect, dag->dag_id));
  }
  return dag;
}

/// A task that triggers or waits for another DAG, or names an asset that another defines, needs that one loaded too.
void load_related_dags(Workspace& workspace, const Dag& dag) {
  const auto is_reference = [](const AssetRef& ref) { return !ref.is_definition() && !ref.alias; };
  const auto looks_elsewhere = [&](const Task& task) {
    return task.operator_name.find("Trigger") != std::string::npos ||
           task.operator_name.find("External") != std::string::npos || std::ranges::any_of(task.inlets, is_reference) ||
           std::ranges::any_of(task.outlets, is_reference);
  };
  if (std::ranges::any_of(dag.tasks, looks_elsewhere)) workspace.load_dags();
}

/// Runs that a test triggers are real ones, for the service to run.
auto submit_to_service(Workspace& workspace) {
  return [&workspace](const Command& command, const std::function<void(const Answer&)>& then) {
    Answer answer = post_command(command, workspace.store(), workspace.settings());
    // The task would wait for a load that no one is there to do.
    if (answer.code == "dag_loading" && !workspace.service_is_up()) answer.code = "refused";
    if (!answer.refusal && std::holds_alternative<TriggerRun>(command)) warn_if_service_is_down(workspace);
    then(answer);
  };
}

Run new_test_run(Workspace& workspace, const Dag& dag, std::optional<Instant> logical_date, std::string conf,
                 std::optional<Instant> run_after = {}) {
  const Instant now = clock_now();
  if (!logical_date && dialect_has(dag.dialect, "manual_runs_get_a_logical_date")) logical_date = now;
  Run run = manual_run(dag, logical_date, run_after.value_or(now), now,
                       infer_for_test(workspace.helpers(), dag, logical_date));
  run.state = RunState::Running;
  run.start_date = now;
  run.conf = std::move(conf);
  run.is_test = true;
  return run;
}

/// Stores the run in place of an earlier test of the same date. A real run is never touched.
void store_test_run(Workspace& workspace, const Dag& dag, Run& run) {
  Store& store = workspace.store();
  std::map<RunKey, std::vector<TaskInstance>> replaced;
  Transaction transaction(store);
  RunQuery query{.dag_id = dag.dag_id};
  if (run.logical_date) query.logical_dates = std::vector{*run.logical_date};
  for (const Run& earlier : store.find_runs(query)) {
    if (!earlier.is_test || earlier.logical_date != run.logical_date) continue;
    replaced[earlier.key()] = store.tasks(earlier.key());
    store.delete_run(earlier.key());
  }
  while (store.run(run.key())) run.run_id += "_test";
  Changes changes;
  add_run(run, dag, changes);
  if (const size_t left_out = dag.tasks.size() - changes.tasks.size(); left_out > 0) {
    tell(fmt::format("warning: {} is outside the start and end dates of {}, which will not run", to_iso(run.position()),
                     counted(static_cast<long long>(left_out), "task")));
  }
  store.apply(changes);
  transaction.commit();
  for (const auto& [key, tasks] : replaced) LogStore(workspace.settings()).remove_run(key, tasks);
}

/// By this a debugger in a task finds our input and output: see python/etesian/worker/debugger.py.
Environment with_our_terminal(const Invocation& in) {
  Environment environment = in.settings().environment();
  environment["ETESIAN_TEST_COMMAND"] = std::to_string(getpid());
  return environment;
}

int test_dag(const Invocation& in) {
  if (const auto executor = in.has("--use-executor") ? remote_executor(in.settings()) : std::nullopt)
    throw UsageError(
        fmt::format("--use-executor is not supported with {}: a test's tasks run on this machine", *executor));
  std::optional<Instant> logical_date = in.instant("logical_date");
  if (logical_date && in.has("--no-logical-date"))
    throw UsageError("give a logical date or --no-logical-date, not both");
  if (!logical_date && !in.has("--no-logical-date")) logical_date = clock_now();
  const std::optional<Instant> run_after = in.instant("--run-after");
  const std::string conf = in.json_object("--conf").value_or("{}");
  Workspace workspace{Settings(with_our_terminal(in))};
  const DagPtr dag = import_for_test(workspace, in, in.find("--dagfile-path"));
  load_related_dags(workspace, *dag);
  const std::optional<std::string> pattern = in.find("--mark-success-pattern");
  const Names marked = pattern ? matching("task", "^(?:" + *pattern + ")$", dag->task_ids()) : Names{};
  workspace.check_conf(*dag, conf);
  keep_secrets_of_conf(workspace.store(), workspace.settings(), conf);
  Run run = new_test_run(workspace, *dag, logical_date, conf, run_after);
  run.triggering_user_name = "dag_test";
  store_test_run(workspace, *dag, run);

  Wiring& wiring = workspace.wiring();
  TestProgress progress(workspace.settings(), run, workspace.store().tasks(run.key()));
  const Names listeners = hooks_for_test(wiring.helpers, workspace.settings());
  Scheduler* own_scheduler = nullptr;
  const auto submit = [&](const Command& command, const std::function<void(const Answer&)>& then) {
    const bool is_about_test = std::ranges::count(runs_named_by(command, workspace.store()), run.key()) > 0;
    is_about_test ? own_scheduler->submit(command, then) : submit_to_service(workspace)(command, then);
  };
  Executor executor = wiring.make_executor(
      {.submit = submit, .on_output = std::bind_front(&TestProgress::show_output, &progress), .listeners = listeners});
  Scheduler scheduler(
      wiring.loop, workspace.settings(), workspace.store(), wiring.helpers, wiring.backends, executor,
      {.test_run = run,
       .observers = {[&](const Step& step) { progress.show_step(step); }},
       .on_trouble = [&](const auto& trouble) { progress.show_line(trouble ? trim(to_string(*trouble)) : "Going on"); },
       .marked_success = marked,
       .listeners = listeners});
  own_scheduler = &scheduler;
  Interruption interruption(wiring.loop, wiring.runners, [&] { scheduler.abandon_test_run(); });
  const Subscription redraws = wiring.loop.every(std::chrono::milliseconds(100), [&] { progress.refresh(); });
  wiring.loop.run_until([&] { return scheduler.is_idle(); });

  run = workspace.store().run(run.key()).value();
  progress.show_summary(run);
  return interruption.finish(run.state == RunState::Success);
}

/// The task as it would start in the run that was named, or else in one that exists only in memory.
Launch launch_for(Workspace& workspace, const Invocation& in) {
  const DagPtr dag = import_for_test(workspace, in);
  const Task& task = dag->require(in.text("task_id"));
  const int map_index = static_cast<int>(in.integer("--map-index", -1).value_or(-1));
  if (task.length && map_index < 0)
    throw Failure(fmt::format("task '{}' is mapped", task.task_id), "give a --map-index");
  if (!task.length && map_index >= 0) throw Failure(fmt::format("task '{}' is not mapped", task.task_id));
  const std::optional<std::string> named = in.find("run");
  std::optional<Run> run = named ? workspace.find_run(dag->dag_id, *named) : std::nullopt;
  if (!run) {
    // What isn't a date was meant as an id.
    if (named && std::isdigit(static_cast<unsigned char>((*named)[0])) == 0) workspace.require_run(dag->dag_id, *named);
    run = new_test_run(workspace, *dag, in.instant("run"), "{}");
    run->triggering_user_name = account_name();
    run->run_after = run->data_interval_end.value_or(run->run_after);
    run->run_id = fmt::format("__airflow_temporary_run_{}__", to_iso(run->created_at));
  }
  TaskInstance instance = new_instance(*run, *dag, task);
  instance.map_index = map_index;
  instance.state = TaskState::Running;
  instance.try_number =
      std::max(1, workspace.store().instance(run->key(), task.task_id, map_index).value_or(instance).try_number);
  instance.start_date = clock_now();
  return {random_id(), dag, *run, instance};
}

Settings with_test_variables(const Invocation& in) {
  Environment environment = with_our_terminal(in);
  environment["AIRFLOW_TEST_MODE"] = "True";
  if (in.has("--post-mortem")) environment["ETESIAN_POST_MORTEM"] = "1";
  const Json given = parse_user_json(in.json_object("--env-vars").value_or("{}")).value();
  for (const auto& [name, value] : given.items()) {
    if (!value.is_string())
      throw UsageError(fmt::format("--env-vars gives '{}' a value that is not a string", name), "put it in quotes");
    environment[name] = value;
  }
  return Settings(std::move(environment));
}

int test_task(const Invocation& in) {
  const TaskTest task_test{in.json_object("--task-params"), in.has("--dry-run")};
  Workspace workspace(with_test_variables(in));
  const Launch launch = launch_for(workspace, in);
  load_related_dags(workspace, *launch.dag);
  const auto print = [](const std::string&, const std::string& lines) {
    std::ignore = write_all(STDOUT_FILENO, lines);
  };
  Wiring& wiring = workspace.wiring();
  Executor executor =
      wiring.make_executor({.submit = submit_to_service(workspace), .on_output = print, .task_test = task_test});
  Interruption interruption(wiring.loop, wiring.runners, [] {});
  const TaskInstance task =
      run_task_test(wiring.loop, workspace.store(), executor, launch, task_test.dry_run, interruption.happened);
  fmt::print("{} {}{}{}\n", task.task_id, name_of(task.state), task.error.empty() ? "" : ": ", task.error);
  return interruption.finish(task.state == TaskState::Success || task.state == TaskState::Skipped);
}

int render_task(const Invocation& in) {
  Workspace workspace(in.settings());
  const Launch launch = launch_for(workspace, in);
  Executor executor =
      workspace.wiring().make_executor({.submit = submit_to_service(workspace), .task_test = TaskTest{}});
  const auto result = workspace.helpers().wait_for<JobResult>([&](auto then) { executor.render(launch, then); });
  if (!result.fields) {
    const Task& task = launch.dag->require(launch.task->task_id);
    throw Failure(Diagnostic{{task.file, task.line},
                             fmt::format("task '{}' cannot be rendered: {}", task.task_id, result.error.value_or(""))});
  }
  for (const auto& [name, text] : *result.fields) {
    fmt::print("# {0:-<58}\n# property: {1}\n# {0:-<58}\n{2}\n", "", name, text);
  }
  return 0;
}

}  // namespace

void add_test_commands(Subcommands& commands) {
  const std::string see_graph = "use 'etesian dags show' for the graph";
  commands.push_back(
      {"dags test",
       "Run a DAG once, now, without the service",
       {dag_argument(), optional_argument("logical_date", "The run's logical date; now if left out"),
        flag("--no-logical-date", "In dialect 3, give the run no logical date"),
        option("--run-after", "The run's run_after; now if left out"),
        option("-c,--conf", "The run's conf, as a JSON object"),
        option("-f,--dagfile-path", "Look for the DAG in this file"),
        option("--mark-success-pattern", "Succeed without running them the tasks whose whole id matches"),
        flag("--use-executor", "Accepted as in Airflow if the executor is local, and otherwise refused"),
        subdir_option(), bundle_option(), refused("--show-dagrun", see_graph), refused("--save-dagrun", see_graph),
        refused("--imgcat-dagrun", see_graph)},
       test_dag});
  const Parameter map_index = option("--map-index", "Which instance of a mapped task");
  commands.push_back({"tasks test",
                      "Run one task, whatever its dependencies, and record nothing",
                      {dag_argument(), task_argument(), optional_argument("run", "A run's id, or a logical date"),
                       option("-t,--task-params", "Params for the task, as a JSON object"),
                       option("--env-vars", "Environment variables, as a JSON object"),
                       flag("-n,--dry-run", "Render the templates and stop"), map_index, subdir_option(),
                       bundle_option(), flag("-m,--post-mortem", "If a Python task raises, open pdb where it did")},
                      test_task});
  commands.push_back({"tasks render",
                      "Print a task's template fields as they would be rendered",
                      {dag_argument(), task_argument(), run_argument(), map_index, subdir_option(), bundle_option()},
                      render_task});
}

}  // namespace etesian::cli
