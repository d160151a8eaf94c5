#include "core/asset_rules.hpp"

#include "base/text.hpp"
#include "core/run_records.hpp"

namespace etesian {
namespace {

void add_outlet_event(const AssetRef& asset, const std::vector<AssetReport>& reports, std::vector<AssetEvent>& events) {
  const auto is_this = [&](const auto& other) { return asset.names(other.name, other.uri, {}); };
  if (std::ranges::any_of(events, is_this)) return;
  AssetEvent event{
      .name = asset.name.value(), .uri = asset.uri.value(), .group = asset.group, .asset_extra = asset.extra};
  Names keys;
  for (const AssetReport& report : reports) {
    if (report.alias || !is_this(report)) continue;
    event.extra = report.extra;
    keys = report.partition_keys;
  }
  if (keys.empty()) events.push_back(event);
  for (const std::string& key : keys) events.emplace_back(event).partition_key = key;
}

/// As in Airflow, the same update sent through several aliases is one event.
std::vector<AssetEvent> events_through_aliases(const std::vector<AssetRef>& outlets,
                                               const std::vector<AssetReport>& reports) {
  std::vector<AssetEvent> events;
  std::map<std::array<std::string, 4>, size_t> positions;
  for (const AssetReport& report : reports) {
    if (!report.alias || std::ranges::count(outlets, report.alias, &AssetRef::alias) == 0) continue;
    const auto [at, is_new] =
        positions.try_emplace({report.name, report.uri, report.asset_extra, report.extra}, events.size());
    if (is_new) events.push_back({0, report.name, report.uri, report.group, report.asset_extra, report.extra});
    Names& aliases = events[at->second].aliases;
    const auto place = std::ranges::lower_bound(aliases, *report.alias);
    if (place == aliases.end() || *place != *report.alias) aliases.insert(place, *report.alias);
  }
  return events;
}

/// Airflow 2's: dated by the last event, and covering the periods of all the runs that sent one.
void date_by_events(Run& run, const std::vector<AssetEvent>& events, History& history) {
  while (history.run_at(run.dag_id, run.run_after)) run.run_after += Duration(1);
  run.logical_date = run.run_after;
  run.data_interval_start = Instant::max();
  run.data_interval_end = Instant::min();
  for (const AssetEvent& event : events) {
    run.data_interval_start = std::min(*run.data_interval_start, event.source_interval_start.value_or(event.timestamp));
    run.data_interval_end = std::max(*run.data_interval_end, event.source_interval_end.value_or(event.timestamp));
  }
}

}  // namespace

bool is_met(const AssetCondition& condition, const std::vector<QueuedAsset>& queue) {
  if (condition.asset) {
    return std::ranges::any_of(
        queue, [&](const QueuedAsset& one) { return condition.asset->names(one.name, one.uri, one.aliases); });
  }
  const auto part_is_met = [&](const AssetCondition& part) { return is_met(part, queue); };
  return condition.needs_all ? std::ranges::all_of(condition.parts, part_is_met)
                             : std::ranges::any_of(condition.parts, part_is_met);
}

Names record_event(AssetEvent event, History& history, Instant now, Changes& changes) {
  event.id = 1 + (changes.asset_events.empty() ? history.last_asset_event_id() : changes.asset_events.back().id);
  event.timestamp = now;
  Names consumers = event.is_test ? Names{} : history.asset_consumers(event);
  for (const std::string& dag_id : consumers) {
    // As in Airflow, an update with a key triggers only partitioned DAGs, and one without only the others.
    const DagPtr dag = history.dag(dag_id);
    if (dag->partitioning.mappers && event.partition_key) {
      changes.partitions.unmapped.push_back({dag_id, event.id});
    } else if (dag->partitioning.mappers) {
      changes.partitions.faults.push_back(
          {dag_id, PartitionTrouble::NoKey,
           fmt::format("an update of '{}' makes no run, since it has no partition key", event.name)});
    } else if (!event.partition_key) {
      const Names aliases = follows_alias_links(*dag) ? history.linked_aliases(event) : event.aliases;
      changes.queued_assets.push_back({dag_id, event.name, event.uri, aliases, now});
    }
  }
  changes.asset_events.push_back(std::move(event));
  return consumers;
}

Publication publish_outlets(const Task& task, const TaskInstance& instance, const Run& run, const Outcome& outcome,
                            History& history, Instant now, Changes& changes) {
  Publication done;
  std::vector<AssetEvent> events;
  const std::vector<AssetRef>& outlets = outcome.outlets ? *outcome.outlets : task.outlets;
  for (const AssetRef& outlet : outlets) {
    if (outlet.alias) continue;
    // As in Airflow, one that the task adds as it runs defines nothing.
    const auto is_same = [&](const AssetRef& own) { return own.name == outlet.name && own.uri == outlet.uri; };
    const bool defines = outlet.is_definition() && std::ranges::any_of(task.outlets, is_same);
    if (const auto asset = defines ? outlet : history.defined_asset(outlet)) {
      add_outlet_event(*asset, outcome.asset_events, events);
    } else {
      done.warnings.push_back(fmt::format("No DAG defines the asset '{}', so no event was recorded for it",
                                          outlet.name ? *outlet.name : outlet.uri.value()));
    }
  }
  std::ranges::move(events_through_aliases(outlets, outcome.asset_events), std::back_inserter(events));

  for (AssetEvent& event : events) {
    event.source_dag_id = run.dag_id;
    event.source_run_id = run.run_id;
    event.source_task_id = instance.task_id;
    event.source_map_index = instance.map_index;
    event.source_interval_start = run.data_interval_start;
    event.source_interval_end = run.data_interval_end;
    event.is_test = run.is_test;
    if (!event.partition_key) event.partition_key = run.partition_key;
    if (event.partition_key == run.partition_key) event.partition_date = run.partition_date;
    std::ranges::move(record_event(std::move(event), history, now, changes), std::back_inserter(done.consumers));
  }
  return done;
}

bool trigger_from_assets(const Dag& dag, History& history, Instant now, Changes& changes) {
  const std::vector<QueuedAsset> queue = history.queued_assets(dag.dag_id);
  if (dag.partitioning.mappers || queue.empty() || !is_met(dag.triggered_by.value(), queue)) return false;
  const std::vector<AssetEvent> events = history.undelivered_asset_events(dag.dag_id);
  if (events.empty()) return false;

  const bool is_dated = dialect_has(dag.dialect, "asset_runs_get_a_logical_date");
  Run run{.dag_id = dag.dag_id,
          .run_type = is_dated ? RunType::DatasetTriggered : RunType::AssetTriggered,
          .run_after = events.back().timestamp,
          .created_at = now};
  if (is_dated) date_by_events(run, events, history);
  run.run_id = fmt::format("{}__{}", name_of(run.run_type), to_iso(run.run_after));
  if (!is_dated) run.run_id += "_" + digest(fmt::format("{} {}", dag.dag_id, events.back().id)).substr(0, 8);
  add_run(run, dag, changes);
  for (const AssetEvent& event : events) changes.asset_deliveries.push_back({dag.dag_id, event.id, run.run_id});
  return true;
}

}  // namespace etesian
