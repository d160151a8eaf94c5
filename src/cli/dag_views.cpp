#include "cli/dag_views.hpp"

#include <set>

#include "cli/common.hpp"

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
  const std::optional<DagFile> file = store.dag_file(status.file);
  std::set<std::string> owners;
  bool has_limits = false;
  for (const Task& task : dag.tasks) {
    owners.insert(task.owner);
    has_limits = has_limits || task.max_active_tis_per_dag || task.max_active_tis_per_dagrun;
  }
  Json tags = Json::array();
  for (const std::string& tag : dag.tags) tags.push_back({{"name", tag}, {"dag_id", dag.dag_id}});
  const std::vector<ScheduledRun> next = upcoming_runs(store, dag, clock_now(), 1);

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
          {"tags", tags},
          {"max_active_tasks", dag.max_active_tasks},
          {"max_active_runs", dag.max_active_runs},
          {"max_consecutive_failed_dag_runs", dag.max_consecutive_failed_runs},
          {"has_task_concurrency_limits", has_limits},
          {"has_import_errors", file && !file->errors.empty()},
          {"next_dagrun_logical_date", next.empty() ? Json() : spaced_or_null(next[0].interval.start)},
          {"next_dagrun_data_interval_start", next.empty() ? Json() : spaced_or_null(next[0].interval.start)},
          {"next_dagrun_data_interval_end", next.empty() ? Json() : spaced_or_null(next[0].interval.end)},
          {"next_dagrun_run_after", next.empty() ? Json() : spaced_or_null(next[0].run_after)},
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

std::vector<ScheduledRun> upcoming_runs(Store& store, const Dag& dag, Instant now, size_t count) {
  if (dag.schedule_hold || !store.dag_status(dag.dag_id).value_or(DagStatus{}).is_active) return {};
  if (dag.timetable->is_opaque()) {
    const auto foreseen = store.dag_status(dag.dag_id).value_or(DagStatus{}).foreseen;
    return foreseen ? std::vector{*foreseen} : std::vector<ScheduledRun>{};
  }
  // A continuous DAG's later runs depend on when this one ends.
  if (dag.timetable->waits_for_active_runs()) count = 1;
  std::optional<Interval> last = store.dag_status(dag.dag_id).value_or(DagStatus{}).last_interval();
  std::vector<ScheduledRun> runs;
  while (runs.size() < count) {
    const std::optional<ScheduledRun> next = dag.timetable->next(last, dag.restriction, now);
    if (!next) break;
    runs.push_back(*next);
    last = next->interval;
  }
  return runs;
}

Json run_in_words(const Dag& dag, const ScheduledRun& run, Instant now) {
  const auto [start, end] = run.interval;
  const std::string period = start == end
                                 ? "the moment " + local_time(start, dag.zone)
                                 : fmt::format("{} until {}", local_time(start, dag.zone), local_time(end, dag.zone));
  const std::string when = run.run_after <= now ? "already due" : "in " + describe(run.run_after - now);
  return {{"logical_date", to_iso(start, dag.zone)},
          {"covers", period},
          {"starts", fmt::format("{} ({})", local_time(run.run_after, dag.zone), when)}};
}

}  // namespace etesian::cli
