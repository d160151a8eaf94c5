#include "server/reaching.hpp"
#include "server/shapes.hpp"
#include "server/views.hpp"
#include "store/reports.hpp"

// Having tasks run again. Each route can be tried first, as a dry run.
namespace etesian::api {
namespace {

Response preview_or_submit(const Exchange& in, const Command& command) {
  std::vector<TaskInstance> touched = touched_by(in, command);
  if (!in.body.at("dry_run").get<bool>()) {
    in.submit(command);
    reread(in, touched);
  }
  return instance_collection(in, touched);
}

std::vector<TaskState> states_to_clear(const Json& body) {
  const bool failed = body.at("only_failed"), running = member_or(body, "only_running", false);
  if (failed && running) throw invalid({"body"}, "only_running needs only_failed to be false");
  if (running) return {TaskState::Running};
  return failed ? std::vector{TaskState::Failed, TaskState::UpstreamFailed} : std::vector<TaskState>{};
}

std::vector<Run> runs_to_clear(const Exchange& in) {
  const auto from = optional_member<Instant>(in.body, "start_date"), to = optional_member<Instant>(in.body, "end_date");
  if (const auto run_id = optional_member<std::string>(in.body, "dag_run_id")) {
    if (from || to) throw invalid({"body"}, "Give dag_run_id or dates, not both");
    const std::optional<Run> run = in.store().run({in.path("dag_id"), *run_id});
    if (!run) throw HttpError(404, fmt::format("DAG '{}' has no run '{}'", in.path("dag_id"), *run_id));
    return runs_around(in, *run);
  }
  if (from && to && *from > *to) throw invalid({"body"}, "end_date is before start_date");
  const bool past = in.body.at("include_past"), future = in.body.at("include_future");
  std::vector<Run> runs =
      runs_in_range(in.store(), in.path("dag_id"), past ? std::nullopt : from, future ? std::nullopt : to);
  std::erase_if(runs, [](const Run& run) { return run.is_test; });
  return runs;
}

InstanceSet tasks_named(const Json& body, const Dag& dag) {
  const Json given = member_or<Json>(body, "task_ids", dag.task_ids());
  if (given.empty() && !dag.tasks.empty())
    throw invalid({"body", "task_ids"}, "Name a task, or leave this out for all");
  InstanceSet named;
  for (const Json& item : given) {
    const bool is_pair = item.is_array() && item.size() == 2 && item[0].is_string() && item[1].is_number_integer() &&
                         item[1] == item[1].get<int>();
    if (!is_pair && !item.is_string())
      throw invalid({"body", "task_ids"}, "Each must be a task id, or [task id, map index]");
    is_pair ? named.add(item[0].get<std::string>(), {item[1].get<int>()}) : named.add(item.get<std::string>());
  }
  for (const auto& [task_id, indexes] : named.by_task()) {
    if (dag.find(task_id) == nullptr)
      throw HttpError(404, fmt::format("DAG '{}' has no task '{}'", dag.dag_id, task_id));
  }
  // As in Airflow 3, setups and teardowns come only with a reach.
  const Reach reach = reach_of(body);
  return reach.upstream || reach.downstream ? instances_to_clear(dag, named, reach) : named;
}

Response clear_instances(Exchange& in) {
  const DagPtr dag = require_dag(in);
  const std::vector<TaskState> states = states_to_clear(in.body);
  const InstanceSet named = tasks_named(in.body, *dag);
  ChosenTasks chosen;
  for (const Run& run : runs_to_clear(in)) {
    if (is_finished(run.state) && !in.body.at("reset_dag_runs").get<bool>()) {
      throw HttpError(400,
                      "reset_dag_runs=false is not supported for a finished run: its cleared tasks would never run");
    }
    chosen[run.key()] = named;
  }
  if (reach_of(in.body).downstream) follow_markers(in.workspace(), chosen);
  ClearTasks command;
  for (const auto& [run, instances] : chosen) {
    for (Selection& part : instances.in_run(run, states)) command.selections.push_back(std::move(part));
  }
  return preview_or_submit(in, command);
}

Response clear_run(Exchange& in) {
  Selection selection{require_run(in).key(), {}, states_to_clear(in.body)};
  for (const TaskInstance& task : in.store().tasks(selection.run)) selection.task_ids.push_back(task.task_id);
  const ClearTasks command{{selection}};
  if (in.body.at("dry_run").get<bool>()) return instance_collection(in, touched_by(in, command));
  in.submit(command);
  return json_response(run_view(in, require_run(in)));
}

Response resume_run(Exchange& in) { return preview_or_submit(in, ResumeRun{require_run(in).key()}); }

}  // namespace

void add_clearing_routes(Routes& routes) {
  using namespace field;
  // Either value gives the newest version, which is also what Airflow runs from a local folder.
  const Fields clearing{flag("dry_run").otherwise(true), flag("run_on_latest_version")};
  const Fields reach = reach_fields(), instances = shape::instances();
  const std::string run = "/dags/{dag_id}/dagRuns/{dag_run_id}";
  routes.push_back({"POST",
                    "/api/v2/dags/{dag_id}/clearTaskInstances",
                    "post_clear_task_instances",
                    Role::User,
                    "Have task instances run again",
                    {},
                    clearing + reach +
                        Fields{text("dag_run_id"), instant("start_date"), instant("end_date"), any("task_ids").list(),
                               flag("only_failed").otherwise(true), flag("only_running").otherwise(false),
                               flag("reset_dag_runs").otherwise(true)},
                    clear_instances,
                    200,
                    instances});
  routes.push_back({"POST",
                    "/api/v2" + run + "/clear",
                    "clear_dag_run",
                    Role::User,
                    "Have a run's tasks run again. Gives the run, or in a dry run the task instances",
                    {},
                    clearing + Fields{flag("only_failed").otherwise(false)},
                    clear_run});
  routes.push_back({"POST",
                    "/api/v2/etesian" + run + "/resume",
                    "resume_dag_run",
                    Role::User,
                    "Rerun what failed, and what that blocked",
                    {},
                    {flag("dry_run").otherwise(false)},
                    resume_run,
                    200,
                    instances});
}

}  // namespace etesian::api
