#include "ops/runs.hpp"
#include "server/reaching.hpp"
#include "server/shapes.hpp"
#include "server/views.hpp"

// Having tasks run again. Each route can be tried first, as a dry run.
namespace etesian::api {
namespace {

Response preview_or(const Exchange& in, const Command& command, const std::function<void()>& carry_out) {
  const std::vector<TaskInstance> touched = touched_by(in.store(), command);
  if (in.body.at("dry_run").get<bool>()) return instance_collection(in, touched);
  carry_out();
  return reread_collection(in, touched);
}

std::vector<TaskState> states_to_clear(const Json& body) {
  const bool failed = body.at("only_failed"), running = member_or(body, "only_running", false);
  if (failed && running) throw invalid({"body"}, "only_running needs only_failed to be false");
  if (running) return {TaskState::Running};
  return failed ? std::vector{TaskState::Failed, TaskState::UpstreamFailed} : std::vector<TaskState>{};
}

std::vector<Run> runs_to_clear(const Exchange& in) {
  const auto from = optional_member<Instant>(in.body, "start_date"), to = optional_member<Instant>(in.body, "end_date");
  const auto run_id = optional_member<std::string>(in.body, "dag_run_id");
  if (run_id && (from || to)) throw invalid({"body"}, "Give dag_run_id or dates, not both");
  if (from && to && *from > *to) throw invalid({"body"}, "end_date is before start_date");
  RunChoice choice{.from = from, .to = to, .past = in.body.at("include_past"), .future = in.body.at("include_future")};
  if (run_id) choice.run = require_run(in, run_id);
  std::vector<Run> runs = chosen_runs(in.store(), in.scope, in.path("dag_id"), choice);
  if (!in.body.at("reset_dag_runs").get<bool>() &&
      std::ranges::any_of(runs, [](const Run& run) { return is_finished(run.state); }))
    throw HttpError(400, "reset_dag_runs=false is not supported for a finished run: its cleared tasks would never run");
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
  return named;
}

Response clear_instances(Exchange& in) {
  const DagPtr dag = require_dag(in);
  const std::vector<TaskState> states = states_to_clear(in.body);
  const NamedTasks named{dag, tasks_named(in.body, *dag), runs_to_clear(in)};
  const ChosenTasks chosen =
      tasks_to_clear(in.workspace(), in.scope, {named}, reach_of(in.body), Companions::WithReach);
  const ClearTasks command = clear_command(chosen, states);
  return preview_or(in, command, [&] { in.submit(command); });
}

Response clear_run(Exchange& in) {
  Selection selection{require_run(in).key(), {}, states_to_clear(in.body)};
  for (const TaskInstance& task : in.store().tasks(selection.run)) selection.task_ids.push_back(task.task_id);
  const ClearTasks command{{selection}};
  if (in.body.at("dry_run").get<bool>()) return instance_collection(in, touched_by(in.store(), command));
  in.submit(command);
  return json_response(run_view(in, require_run(in)));
}

Response resume(Exchange& in) {
  const RunKey run = require_run(in).key();
  return preview_or(in, ResumeRun{run}, [&] { resume_run(in.submitter(), run); });
}

}  // namespace

void add_clearing_routes(Routes& routes) {
  using namespace field;
  // run_on_latest_version has no effect: a task always takes the newest version, as in Airflow with a local folder.
  const Fields clearing{flag("dry_run").otherwise(true), flag("run_on_latest_version")};
  const Fields reach = reach_fields(), instances = shape::instances();
  const std::string run = "/dags/{dag_id}/dagRuns/{dag_run_id}";
  add_route(routes, "POST", "/api/v2/dags/{dag_id}/clearTaskInstances", "post_clear_task_instances", Role::User,
            "Have task instances run again", clear_instances)
      .with_body(clearing + reach +
                 Fields{text("dag_run_id"), instant("start_date"), instant("end_date"), any("task_ids").list(),
                        flag("only_failed").otherwise(true), flag("only_running").otherwise(false),
                        flag("reset_dag_runs").otherwise(true)})
      .with_reply(instances);
  add_route(routes, "POST", "/api/v2" + run + "/clear", "clear_dag_run", Role::User,
            "Have a run's tasks run again. Gives the run, or in a dry run the task instances", clear_run)
      .with_body(clearing + Fields{flag("only_failed").otherwise(false)});
  add_route(routes, "POST", "/api/v2/etesian" + run + "/resume", "resume_dag_run", Role::User,
            "Rerun what failed, and what that blocked", resume)
      .with_body({flag("dry_run").otherwise(false)})
      .with_reply(instances);
}

}  // namespace etesian::api
