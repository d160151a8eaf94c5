#include "base/text.hpp"
#include "cli/common.hpp"
#include "cli/output.hpp"
#include "config/user_json.hpp"
#include "core/run_records.hpp"
#include "ops/runs.hpp"
#include "store/callbacks.hpp"
#include "worker/worker_link.hpp"

namespace etesian::cli {
namespace {

int list_runs(const Invocation& in) {
  if (in.has("dag_id") == in.has("--dag-id")) throw UsageError("give the DAG's id, either alone or with --dag-id");
  Workspace workspace(in.settings());
  const DagPtr dag = workspace.known_dag(in.text(in.has("dag_id") ? "dag_id" : "--dag-id"));
  std::vector<Run> runs =
      runs_in_range(workspace.store(), all_dags, dag->dag_id, in.instant("--start-date"), in.instant("--end-date"));
  std::ranges::reverse(runs);
  std::ranges::stable_sort(runs, std::greater(), &Run::run_after);

  std::map<std::string, Names> failures_by_run;
  for (const Callback& callback :
       latest_callbacks(workspace.store(), all_dags, {.dag_id = dag->dag_id, .state = CallbackState::Failed})) {
    failures_by_run[callback.run_id].push_back(task_label(callback).value_or("DAG") + " " + describe_failure(callback));
  }
  const bool has_keys = std::ranges::any_of(runs, [](const Run& run) { return run.partition_key.has_value(); });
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
    if (has_keys) rows.back().update({{"partition_key", run.partition_key}, {"partition_date", run.partition_date}});
    if (dag->dialect == 2 && wants_data(in)) rows.back()["execution_date"] = iso_or_empty(run.logical_date);
  }
  add_failed_callbacks(rows, failures);
  print_rows(in, rows);
  return 0;
}

std::optional<Run> ask_for_run(WorkerLink& worker, const RunQuery& query) {
  const Json runs = worker.ask(request::RunFind{query});
  return runs.empty() ? std::nullopt : std::optional(runs.front().get<Run>());
}

Json ask_for_dag(WorkerLink& worker, const std::string& dag_id) {
  Json dag = worker.ask(request::DagGet{dag_id});
  if (dag.is_null()) fail_unknown("DAG", dag_id, {});
  return dag;
}

std::optional<Run> find_named_run(const Invocation& in) {
  const std::string dag_id = in.text("dag_id"), name = in.text("run");
  if (WorkerLink* worker = in.worker()) {
    ask_for_dag(*worker, dag_id);
    if (std::optional<Run> run = ask_for_run(*worker, {.dag_id = dag_id, .run_ids = Names{name}})) return run;
    const Result<Instant> date = parse_instant(name, in.settings().default_time_zone());
    return date ? ask_for_run(*worker, {.dag_id = dag_id, .logical_dates = std::vector{*date}}) : std::nullopt;
  }
  Workspace workspace(in.settings());
  std::optional<Run> run = workspace.find_run(workspace.known_dag(dag_id)->dag_id, name);
  if (run) explain_run(workspace, *run);
  return run;
}

int print_run_state(const Invocation& in) {
  const std::optional<Run> run = find_named_run(in);
  if (!run) {
    fmt::print("None\n");
    tell(fmt::format("note: there is no such run; see 'etesian dags list-runs {}'", in.text("dag_id")));
    return 0;
  }
  const Json conf = parse_user_json(run->conf).value();
  fmt::print("{}{}\n", name_of(run->state), conf.empty() ? "" : ", " + to_python_text(conf));
  return 0;
}

void print_triggered(const Invocation& in, const Run& run) {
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
                    {"triggering_user_name", run.triggering_user_name}};
  print_rows(in, {row});
}

int trigger_through_worker(const Invocation& in, WorkerLink& worker, const TriggerRun& command, Dating dating) {
  const Json dag = ask_for_dag(worker, command.dag_id);
  const auto submit = [&](const Command& given) {
    auto dated = std::get<TriggerRun>(given);
    // Without this the run would be due at its logical date, as one from TriggerDagRunOperator is.
    dated.run_after = clock_now();
    return worker.ask(request::RunTrigger{std::move(dated)});
  };
  const auto has_run_at = [&](Instant date) {
    return ask_for_run(worker, {.dag_id = command.dag_id, .logical_dates = std::vector{date}}).has_value();
  };
  print_triggered(in, submit_trigger(submit, command, dag.at("dialect").get<int>(), dating, has_run_at));
  if (member_or(dag, "is_paused", false)) tell(fmt::format("note: '{}' is paused", command.dag_id));
  return 0;
}

int trigger(const Invocation& in) {
  const TriggerRun command{.dag_id = in.text("dag_id"),
                           .run_id = in.find("--run-id"),
                           .logical_date = in.instant("--logical-date"),
                           .conf = in.json_object("--conf").value_or("{}"),
                           .partition_key = in.find("--partition-key")};
  const Dating dating = in.has("--no-replace-microseconds") ? Dating::Exact : Dating::WholeSeconds;
  if (WorkerLink* worker = in.worker()) return trigger_through_worker(in, *worker, command, dating);
  Workspace workspace(in.settings());
  const DagPtr dag = workspace.require_dag(command.dag_id);
  const Run run = trigger_run(workspace, submitter(workspace), *dag, command,
                              {.dating = dating, .keeps_secrets = true, .user = account_name()});
  if (workspace.service_is_up()) explain_run(workspace, run);
  print_triggered(in, run);
  const auto is_in_run = [&](const Task& task) { return belongs_in(run, *dag, task); };
  if (!dag->tasks.empty() && std::ranges::none_of(dag->tasks, is_in_run))
    tell("note: no task will run, since the logical date is outside the start_date and end_date of each");
  warn_if_held(workspace, run.dag_id);
  return 0;
}

int resume(const Invocation& in) {
  Workspace workspace(in.settings());
  const Run run = workspace.require_run(workspace.known_dag(in.text("dag_id"))->dag_id, in.text("run"));
  explain_run(workspace, run);
  const Names task_ids = resume_run(submitter(workspace), run.key());
  if (task_ids.empty()) {
    fmt::print("No task of {} needs to run again\n", run.run_id);
    return 0;
  }
  fmt::print("{} of {} will run again: {}\n", counted(std::ssize(task_ids), "task"), run.run_id,
             fmt::join(task_ids, ", "));
  warn_if_held(workspace, run.dag_id);
  return 0;
}

int mark(const Invocation& in) {
  Workspace workspace(in.settings());
  const Run run = workspace.require_run(workspace.known_dag(in.text("dag_id"))->dag_id, in.text("run"));
  explain_run(workspace, run);
  mark_run(submitter(workspace), run.key(), parse_name<RunState>(in.text("state")).value());
  fmt::print("Marked {} as {}\n", run.run_id, in.text("state"));
  return 0;
}

}  // namespace

void add_run_commands(Subcommands& commands) {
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
        option("--partition-key", "The run's partition, for a DAG that has them"),
        flag("--no-replace-microseconds", "Keep the logical date's fraction of a second"), no_subdir(),
        output_option()},
       trigger});
  commands.push_back({"dags resume",
                      "Rerun what failed in a run and what that blocked, and nothing else",
                      {dag_argument(), run_argument()},
                      resume});
  commands.push_back(
      {"dags mark",
       "End a run as succeeded or failed",
       {dag_argument(), run_argument(), choice_argument("state", "The new state", {"success", "failed"})},
       mark});
}

}  // namespace etesian::cli
