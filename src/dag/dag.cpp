#include "dag/dag.hpp"

#include <set>
#include <unordered_set>

#include "base/text.hpp"
#include "dialect_table.hpp"

namespace etesian {

const Names& Callbacks::on(CallbackEvent event) const {
  const std::array lists{&success, &failure, &retry, &skipped, &sla_miss};
  return *lists.at(static_cast<size_t>(event));
}

const Task* Dag::find(const std::string& task_id) const {
  const auto found = positions.find(task_id);
  return found == positions.end() ? nullptr : &tasks[found->second];
}

const Task& Dag::require(const std::string& task_id) const {
  if (const Task* task = find(task_id)) return *task;
  const std::string nearest = suggest(task_id, task_ids());
  throw Failure(Diagnostic{.where = {file, line},
                           .cause = fmt::format("DAG '{}' has no task '{}'", dag_id, task_id),
                           .fix = nearest.empty() ? "see `etesian tasks list " + dag_id + "`" : nearest});
}

std::string Dag::schedule_summary() const {
  std::string by_time = timetable->summary();
  if (partitioning.mappers) return "Partitioned Asset";
  if (partitioning.at_runtime && by_time == "None" && !triggered_by) return "PartitionedAtRuntime";
  if (!triggered_by) return by_time;
  const std::string by_asset = dialect_has(dialect, "asset_runs_get_a_logical_date") ? "Dataset" : "Asset";
  return by_time == "None" ? by_asset : by_asset + " or " + by_time;
}

Names Dag::task_ids() const {
  Names ids;
  for (const Task& task : tasks) ids.push_back(task.task_id);
  return ids;
}

Names Dag::group_ids() const {
  Names ids;
  for (const Group& group : groups) ids.push_back(group.id);
  return ids;
}

Names Dag::tasks_in_group(const std::string& group_id) const {
  std::set<std::string> inside{group_id};
  for (const Group& group : groups) {
    if (group.parent && inside.contains(*group.parent)) inside.insert(group.id);
  }
  Names ids;
  for (const Task& task : tasks) {
    if (task.group && inside.contains(*task.group)) ids.push_back(task.task_id);
  }
  return ids;
}

std::vector<int> Dag::reach(const std::vector<int>& starts, std::vector<int> Task::*edges) const {
  std::unordered_set<int> seen(starts.begin(), starts.end());
  std::vector<int> order = starts;
  for (size_t at = 0; at < order.size(); ++at) {
    for (const int next : tasks[order[at]].*edges) {
      if (seen.insert(next).second) order.push_back(next);
    }
  }
  return {order.begin() + std::ssize(starts), order.end()};
}

std::string version_of(Json document, bool is_volatile) {
  if (is_volatile) {
    const auto drop_values = [](Json& object) {
      for (const char* name :
           {"start_date", "end_date", "params", "param_forms", "description", "doc_md", "facts", "deadlines"})
        object.erase(name);
    };
    drop_values(document);
    for (Json& task : document["tasks"]) drop_values(task);
  }
  return digest(to_text(document));
}

bool dialect_has(int dialect, const char* name) {
  static const Json table = Json::parse(dialect_table);
  return table.at(name).at(std::to_string(dialect));
}

}  // namespace etesian
