#include "ops/airflow_import.hpp"

#include "base/text.hpp"
#include "core/run_records.hpp"
#include "loader/discovery.hpp"
#include "loader/inputs.hpp"
#include "store/airflow_runs.hpp"
#include "store/state_entries.hpp"

namespace etesian {
namespace {

/// Airflow keeps a branch's decision in an XCom, and we keep it with the task.
Names skips_in(const std::string& text, const Dag& dag, const Task& task) {
  const BranchDecision decision = read_branch_decision(text);
  Names skips = decision.skipped.value_or(Names{});
  for (const int child : task.downstream) {
    const std::string& id = dag.tasks[child].task_id;
    if (decision.followed && std::ranges::count(*decision.followed, id) == 0) skips.push_back(id);
  }
  std::ranges::sort(skips);
  return skips;
}

}  // namespace

void AirflowImport::take(const Json& message) {
  const auto is_new = [&](const char* noun, bool exists) {
    ++(exists ? kept_ : taken_)[noun];
    return !exists;
  };
  const auto is_absent = [&](const char* noun, const std::string& name, const auto& ours, const auto& theirs) {
    if (ours && Json(*ours) != Json(theirs)) differing_.push_back(fmt::format("{} '{}'", noun, name));
    return is_new(noun, ours.has_value());
  };
  if (message.contains("run")) {
    const auto run = message["run"].get<Run>();
    const bool exists = store_.run(run.key()) || (run.logical_date && store_.run_at(run.dag_id, *run.logical_date));
    if (!is_new("run", exists)) return;
    take_run(message);
    if (run.run_type == RunType::Scheduled && run.data_interval_start && run.data_interval_end) {
      const Interval interval{*run.data_interval_start, *run.data_interval_end};
      Interval& last = last_scheduled_.try_emplace(run.dag_id, interval).first->second;
      if (interval.end > last.end) last = interval;
    }
  } else if (message.contains("dag")) {
    take_dag(message);
  } else if (message.contains("has_queued_assets")) {
    with_queued_assets_.insert(message["has_queued_assets"].get<std::string>());
  } else if (message.contains("asset_state")) {
    const auto entry = message["asset_state"].get<AssetStateEntry>();
    // Airflow may have gone on since an earlier import, and so may we: the later value stands.
    const std::vector<AssetStateEntry> ours = page_of_asset_state(store_, entry.name, entry.uri, entry.key).rows;
    if (is_new("asset state key", !ours.empty() && ours.front().updated_at >= entry.updated_at))
      put_asset_state(store_, entry);
  } else if (message.contains("pool")) {
    const auto pool = message["pool"].get<Pool>();
    // The first import replaces pools, since every new home has a default_pool.
    std::optional<Pool> ours;
    for (const Pool& each : store_.pools()) {
      if (!earlier_.empty() && each.name == pool.name) ours = each;
    }
    if (is_absent("pool", pool.name, ours, pool)) store_.apply({.pools = {pool}});
  } else if (message.contains("variable")) {
    const auto variable = message["variable"].get<Variable>();
    if (is_absent("Variable", variable.key, store_.variable(variable.key), variable)) store_.put_variable(variable);
  } else {
    const auto connection = message.at("connection").get<Connection>();
    if (is_absent("Connection", connection.conn_id, store_.connection(connection.conn_id), connection))
      store_.put_connection(connection);
  }
}

void AirflowImport::take_dag(const Json& message) {
  const auto dag_id = message.at("dag").get<std::string>();
  std::optional<DagStatus> status = store_.dag_status(dag_id);
  if (!status || !status->is_active) {
    unknown_dags_.insert(dag_id);
    return;
  }
  unknown_dags_.erase(dag_id);
  // A DAG that has been handed over is paused in Airflow, and must not stop here for that.
  if (!earlier_.contains(dag_id) && !status->last_interval_start) status->is_paused = message.at("is_paused");
  store_.apply({.dags = {*status}});
  note_imported_airflow_runs(store_, {dag_id, message.at("last_run")});
  dialect_ = message.at("dialect");
  // Read before its runs are stored, since an unfinished one pins the dialect that the DAG was loaded with.
  const std::optional<PinnedDialect> own = pinned_dialect(store_, dag_id);
  dialects_.push_back(own && !own->is_assumed ? *own : PinnedDialect{dag_id, dialect_});
  ++taken_["DAG"];
}

void AirflowImport::pin_dialects() {
  for (const PinnedDialect& pinned : dialects_) {
    pin_dialect(store_, pinned);
    DagFile file = store_.dag_file(store_.dag_status(pinned.dag_id).value().file).value();
    file.inputs[Inputs::for_path(file.path)] = "changed";
    store_.put_dag_file(file);
  }
}

void AirflowImport::compare_dialects(const Settings& settings) {
  for (const PinnedDialect& pinned : dialects_) {
    if (explicit_dialect(store_.dag_status(pinned.dag_id).value().file, settings).value_or(pinned.dialect) != dialect_)
      in_other_dialect_.insert(pinned.dag_id);
  }
}

void AirflowImport::take_run(const Json& message) {
  Changes changes{.runs = {message["run"].get<Run>()},
                  .tasks = message.at("tasks").get<std::vector<TaskInstance>>(),
                  .xcoms = message.at("xcoms").get<std::vector<XCom>>()};
  Run& run = changes.runs.front();
  const DagPtr dag = store_.dag(run.dag_id);
  // A test run may have its id.
  changes.deleted_runs = {run.key()};
  if (run.run_type == RunType::Backfill && !is_finished(run.state)) hold(run, *dag, changes);
  for (TaskInstance& task : changes.tasks) settle(task, *dag, run);
  for (const XCom& xcom : changes.xcoms) {
    const Task* defined = xcom.key == BranchDecision::key ? dag->find(xcom.task_id) : nullptr;
    if (defined == nullptr) continue;
    for (TaskInstance& task : changes.tasks) {
      if (task.task_id == xcom.task_id && task.map_index == xcom.map_index)
        task.skips = skips_in(xcom.value, *dag, *defined);
    }
  }
  DagStatus status = store_.dag_status(run.dag_id).value();
  const std::optional<Instant> place = run.partition_key ? run.position() : run.data_interval_start;
  if (is_of_schedule(run) && place > status.last_interval_start) {
    move_schedule_to(status, &run);
    changes.dags = {status};
  }
  store_.apply(changes);
  for (const TaskStateEntry& entry : member_or<std::vector<TaskStateEntry>>(message, "task_state")) {
    put_task_state(store_, entry);
    ++taken_["task state key"];
  }
  taken_["task instance"] += std::ssize(changes.tasks);
  taken_["XCom"] += std::ssize(changes.xcoms);
}

/// Its backfill may have been paused, or abandoned long ago, so a person decides whether it goes on.
void AirflowImport::hold(Run& run, const Dag& dag, Changes& changes) {
  const Instant date = run.position();
  const Backfill fresh{.id = store_.last_backfill_id() + 1,
                       .dag_id = dag.dag_id,
                       .from_date = date,
                       .to_date = date,
                       .max_active_runs = dag.max_active_runs,
                       .is_paused = true,
                       .created_at = clock_now()};
  Backfill& backfill = held_.try_emplace(dag.dag_id, fresh).first->second;
  backfill.from_date = std::min(backfill.from_date, date);
  backfill.to_date = std::max(backfill.to_date, date);
  changes.backfills = {backfill};
  run.backfill_id = backfill.id;
  run.state = RunState::Queued;
}

void AirflowImport::settle(TaskInstance& task, const Dag& dag, const Run& run) {
  task.dag_version = dag.version;
  if (is_finished(task.state) || task.state == TaskState::None) return;
  const Task* defined = dag.find(task.task_id);
  if (task.state == TaskState::UpForRetry && defined != nullptr) {
    task.not_before = task.end_date.value_or(run.run_after) +
                      task.retry_decision.value_or(RetryDecision{}).delay.value_or(defined->retry_delay);
    return;
  }
  // Whatever Airflow had under way is out of our reach.
  task.state = TaskState::None;
  task.start_date = task.end_date = std::nullopt;
  restarted_ += is_finished(run.state) ? 0 : 1;
}

Names AirflowImport::with_other_intervals() {
  Names dag_ids;
  for (const auto& [dag_id, theirs] : last_scheduled_) {
    const DagPtr dag = store_.dag(dag_id);
    if (!dag || in_other_dialect_.contains(dag_id) || !dag->timetable->is_periodic() || dag->timetable->is_opaque())
      continue;
    const Interval ours = dag->timetable->manual_interval(theirs.end);
    if ((ours.start == ours.end) != (theirs.start == theirs.end)) dag_ids.push_back(dag_id);
  }
  return dag_ids;
}

void AirflowImport::pause_those_with_other_intervals() {
  Transaction transaction(store_);
  for (const std::string& dag_id : with_other_intervals()) {
    DagStatus status = store_.dag_status(dag_id).value();
    status.is_paused = true;
    store_.apply({.dags = {status}});
  }
  transaction.commit();
}

Names AirflowImport::summary() {
  Names lines;
  for (const auto& [noun, count] : taken_) lines.push_back("Imported " + counted(count, noun));
  for (const auto& [noun, count] : kept_)
    lines.push_back(fmt::format("Kept {} that etesian had already", counted(count, noun)));
  if (!differing_.empty()) {
    lines.push_back(fmt::format(
        "These differ in Airflow, and keep etesian's values. To take Airflow's, delete them here and import again: {}",
        fmt::join(differing_, ", ")));
  }
  if (dialects_.size() > in_other_dialect_.size()) {
    lines.push_back(fmt::format("Pinned dialect {} for {}", dialect_,
                                counted(std::ssize(dialects_) - std::ssize(in_other_dialect_), "DAG")));
  }
  if (!in_other_dialect_.empty()) {
    lines.push_back(fmt::format(
        "These ran in Airflow {}, but a setting or their runs here give them the other dialect, and so other dates: {}",
        dialect_, fmt::join(in_other_dialect_, ", ")));
  }
  if (const Names shifted = with_other_intervals(); !shifted.empty()) {
    lines.push_back(
        fmt::format("These are paused, since their runs would get other dates than in Airflow. Copy its [scheduler] "
                    "create_cron_data_intervals and create_delta_data_intervals, then unpause them: {}",
                    fmt::join(shifted, ", ")));
  }
  if (restarted_ > 0) lines.push_back(counted(restarted_, "task") + " that Airflow had under way will start again");
  for (const auto& [dag_id, backfill] : held_) {
    lines.push_back(
        fmt::format("The unfinished backfill runs of {} are paused: 'etesian backfill unpause {}' starts them", dag_id,
                    backfill.id));
  }
  if (!with_queued_assets_.empty()) {
    lines.push_back(
        fmt::format("Asset updates that were queued for these DAGs are not imported, so send them again: {}",
                    fmt::join(with_queued_assets_, ", ")));
  }
  if (!unknown_dags_.empty()) {
    lines.push_back(
        fmt::format("Left out, as the dags folder does not define them: {}", fmt::join(unknown_dags_, ", ")));
  }
  return lines;
}

}  // namespace etesian
