#include "cli/dag_views.hpp"

#include "cli/common.hpp"
#include "ops/dags.hpp"
#include "store/dags.hpp"

namespace etesian::cli {
namespace {

std::string dot_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') quoted += '\\';
    quoted += letter;
  }
  return quoted + '"';
}

void write_group(const Dag& dag, const std::optional<std::string>& id, const std::string& indent, std::string& dot) {
  for (const Task& task : dag.tasks) {
    if (task.group != id) continue;
    dot += fmt::format("{}{} [tooltip={}]\n", indent, dot_string(task.task_id), dot_string(task.operator_name));
  }
  for (const Group& group : dag.groups) {
    if (group.parent != id) continue;
    dot += fmt::format("{0}subgraph {1} {{\n{0}\tlabel={2}\n", indent, dot_string("cluster_" + group.id),
                       dot_string(group.label.value_or(group.id)));
    write_group(dag, group.id, indent + "\t", dot);
    dot += indent + "}\n";
  }
}

std::string local_time(Instant instant, const TimeZone& zone) {
  const bool whole_minute = instant == std::chrono::floor<std::chrono::minutes>(instant);
  return cctz::format(whole_minute ? "%a %Y-%m-%d %H:%M %Z" : "%a %Y-%m-%d %H:%M:%S %Z", instant, zone);
}

}  // namespace

Json dag_details(Store& store, const Dag& dag, const Path& dags_folder) {
  const DagStatus status = store.dag_status(dag.dag_id).value_or(DagStatus{.file = dag.file});
  const auto [file, has_errors, has_limits, owners, next] = details_of(store, all_dags, dag, status);
  Json tags = Json::array();
  for (const std::string& tag : dag.tags) tags.push_back({{"name", tag}, {"dag_id", dag.dag_id}});
  return {{"dag_id", dag.dag_id},
          {"dag_display_name", dag.display_name.value_or(dag.dag_id)},
          {"is_paused", status.is_paused},
          {"is_stale", !status.is_active},
          {"last_parsed_time", file ? spaced_or_null(file->loaded_at) : Json()},
          {"bundle_name", only_bundle},
          {"bundle_version", nullptr},
          {"relative_fileloc", Path(status.file).lexically_relative(dags_folder).string()},
          {"fileloc", status.file},
          {"description", dag.description},
          {"timetable_summary", dag.schedule_summary()},
          {"timetable_partitioned", dag.partitioning.is_partitioned},
          {"allowed_run_types", dag.allowed_run_types.empty() ? Json() : Json(dag.allowed_run_types)},
          {"tags", tags},
          {"max_active_tasks", dag.max_active_tasks},
          {"max_active_runs", dag.max_active_runs},
          {"max_consecutive_failed_dag_runs", dag.max_consecutive_failed_runs},
          {"has_task_concurrency_limits", has_limits},
          {"has_import_errors", has_errors},
          {"next_dagrun_logical_date", next ? spaced_or_null(next->logical_date()) : Json()},
          {"next_dagrun_data_interval_start", next ? spaced_or_null(next->logical_date()) : Json()},
          {"next_dagrun_data_interval_end", next ? spaced_or_null(next->interval_end()) : Json()},
          {"next_dagrun_run_after", next ? spaced_or_null(next->run_after) : Json()},
          {"owners", owners},
          {"dialect", dag.dialect},
          {"timezone", dag.timezone},
          {"catchup", dag.catchup},
          {"wait_for_previous_run", dag.wait_for_previous_run},
          {"version", dag.version}};
}

std::string to_dot(const Dag& dag) {
  std::string dot = fmt::format("digraph {0} {{\n\tgraph [label={0} labelloc=t rankdir=LR]\n", dot_string(dag.dag_id));
  dot += "\tnode [shape=rectangle style=rounded]\n";
  write_group(dag, std::nullopt, "\t", dot);
  std::map<std::pair<std::string, std::string>, std::string> labels;
  for (const EdgeLabel& edge : dag.edge_labels) labels[{edge.from, edge.to}] = edge.label;
  for (const Task& task : dag.tasks) {
    for (const int position : task.downstream) {
      const std::string& below = dag.tasks[position].task_id;
      const auto label = labels.find({task.task_id, below});
      dot += fmt::format("\t{} -> {}{}\n", dot_string(task.task_id), dot_string(below),
                         label == labels.end() ? "" : fmt::format(" [label={}]", dot_string(label->second)));
    }
  }
  return dot + "}\n";
}

Json run_in_words(const Dag& dag, const ScheduledRun& run, Instant now) {
  const auto [start, end] = run.interval;
  const std::string period = start == end
                                 ? "the moment " + local_time(start, dag.zone)
                                 : fmt::format("{} until {}", local_time(start, dag.zone), local_time(end, dag.zone));
  const std::string when = run.run_after <= now ? "already due" : "in " + describe(run.run_after - now);
  const std::string starts = fmt::format("{} ({})", local_time(run.run_after, dag.zone), when);
  if (const auto& partition = run.partition)
    return {{"partition_key", partition->key}, {"partition_date", partition->date}, {"starts", starts}};
  return {{"logical_date", to_iso(start, dag.zone)}, {"covers", period}, {"starts", starts}};
}

}  // namespace etesian::cli
