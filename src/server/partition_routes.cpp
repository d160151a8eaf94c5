#include <set>

#include "ops/partitions.hpp"
#include "ops/selection.hpp"
#include "server/triggering.hpp"
#include "server/views.hpp"
#include "store/runs.hpp"

// Clearing several runs, which may be chosen by their partitions.
namespace etesian::api {
namespace {

std::vector<Run> runs_of_chosen_partitions(const Exchange& in, bool names_runs) {
  PartitionChoice choice{optional_member<std::string>(in.body, "run_id"),
                         optional_member<std::string>(in.body, "partition_key"),
                         optional_member<Instant>(in.body, "partition_date_start"),
                         optional_member<Instant>(in.body, "partition_date_end")};
  if (const auto fault = fault_of_choice(choice, names_runs)) throw invalid({"body"}, *fault);
  if (names_runs) return {};
  if (in.path("dag_id") == "~") throw HttpError(400, "partitions can be chosen only in one DAG, so give its id for ~");
  const DagPtr dag = require_dag(in);
  if (choice.from) choice.from = bound_in_body(in, *dag, "partition_date_start");
  if (choice.to) choice.to = bound_in_body(in, *dag, "partition_date_end");
  return runs_by_partition(in.store(), in.scope, dag->dag_id, choice);
}

std::vector<Run> runs_named_in(const Exchange& in, const Json& entries) {
  const std::string& in_path = in.path("dag_id");
  std::vector<Run> runs;
  std::set<RunKey> seen;
  for (const Json& entry : entries) {
    const RunKey key{member_or(entry, "dag_id", in_path), entry.at("dag_run_id").get<std::string>()};
    if (key.dag_id == "~" || (in_path != "~" && key.dag_id != in_path))
      throw HttpError(400, fmt::format("the run '{}' needs a dag_id that the path allows", key.run_id));
    const std::optional<Run> run = find_run(in.store(), in.scope, key);
    if (!run) throw HttpError(404, fmt::format("DAG '{}' has no run '{}'", key.dag_id, key.run_id));
    if (seen.insert(key).second) runs.push_back(*run);
  }
  return runs;
}

Response clear_many_runs(Exchange& in) {
  if (in.body.at("only_new").get<bool>())
    throw HttpError(400, "only_new is not supported: mark a run as queued, and it runs the tasks that are new");
  const Json entries = member_or(in.body, "dag_runs", Json::array());
  std::vector<Run> runs = runs_of_chosen_partitions(in, !entries.empty());
  if (!entries.empty()) runs = runs_named_in(in, entries);
  std::vector<TaskState> states;
  if (in.body.at("only_failed").get<bool>()) states = {TaskState::Failed, TaskState::UpstreamFailed};
  const ClearTasks command = clear_runs_command(in.store(), runs, states);
  if (in.body.at("dry_run").get<bool>()) return instance_collection(in, touched_by(in.store(), command));
  in.submit(command);
  Json rows = Json::array();
  for (const Run& run : runs) {
    if (const auto note = optional_member<std::string>(in.body, "note")) set_note(in, run.key(), note);
    rows.push_back(run_view(in, in.store().run(run.key()).value_or(run)));
  }
  return collection("dag_runs", std::move(rows), std::ssize(runs));
}

Response clear_keys_of_runs(Exchange& in) {
  const bool dry_run = in.body.at("dry_run"), clears_tasks = in.body.at("clear_task_instances");
  const ClearedPartitions cleared =
      clear_partitions(in.store(), in.submitter(), runs_of_chosen_partitions(in, false), clears_tasks, dry_run);
  return json_response(
      {{"dag_runs_cleared", cleared.runs}, {"task_instances_cleared", cleared.tasks}, {"dry_run", dry_run}});
}

}  // namespace

void add_partition_routes(Routes& routes) {
  using namespace field;
  const Fields choosing{text("partition_key"), instant("partition_date_start"), instant("partition_date_end"),
                        flag("dry_run").otherwise(true)};
  add_route(routes, "POST", "/api/v2/dags/{dag_id}/clearDagRuns", "clear_dag_runs", Role::User,
            "Have several runs' tasks run again. Gives the runs, or in a dry run the task instances", clear_many_runs)
      .with_body(choosing + Fields{object("dag_runs", {text("dag_run_id").required(), text("dag_id")}).list(),
                                   flag("only_failed").otherwise(false), flag("only_new").otherwise(false),
                                   flag("run_on_latest_version"), text("note").at_most(1000)});
  add_route(routes, "POST", "/api/v2/dags/{dag_id}/clearPartitions", "clear_dag_run_partitions", Role::User,
            "Take the partition key and date from runs", clear_keys_of_runs)
      .with_body(choosing + Fields{text("run_id"), flag("clear_task_instances").otherwise(false)});
}

}  // namespace etesian::api
