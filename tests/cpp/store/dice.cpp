#include "dice.hpp"

#include "core/deferral.hpp"
#include "core/relatives.hpp"
#include "store/approvals.hpp"
#include "store/database.hpp"

namespace etesian {

using namespace std::chrono_literals;

Json Dice::task(int position, bool depends_on_past) {
  Json task = {{"task_id", fmt::format("t{}", position)}, {"retries", below(3)}, {"retry_delay", 30 * below(3)}};
  for (int parent = 0; parent < position; ++parent) {
    if (one_in(3)) task["upstream"].push_back(fmt::format("t{}", parent));
  }
  if (one_in(5))
    task.update({{"retry_backoff", true}, {"retry_multiplier", one_in(2) ? 0.5 : 3.0}, {"max_retry_delay", 120}});
  if (one_in(3)) task["trigger_rule"] = pick(names_of(TriggerRule{}));
  if (one_in(2)) task["pool"] = "narrow";
  if (one_in(4)) task["pool_slots"] = 2;
  if (one_in(4)) task["priority_weight"] = below(9);
  if (one_in(5)) task["max_active_tis_per_dag"] = 1;
  if (one_in(8)) task["native"] = {{"kind", "empty"}};
  if (one_in(8)) task[one_in(2) ? "is_setup" : "is_teardown"] = true;
  if (one_in(5)) task["callbacks"] = {{"success", {"a"}}, {"failure", {"a", "b"}}, {"retry", {"a"}}};
  if (depends_on_past && one_in(2)) task[one_in(3) ? "wait_for_downstream" : "depends_on_past"] = true;
  return task;
}

/// For five tasks. The teardown's parent can end, by the failure of one task before it, while the other still runs.
void Dice::add_teardown(Json& tasks) {
  const size_t setup = below(2);
  tasks[setup]["is_setup"] = tasks[4]["is_teardown"] = true;
  tasks[4]["trigger_rule"] = TriggerRule::AllDoneSetupSuccess;
  tasks[4]["upstream"] = Json::array({tasks[setup]["task_id"], "t3"});
  for (size_t work = setup + 1; work < 3; ++work) tasks[work]["upstream"].push_back(tasks[setup]["task_id"]);
  for (size_t parent = 1 - setup; parent < 3; ++parent) tasks[3]["upstream"].push_back(tasks[parent]["task_id"]);
}

/// The first task is never mapped. Neighbours may share a group.
void Dice::add_mapping(Json& tasks) {
  for (size_t at = 1; at < tasks.size(); ++at) {
    Json& task = tasks[at];
    if (tasks[at - 1].contains("mapped_group") && !one_in(3)) {
      for (const char* member : {"mapped_group", "length"}) task[member] = tasks[at - 1][member];
      task["upstream"].push_back(tasks[at - 1]["task_id"]);
      if (one_in(4)) task["trigger_rule"] = one_in(2) ? TriggerRule::OneFailed : TriggerRule::OneSuccess;
      if (task["length"].is_object()) task["upstream"].push_back(task["length"]["task"]);
    } else if (one_in(2)) {
      const std::string source = fmt::format("t{}", below(at));
      task["length"] = one_in(3) ? Json(static_cast<unsigned>(below(3))) : Json{{"task", source}};
      if (task["length"].is_object()) task["upstream"].push_back(source);
      if (one_in(2)) task["mapped_group"] = fmt::format("g{}", at);
      if (one_in(4)) task["max_active_tis_per_dagrun"] = 1;
    }
    if (task.contains("mapped_group")) task.emplace("group", Json(task["mapped_group"]));
  }
}

/// The tasks of d0 update assets named after them, and the first two trigger d1.
void Dice::add_assets(Json& dag) {
  const auto asset = [](const Json& name) { return Json{{"name", name}, {"uri", name}}; };
  if (dag["dag_id"] == "d0") {
    for (Json& task : dag["tasks"]) task["outlets"].push_back(asset(task["task_id"]));
  } else if (one_in(2)) {
    dag["triggered_by"][one_in(2) ? "all" : "any"] = Json::array({asset("t0"), asset("t1")});
  }
}

/// p0 has a partition for each tick, and its first task updates the asset "a". That and "b" are mapped for p1.
void Dice::add_partitions(Json& dag) {
  const auto asset = [](const char* name) { return Json{{"name", name}, {"uri", name}}; };
  dag["dialect"] = 3;
  dag["partitioning"]["is_partitioned"] = true;
  if (dag["dag_id"] == "p0") {
    dag["schedule"] = {{"kind", "cron_trigger"}, {"expressions", Json::array({"*/10 * * * *"})}};
    dag["partitioning"]["key_format"] = "%M";
    dag["tasks"][0]["outlets"].push_back(asset("a"));
  } else {
    dag["schedule"] = {{"kind", "none"}};
    dag["partitioning"]["mappers"] = pick(std::array{"same", "pairs", "pairs", "pairs"});
    dag["triggered_by"][one_in(2) ? "all" : "any"] = Json::array({asset("a"), asset("b")});
  }
}

Command Dice::keyed_update() {
  const char* name = one_in(2) ? "a" : "b";
  RecordAssetEvent update{name, name};
  if (!one_in(10)) update.partition_key = pick(std::array{"0", "1", "0", "1", "10", "11", "junk"});
  return update;
}

Json Dice::document(const std::string& dag_id, bool depends_on_past, bool catchup) {
  Json dag = {{"format", 1},
              {"dag_id", dag_id},
              {"dialect", 2 + below(2)},
              {"schedule", {{"kind", "cron_interval"}, {"expression", "*/10 * * * *"}}},
              {"start_date", new_year},
              {"end_date", Instant(new_year + simulated_period * (simulated_ticks - 1))},
              {"catchup", catchup},
              {"max_active_runs", 1 + below(3)},
              {"max_active_tasks", 1 + below(3)},
              {"fail_fast", one_in(8)},
              {"wait_for_previous_run", one_in(8)}};
  if (one_in(6)) dag["run_timeout"] = 600;
  if (one_in(8)) dag["max_consecutive_failed_runs"] = 2;
  if (one_in(4)) dag["callbacks"] = {{"success", {"a"}}, {"failure", {"a"}}};
  // As in Airflow, a task waits for ever on a past in which it didn't exist, so such a DAG keeps its tasks.
  const int size = depends_on_past ? 3 : 1 + below(5);
  for (int position = 0; position < size; ++position) dag["tasks"].push_back(task(position, depends_on_past));
  if (size == 5 && !one_in(4)) add_teardown(dag["tasks"]);
  if (one_in(2)) add_mapping(dag["tasks"]);
  dag_id.starts_with('p') ? add_partitions(dag) : add_assets(dag);
  return dag;
}

Outcome Dice::outcome(const Launch& launch, Instant now) {
  if (launch.callback) return {one_in(4) ? Ending::Failed : Ending::Success};
  if (is_trigger(launch.attempt_id)) {
    if (one_in(6)) return {Ending::Fatal, failed_by_trigger};
    return {pick(std::array{Ending::Fired, Ending::Fired, Ending::Failed, Ending::Interrupted, Ending::Skipped})};
  }
  if (one_in(4)) {
    Condition deferral{.kind = one_in(3) ? Awaited::Approval : Awaited::Trigger,
                       .sensor = {.mode = SensorMode::Deferred},
                       .deferral = Deferral{.classpath = "a.Trigger", .timeout = 1min * (1 + below(4))}};
    if (deferral.kind == Awaited::Trigger && one_in(2)) deferral.deferral->timeout.reset();
    return {.outcome = Ending::Wait, .wait = deferral};
  }
  Condition wait{.sensor = {.mode = static_cast<SensorMode>(below(3)), .timeout = 5min, .soft_fail = one_in(3)}};
  switch (below(14)) {
    case 0:
      return {Ending::Failed};
    case 1:
      return {.retry_decision = RetryDecision{static_cast<RetryAction>(below(3)),
                                              one_in(3) ? std::nullopt : std::optional<Duration>(50s * below(4))}};
    case 2:
      return {one_in(2) ? Ending::Fatal : Ending::Skipped};
    case 3:
      return {.outcome = Ending::Reschedule, .reschedule_at = now + 1min};
    case 4:
      wait.at = now + 2min;
      return {.outcome = Ending::Wait, .wait = wait};
    case 5:
    case 6:
      wait.kind = Awaited::External;
      wait.dag_id = one_in(2) ? "d0" : "d1";
      wait.logical_dates = {launch.run.position()};
      if (!one_in(3)) wait.task_ids = {fmt::format("t{}", below(3))};
      wait.allowed_states = {"success"};
      wait.failed_states = {"failed"};
      return {.outcome = Ending::Wait, .wait = wait};
    case 7:
      return {.outcome = Ending::Success, .skip = {fmt::format("t{}", below(5))}};
    default:
      return {.outcome = Ending::Success, .xcoms = {{"return_value", "1"}}, .length = below(4)};
  }
}

std::optional<std::pair<TaskInstance, Command>> Dice::order_for_one_item(Store& store, const std::string& dag_id) {
  const auto instances = store.database().all<TaskInstance>(
      "task_instance WHERE dag_id = ? AND map_index >= 0 ORDER BY run_id, task_id, map_index", dag_id);
  if (instances.empty()) return std::nullopt;
  const TaskInstance item = pick(instances);
  const RunKey run{dag_id, item.run_id};
  const InstanceSet named(Names{item.task_id}, {item.map_index});
  const DagPtr dag = store.dag(dag_id);
  if (one_in(2)) {
    return std::pair(item, Command(ClearTasks{instances_to_clear(*dag, named, {.downstream = true}).in_run(run)}));
  }
  MarkTasks command;
  const TaskState state = one_in(3) ? TaskState::Failed : TaskState::Success;
  for (const Selection& part : instances_to_mark(*dag, named, {.downstream = one_in(2)}).in_run(run)) {
    command.marks.push_back({part, state});
  }
  return std::pair(item, Command(command));
}

Command Dice::command(Store& store, const std::string& dag_id) {
  const std::vector<Run> runs = store.latest_runs(dag_id, -1);
  const RunKey run = runs.empty() ? RunKey{dag_id, "absent"} : pick(runs).key();
  const Selection selection{run, {fmt::format("t{}", below(3)), fmt::format("t{}", below(3))}};
  if (const auto questions = find_approvals(store, all_dags, dag_id, std::nullopt, false);
      !questions.empty() && one_in(3)) {
    const Approval& one = pick(questions);
    return AnswerApproval{dag_id, one.run_id, one.task_id, one.map_index, {"yes"}};
  }
  switch (below(16)) {
    case 0:
    case 1:
      return TriggerRun{.dag_id = dag_id,
                        .logical_date = one_in(3) ? std::nullopt : std::optional(tick() - 1min * below(2)),
                        .reset = one_in(2)};
    case 2:
    case 3:
      return SetPaused{dag_id, one_in(3)};
    case 4:
    case 5:
    case 6:
      return ClearTasks{{selection}};
    case 7:
      return ResumeRun{run};
    case 8:
      return MarkTasks{{Mark{selection, pick(std::array{TaskState::Success, TaskState::Failed, TaskState::Skipped})}}};
    case 9:
      return MarkRun{run, one_in(2) ? RunState::Success : RunState::Failed};
    case 10:
    case 11:
      return CreateBackfill{{.dag_id = dag_id,
                             .from_date = tick(),
                             .to_date = tick(),
                             .max_active_runs = 1 + below(2),
                             .reprocess = static_cast<Reprocess>(below(3)),
                             .run_backwards = one_in(3),
                             .ignores_pause = one_in(3)}};
    case 12:
      if (one_in(2)) return CancelBackfill{store.last_backfill_id()};
      return PauseBackfill{store.last_backfill_id(), one_in(2)};
    case 13:
      if (one_in(6)) return DeletePool{"narrow"};
      return SetPools{{{.name = "narrow", .slots = below(4), .include_deferred = one_in(2)}}};
    case 14: {
      const std::vector<Callback> callbacks = store.callbacks(run);
      return RetryCallback{callbacks.empty() ? "absent" : pick(callbacks).id};
    }
    default:
      if (one_in(3)) return DeleteDag{dag_id};
      return SetPaused{dag_id, false};
  }
}

}  // namespace etesian
