#include "base/text.hpp"
#include "cli/common.hpp"
#include "cli/output.hpp"
#include "config/user_json.hpp"
#include "core/run_records.hpp"
#include "store/reports.hpp"

namespace etesian::cli {
namespace {

int list_runs(const Invocation& in) {
  if (in.has("dag_id") == in.has("--dag-id")) throw UsageError("give the DAG's id, either alone or with --dag-id");
  Workspace workspace(in.settings());
  const DagPtr dag = workspace.known_dag(in.text(in.has("dag_id") ? "dag_id" : "--dag-id"));
  std::vector<Run> runs =
      runs_in_range(workspace.store(), dag->dag_id, in.instant("--start-date"), in.instant("--end-date"));
  std::ranges::reverse(runs);
  std::ranges::stable_sort(runs, std::greater(), &Run::run_after);

  std::map<std::string, Names> failures_by_run;
  for (const Call& call : find_calls(workspace.store(), {.dag_id = dag->dag_id, .state = CallState::Failed})) {
    failures_by_run[call.run_id].push_back(task_label(call).value_or("DAG") + " " + describe_failure(call));
  }
  std::vector<Json> rows;
  std::vector<Names> failures;
  for (const Run& run : runs) {
    if (in.has("--state") && in.text("--state") != name_of(run.state)) continue;
    if (in.has("--no-backfill") && run.run_type == RunType::Backfill) continue;
    failures.push_back(failures_by_run[run.run_id]);
    rows.push_back({{"dag_id", run.dag_id},
                    {"run_id", run.run_id},
                    {"state", run.state},
                    {"run_after", run.run_after},
                    {"logical_date", iso_or_empty(run.logical_date)},
                    {"start_date", iso_or_empty(run.start_date)},
                    {"end_date", iso_or_empty(run.end_date)}});
    if (dag->dialect == 2 && wants_data(in)) rows.back()["execution_date"] = iso_or_empty(run.logical_date);
  }
  add_failed_callbacks(rows, failures);
  print_rows(in, rows);
  return 0;
}

int print_run_state(const Invocation& in) {
  Workspace workspace(in.settings());
  const std::optional<Run> run = workspace.find_run(workspace.known_dag(in.text("dag_id"))->dag_id, in.text("run"));
  if (!run) {
    fmt::print("None\n");
    tell(fmt::format("note: there is no such run; see 'etesian dags list-runs {}'", in.text("dag_id")));
    return 0;
  }
  explain_run(workspace, *run);
  const Json conf = parse_user_json(run->conf).value();
  fmt::print("{}{}\n", name_of(run->state), conf.empty() ? "" : ", " + to_python_text(conf));
  return 0;
}

Run submit_trigger(Workspace& workspace, const Dag& dag, TriggerRun order, bool whole_seconds) {
  const Instant now = clock_now();
  const bool dated_now = !order.logical_date && dialect_has(dag.dialect, "manual_runs_get_a_logical_date");
  if (dated_now) order.logical_date = now;
  if (order.logical_date && whole_seconds)
    order.logical_date = std::chrono::floor<std::chrono::seconds>(*order.logical_date);
  // With one origin the two orders below can never make two runs.
  order.origin = "cli:" + random_id();
  try {
    return workspace.submit(order).get<Run>();
  } catch (const Failure&) {
    // Airflow is too slow to be triggered twice in a second, so scripts don't expect that to fail.
    if (!dated_now || !workspace.store().run_at(dag.dag_id, order.logical_date.value_or(now))) throw;
  }
  order.logical_date = now;
  return workspace.submit(order).get<Run>();
}

int trigger_run(const Invocation& in) {
  const TriggerRun order{.dag_id = in.text("dag_id"),
                         .run_id = in.find("--run-id"),
                         .logical_date = in.instant("--logical-date"),
                         .conf = in.json_object("--conf").value_or("{}")};
  Workspace workspace(in.settings());
  const DagPtr dag = workspace.require_dag(order.dag_id);
  workspace.check_conf(*dag, order.conf);
  const Run run = submit_trigger(workspace, *dag, order, !in.has("--no-replace-microseconds"));
  if (workspace.service_is_up()) explain_run(workspace, run);
  const Json row = {{"conf", parse_user_json(run.conf).value()},
                    {"dag_id", run.dag_id},
                    {"dag_run_id", run.run_id},
                    {"data_interval_start", spaced_or_null(run.data_interval_start)},
                    {"data_interval_end", spaced_or_null(run.data_interval_end)},
                    {"end_date", spaced_or_null(run.end_date)},
                    {"last_scheduling_decision", nullptr},
                    {"logical_date", spaced_or_null(run.logical_date)},
                    {"run_type", run.run_type},
                    {"start_date", spaced_or_null(run.start_date)},
                    {"state", run.state},
                    {"triggering_user_name", nullptr}};
  print_rows(in, {row});
  const auto is_in_run = [&](const Task& task) { return belongs_in(run, *dag, task); };
  if (!dag->tasks.empty() && std::ranges::none_of(dag->tasks, is_in_run))
    tell("note: no task will run, since the logical date is outside the start_date and end_date of each");
  warn_if_held(workspace, run.dag_id);
  return 0;
}

int resume_run(const Invocation& in) {
  Workspace workspace(in.settings());
  const Run run = workspace.require_run(workspace.known_dag(in.text("dag_id"))->dag_id, in.text("run"));
  explain_run(workspace, run);
  const auto task_ids = workspace.submit(ResumeRun{run.key()}).get<Names>();
  if (task_ids.empty()) {
    fmt::print("No task of {} needs to run again\n", run.run_id);
    return 0;
  }
  fmt::print("{} of {} will run again: {}\n", counted(std::ssize(task_ids), "task"), run.run_id,
             fmt::join(task_ids, ", "));
  warn_if_held(workspace, run.dag_id);
  return 0;
}

int mark_run(const Invocation& in) {
  Workspace workspace(in.settings());
  const Run run = workspace.require_run(workspace.known_dag(in.text("dag_id"))->dag_id, in.text("run"));
  explain_run(workspace, run);
  workspace.submit(MarkRun{run.key(), parse_name<RunState>(in.text("state")).value()});
  fmt::print("Marked {} as {}\n", run.run_id, in.text("state"));
  return 0;
}

}  // namespace

void add_run_commands(Commands& commands) {
  commands.push_back(
      {"dags list-runs",
       "List a DAG's runs, the latest first",
       {optional_argument("dag_id", "The DAG's id"), option("-d,--dag-id", "The same, as Airflow 2 takes it"),
        choice("--state", "Only runs in this state", {"queued", "running", "success", "failed"}),
        option("-s,--start-date", "The first logical date"), option("-e,--end-date", "The last logical date"),
        flag("--no-backfill", "Leave out the runs of backfills"), output_option()},
       list_runs});
  commands.push_back(
      {"dags state", "Print a run's state", {dag_argument(), run_argument(), no_subdir()}, print_run_state});
  commands.push_back(
      {"dags trigger",
       "Queue a run",
       {dag_argument(), option("-r,--run-id", "The run's id"), option("-c,--conf", "A JSON object for the run"),
        option("-l,-e,--logical-date,--exec-date", "The run's logical date"),
        flag("--no-replace-microseconds", "Keep the logical date's fraction of a second"), no_subdir(),
        output_option()},
       trigger_run});
  commands.push_back({"dags resume",
                      "Rerun what failed in a run and what that blocked, and nothing else",
                      {dag_argument(), run_argument()},
                      resume_run});
  commands.push_back(
      {"dags mark",
       "End a run as succeeded or failed",
       {dag_argument(), run_argument(), choice_argument("state", "The new state", {"success", "failed"})},
       mark_run});
}

}  // namespace etesian::cli
