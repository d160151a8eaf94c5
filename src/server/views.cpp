#include "server/views.hpp"

#include "base/text.hpp"
#include "ops/dags.hpp"
#include "server/paging.hpp"
#include "server/write_back.hpp"
#include "store/instances.hpp"
#include "store/overview.hpp"
#include "store/runs.hpp"

namespace etesian::api {
namespace {

/// Airflow's ids are UUIDs. Ours are made from the key, so they are stable.
std::string uuid_of(std::string_view key) {
  const std::string hex = digest(key);
  return fmt::format("{}-{}-8{}-8{}-{}", hex.substr(0, 8), hex.substr(8, 4), hex.substr(13, 3), hex.substr(17, 3),
                     hex.substr(20));
}

Json time_between(std::optional<Instant> start, std::optional<Instant> end) {
  return start && end ? Json(*end - *start) : Json();
}

const char* trigger_of(const Run& run) {
  if (run.is_test) return "test";
  if (run.run_type == RunType::OperatorTriggered) return "operator";
  if (is_on_demand(run.run_type)) return run.origin ? "operator" : "cli";
  return run.run_type == RunType::Scheduled ? "timetable" : run.run_type == RunType::Backfill ? "backfill" : "asset";
}

/// Adds members that are always null: etesian has no such thing.
Json with_nulls(Json view, std::initializer_list<const char*> names) {
  for (const char* name : names) view[name] = nullptr;
  return view;
}

}  // namespace

DagPtr require_dag(const Exchange& in, const std::optional<std::string>& dag_id) {
  const std::string& id = dag_id ? *dag_id : in.path("dag_id");
  if (DagPtr dag = find_dag(in.store(), in.scope, id)) return dag;
  throw HttpError(404, fmt::format("there is no DAG '{}'", id));
}

Run require_run(const Exchange& in, const std::optional<std::string>& run_id) {
  const RunKey key{in.path("dag_id"), run_id ? *run_id : in.path("dag_run_id")};
  if (std::optional<Run> run = find_run(in.store(), in.scope, key)) return *run;
  throw HttpError(404, fmt::format("DAG '{}' has no run '{}'", key.dag_id, key.run_id));
}

std::optional<int> given_map_index(const Exchange& in) {
  return in.parameters.contains("map_index") ? in.path_integer("map_index")
                                             : optional_member<int>(in.query, "map_index");
}

TaskInstance require_instance(const Exchange& in) {
  const int map_index = given_map_index(in).value_or(-1);
  const RunKey run = require_run(in).key();
  const std::string& task_id = in.path("task_id");
  if (std::optional<TaskInstance> found = in.store().instance(run, task_id, map_index)) return *found;
  if (!in.store().task(run, task_id))
    throw HttpError(404, fmt::format("run '{}' has no task '{}'", run.run_id, task_id));
  throw HttpError(404, map_index < 0 ? fmt::format("task '{}' is mapped; give a map_index", task_id)
                                     : fmt::format("task '{}' has no map index {}", task_id, map_index));
}

std::string display_name(const Exchange& in, const std::string& dag_id) {
  return display_name(in.store(), in.scope, dag_id);
}

std::string relative_file(const Exchange& in, const std::string& file) {
  const std::string folder = (in.settings().path("core", "dags_folder") / "").string();
  return file.starts_with(folder) ? file.substr(folder.size()) : file;
}

Json dag_view(const Exchange& in, const DagStatus& status) {
  const DagPtr dag = in.store().dag(status.dag_id);
  if (!dag) throw HttpError(404, fmt::format("DAG '{}' has just been deleted", status.dag_id));
  const std::string name = dag->display_name.value_or(dag->dag_id);
  const auto [file, has_errors, has_limits, owners, next] = details_of(in.store(), in.scope, *dag, status);
  Json tags = Json::array();
  for (const std::string& tag : dag->tags)
    tags.push_back({{"name", tag}, {"dag_id", dag->dag_id}, {"dag_display_name", name}});
  const std::string schedule = dag->schedule_summary();
  return with_nulls({{"dag_id", dag->dag_id},
                     {"dag_display_name", name},
                     {"is_paused", status.is_paused},
                     {"is_stale", !status.is_active},
                     {"last_parsed_time", file ? Json(file->loaded_at) : Json()},
                     {"last_parse_duration", file ? Json(Duration(file->load_micros)) : Json()},
                     {"bundle_name", only_bundle},
                     {"relative_fileloc", relative_file(in, status.file)},
                     {"fileloc", status.file},
                     {"file_token", digest(status.file)},
                     {"description", dag->description},
                     {"timetable_summary", schedule == "None" ? Json() : Json(schedule)},
                     {"tags", std::move(tags)},
                     {"max_active_tasks", dag->max_active_tasks},
                     {"max_active_runs", dag->max_active_runs},
                     {"max_consecutive_failed_dag_runs", dag->max_consecutive_failed_runs},
                     {"has_task_concurrency_limits", has_limits},
                     {"has_import_errors", has_errors},
                     {"next_dagrun_logical_date", next ? Json(next->logical_date()) : Json()},
                     {"next_dagrun_data_interval_start", next ? Json(next->logical_date()) : Json()},
                     {"next_dagrun_data_interval_end", next ? Json(next->interval_end()) : Json()},
                     {"next_dagrun_run_after", next ? Json(next->run_after) : Json()},
                     {"timetable_partitioned", dag->partitioning.is_partitioned},
                     {"timetable_periodic", dag->timetable->is_periodic()},
                     {"allowed_run_types", dag->allowed_run_types.empty() ? Json() : Json(dag->allowed_run_types)},
                     {"is_backfillable", dag->timetable->is_periodic() && allows_runs(*dag, RunType::Backfill)},
                     {"owners", owners}},
                    {"last_expired", "bundle_version", "timetable_description"});
}

Json version_view(const Exchange& in, const std::string& dag_id, const std::string& version) {
  const auto row = version_line(in.store(), in.scope, dag_id, version);
  if (!row) return nullptr;
  return with_nulls({{"id", uuid_of(dag_id + '/' + version)},
                     {"version_number", row->number},
                     {"dag_id", dag_id},
                     {"dag_display_name", row->display_name},
                     {"bundle_name", only_bundle},
                     {"created_at", row->created_at}},
                    {"bundle_version", "bundle_url"});
}

Json run_view(const Exchange& in, const Run& run) {
  Json versions = Json::array();
  for (const std::string& version : versions_in_run(in.store(), in.scope, run.key())) {
    versions.push_back(version_view(in, run.dag_id, version));
  }
  const Note note = note_on(in.store(), in.scope, run.key());
  return with_nulls({{"dag_run_id", run.run_id},
                     {"dag_id", run.dag_id},
                     {"dag_display_name", display_name(in, run.dag_id)},
                     {"logical_date", run.logical_date},
                     {"queued_at", run.created_at},
                     {"start_date", run.start_date},
                     {"end_date", run.end_date},
                     {"duration", time_between(run.start_date, run.end_date)},
                     {"data_interval_start", run.data_interval_start},
                     {"data_interval_end", run.data_interval_end},
                     {"run_after", run.run_after},
                     {"run_type", run.run_type == RunType::DatasetTriggered ? RunType::AssetTriggered : run.run_type},
                     {"state", run.state},
                     {"reason", run.reason},
                     {"partition_key", run.partition_key},
                     {"partition_date", run.partition_date},
                     {"triggered_by", note.triggered_by.value_or(trigger_of(run))},
                     {"triggering_user_name", run.triggering_user_name},
                     {"conf", user_value(run.conf)},
                     {"note", note.note},
                     {"dag_versions", std::move(versions)}},
                    {"last_scheduling_decision", "bundle_version"});
}

Json instance_view(const Exchange& in, const TaskInstance& instance) {
  const Rendered rendered = rendered_of(in.store(), in.scope, instance).value_or(Rendered{});
  const RunKey key{instance.dag_id, instance.run_id};
  const Run run = in.store().run(key).value_or(Run{});
  const DagPtr dag = in.store().dag(instance.dag_id);
  const Task* task = dag ? dag->find(instance.task_id) : nullptr;
  const bool follows_dag = task != nullptr && instance.pool.empty();
  const Json operator_name = task != nullptr ? Json(task->operator_name) : Json();
  return with_nulls(
      {{"id", uuid_of(fmt::format("{}/{}/{}/{}", key.dag_id, key.run_id, instance.task_id, instance.map_index))},
       {"task_id", instance.task_id},
       {"dag_id", instance.dag_id},
       {"dag_run_id", instance.run_id},
       {"map_index", instance.map_index},
       {"logical_date", run.logical_date},
       {"run_after", run.run_after},
       {"start_date", instance.start_date},
       {"end_date", instance.end_date},
       {"duration", time_between(instance.start_date, instance.end_date)},
       {"state", instance.state == TaskState::None ? Json() : Json(instance.state)},
       {"error", instance.error},
       {"try_number", instance.try_number},
       {"max_tries", instance.max_tries},
       {"task_display_name", task != nullptr ? task->display_name.value_or(task->task_id) : instance.task_id},
       {"dag_display_name", dag ? dag->display_name.value_or(key.dag_id) : key.dag_id},
       {"pool", follows_dag ? task->pool : instance.pool},
       {"pool_slots", follows_dag ? task->pool_slots : instance.pool_slots},
       {"queue", task != nullptr ? Json(task->queue) : Json()},
       {"priority_weight", task != nullptr ? Json(task->priority) : Json()},
       {"operator", operator_name},
       {"operator_name", operator_name},
       {"queued_when", instance.start_date},
       {"executor_config", "{}"},
       {"note", note_on(in.store(), in.scope, key, instance.task_id, instance.map_index).note},
       {"rendered_map_index",
        instance.map_index < 0 ? Json() : Json(rendered.map_label.value_or(std::to_string(instance.map_index)))},
       {"rendered_fields", user_value(rendered.fields)},
       {"dag_version", version_view(in, key.dag_id, instance.dag_version)}},
      {"hostname", "unixname", "scheduled_when", "pid", "executor", "trigger", "triggerer_job"});
}

Response instance_collection(const Exchange& in, const std::vector<TaskInstance>& instances) {
  return collection(in, "task_instances", Page<TaskInstance>{instances, std::ssize(instances)}, instance_view);
}

void set_note(const Exchange& in, const RunKey& run, const std::optional<std::string>& note, const std::string& task_id,
              int map_index) {
  const Note old = note_on(in.store(), in.scope, run, task_id, map_index);
  put_note(in.store(), run, unmasked_if_given(in, "note", note, old.note), task_id, map_index);
}

}  // namespace etesian::api
