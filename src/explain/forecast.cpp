#include "explain/forecast.hpp"

#include <climits>

#include "explain/schedule_walk.hpp"

namespace etesian {
namespace {

/// The id of every run that is only assumed.
constexpr const char* settled_run = "before the plan";

/// As Store::task orders a mapped task's instances.
int rank_of(TaskState state) {
  constexpr std::array ranking{TaskState::Failed,  TaskState::UpstreamFailed, TaskState::None,
                               TaskState::Success, TaskState::Skipped,        TaskState::Removed};
  return static_cast<int>(std::ranges::find(ranking, is_finished(state) ? state : TaskState::None) - ranking.begin());
}

auto instances_in(Forecast::Entry& entry, const std::string& task_id) {
  return std::pair(entry.tasks.lower_bound({task_id, -1}), entry.tasks.upper_bound({task_id, INT_MAX}));
}

}  // namespace

void Forecast::add_dag(DagPtr dag, DagStatus status) {
  for (const AssetRef& asset : dag->triggered_by ? dag->triggered_by->refs() : std::vector<AssetRef>{}) {
    consumers_.emplace_back(asset, dag->dag_id);
  }
  DagRecords& records = dags_[dag->dag_id];
  records.dag = std::move(dag);
  records.settled = status.last_interval();
  records.status = std::move(status);
}

void Forecast::apply(Changes&& changes) {
  for (DagStatus& status : changes.dags) dags_.at(status.dag_id).status = status;
  for (Run& changed : changes.runs) put(std::move(changed));
  for (TaskInstance& changed : changes.tasks) {
    Entry* entry = find(changed.dag_id, changed.run_id);
    TaskInstance& kept = entry->tasks[{changed.task_id, changed.map_index}];
    kept = std::move(changed);
    if (kept.state != TaskState::None) touches_.push_back({entry, &kept});
  }
  for (const TaskInstance& task : changes.dropped) {
    const auto gone = find(task.dag_id, task.run_id)->tasks.extract({task.task_id, task.map_index});
    if (gone) std::erase_if(touches_, [&](const Touch& touch) { return touch.task == &gone.mapped(); });
  }
  for (const AssetEvent& event : changes.asset_events) {
    last_event_id_ = event.id;
    for (const std::string& dag_id : asset_consumers(event)) dags_.at(dag_id).events.push_back(event);
  }
  for (const QueuedAsset& queued : changes.queued_assets) dags_.at(queued.dag_id).queue.push_back(queued);
  for (const AssetDelivery& delivery : changes.asset_deliveries) {
    dags_.at(delivery.dag_id).queue.clear();
    dags_.at(delivery.dag_id).events.clear();
  }
}

void Forecast::put(Run run) {
  DagRecords& records = dags_.at(run.dag_id);
  const Place place{run.position(), run.run_id};
  Entry*& entry = records.by_id[run.run_id];
  if (entry == nullptr) records.in_order[place] = entry = &entries_.emplace_back();
  if (run.state == RunState::Queued) {
    records.queued[place] = entry;
  } else {
    records.queued.erase(place);
  }
  entry->run = std::move(run);
  entry->dag = records.dag.get();
  touches_.push_back({entry});
}

Forecast::Entry* Forecast::find(const std::string& dag_id, const std::string& run_id) {
  if (last_found_ != nullptr && last_found_->run.dag_id == dag_id && last_found_->run.run_id == run_id)
    return last_found_;
  const auto records = dags_.find(dag_id);
  if (records == dags_.end()) return nullptr;
  const auto entry = records->second.by_id.find(run_id);
  return last_found_ = entry == records->second.by_id.end() ? nullptr : entry->second;
}

std::vector<DagStatus> Forecast::dag_statuses() {
  std::vector<DagStatus> statuses;
  for (const auto& [dag_id, records] : dags_) statuses.push_back(records.status);
  return statuses;
}

std::optional<DagStatus> Forecast::dag_status(const std::string& dag_id) {
  const auto records = dags_.find(dag_id);
  return records == dags_.end() ? std::nullopt : std::optional(records->second.status);
}

DagPtr Forecast::dag(const std::string& dag_id) {
  const auto records = dags_.find(dag_id);
  return records == dags_.end() ? nullptr : records->second.dag;
}

std::optional<Run> Forecast::run(const RunKey& key) {
  const Entry* entry = find(key.dag_id, key.run_id);
  return entry == nullptr ? std::nullopt : std::optional(entry->run);
}

std::optional<Run> Forecast::run_at(const std::string& dag_id, Instant logical_date) {
  const auto found = dags_.find(dag_id);
  if (found == dags_.end()) return std::nullopt;
  const DagRecords& records = found->second;
  for (auto at = records.in_order.lower_bound({logical_date, ""});
       at != records.in_order.end() && at->first.first == logical_date; ++at) {
    if (at->second->run.logical_date) return at->second->run;
  }
  if (!records.settled || logical_date > records.settled->start) return std::nullopt;
  const auto due = runs_around(*records.dag, logical_date, Measured::ByLogicalDate, std::nullopt).at_or_after;
  if (!due || due->interval.start != logical_date) return std::nullopt;
  return Run{dag_id, settled_run, RunType::Scheduled, RunState::Success, logical_date};
}

std::optional<Run> Forecast::run_before(const Run& run, Predecessors which) {
  const auto& in_order = dags_.at(run.dag_id).in_order;
  for (auto at = std::make_reverse_iterator(in_order.lower_bound({run.position(), run.run_id})); at != in_order.rend();
       ++at) {
    const Run& earlier = at->second->run;
    if (which != Predecessors::Any && !earlier.logical_date) continue;
    if (which != Predecessors::NotManual || earlier.run_type != RunType::Manual) return earlier;
  }
  return std::nullopt;
}

std::vector<Run> Forecast::latest_runs(const std::string& dag_id, int limit) {
  std::vector<Run> runs;
  const auto& in_order = dags_.at(dag_id).in_order;
  for (auto at = in_order.rbegin(); at != in_order.rend() && std::ssize(runs) != limit; ++at)
    runs.push_back(at->second->run);
  return runs;
}

std::vector<Run> Forecast::queued_runs(const std::string& dag_id, const Backfill* /*backfill*/, int limit) {
  std::vector<Run> runs;
  for (const auto& [place, entry] : dags_.at(dag_id).queued) {
    if (std::ssize(runs) == limit) break;
    runs.push_back(entry->run);
  }
  return runs;
}

std::vector<TaskInstance> Forecast::tasks(const RunKey& key) {
  std::vector<TaskInstance> all;
  if (const Entry* entry = find(key.dag_id, key.run_id)) {
    all.reserve(entry->tasks.size());
    for (const auto& [id, instance] : entry->tasks) all.push_back(instance);
  }
  return all;
}

std::optional<TaskInstance> Forecast::task(const RunKey& key, const std::string& task_id) {
  if (key.run_id == settled_run && dag(key.dag_id)->find(task_id) != nullptr) {
    return TaskInstance{key.dag_id, key.run_id, task_id, -1, TaskState::Success};
  }
  Entry* entry = find(key.dag_id, key.run_id);
  if (entry == nullptr) return std::nullopt;
  const auto [first, last] = instances_in(*entry, task_id);
  const auto best =
      std::ranges::min_element(first, last, {}, [](const auto& one) { return rank_of(one.second.state); });
  return best == last ? std::nullopt : std::optional(best->second);
}

std::optional<TaskInstance> Forecast::instance(const RunKey& key, const std::string& task_id, int map_index) {
  const Entry* entry = find(key.dag_id, key.run_id);
  if (entry == nullptr || !entry->tasks.contains({task_id, map_index})) return std::nullopt;
  return entry->tasks.at({task_id, map_index});
}

std::vector<TaskState> Forecast::states_of(const RunKey& key, const std::string& task_id) {
  if (key.run_id == settled_run && task(key, task_id)) return {TaskState::Success};
  Entry* entry = find(key.dag_id, key.run_id);
  if (entry == nullptr) return {};
  std::vector<TaskState> states;
  const auto [first, last] = instances_in(*entry, task_id);
  for (auto at = first; at != last; ++at) states.push_back(at->second.state);
  return states;
}

long long Forecast::count_results(const RunKey& run, const std::string& task_id, const std::string& /*key*/) {
  const auto [first, last] = instances_in(*find(run.dag_id, run.run_id), task_id);
  return std::count_if(first, last, [](const auto& one) { return one.second.state == TaskState::Success; });
}

bool Forecast::has_task_before(const std::string& dag_id, const std::string& task_id, Instant logical_date) {
  return std::ranges::any_of(dags_.at(dag_id).in_order, [&](const auto& one) {
    return one.first.first < logical_date && task(one.second->run.key(), task_id);
  });
}

Names Forecast::asset_consumers(const AssetEvent& event) {
  Names dag_ids;
  for (const auto& [asset, dag_id] : consumers_) {
    const bool is_new = dag_ids.empty() || dag_ids.back() != dag_id;
    if (is_new && asset.names(event.name, event.uri, event.aliases) && !dags_.at(dag_id).status.is_paused)
      dag_ids.push_back(dag_id);
  }
  return dag_ids;
}

}  // namespace etesian
