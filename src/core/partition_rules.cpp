#include "core/partition_rules.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.hpp"
#include "core/asset_rules.hpp"
#include "core/run_records.hpp"

namespace etesian {
namespace {

void insert_sorted(Names& names, const std::string& name) {
  const auto place = std::ranges::lower_bound(names, name);
  if (place == names.end() || *place != name) names.insert(place, name);
}

void count_towards(PendingPartition& partition, const AssetEvent& event, const MappedKey& rule,
                   std::optional<Instant> carried_date) {
  auto source = std::ranges::find_if(
      partition.sources, [&](const PartitionSource& one) { return one.name == event.name && one.uri == event.uri; });
  if (source == partition.sources.end())
    source = partition.sources.insert(source, PartitionSource{event.name, event.uri});
  source->rule = rule;
  insert_sorted(source->keys, event.partition_key.value());
  for (const std::string& alias : event.aliases) insert_sorted(source->aliases, alias);
  if (partition.event_ids.empty() || partition.event_ids.back() != event.id) partition.event_ids.push_back(event.id);
  if (!carried_date) return;
  const bool disagrees = partition.carried_date && partition.carried_date != carried_date;
  partition.carried_date = disagrees ? std::nullopt : carried_date;
}

bool is_ready(const Dag& dag, const PendingPartition& partition) {
  return is_met(dag.triggered_by.value(), updated_assets(partition));
}

/// The date that the mappers read in the key, unless they disagree; or, if none reads any, that of the updates.
std::optional<Instant> date_of(const PendingPartition& partition) {
  std::set<Instant> dates;
  for (const PartitionSource& source : partition.sources) {
    if (source.rule.has_unreadable_date) return std::nullopt;
    if (source.rule.date) dates.insert(*source.rule.date);
  }
  if (dates.empty()) return partition.carried_date;
  return dates.size() == 1 ? std::optional(*dates.begin()) : std::nullopt;
}

void make_runs(const Dag& dag, std::vector<PendingPartition> ready, Instant now, Changes& changes) {
  // A microsecond apart, so that they start in this order.
  Instant run_after = now - Duration(std::ssize(ready));
  for (PendingPartition& partition : ready) {
    run_after += Duration(1);
    const std::string unique = fmt::format("{} {} {}", dag.dag_id, partition.event_ids.back(), partition.partition_key);
    const Run run{.dag_id = dag.dag_id,
                  .run_id = fmt::format("asset_triggered__{}_{}", to_iso(run_after), digest(unique).substr(0, 8)),
                  .run_type = RunType::AssetTriggered,
                  .run_after = run_after,
                  .created_at = now,
                  .partition_key = partition.partition_key,
                  .partition_date = date_of(partition)};
    add_run(run, dag, changes);
    for (const long long id : partition.event_ids)
      changes.partitions.deliveries.push_back({dag.dag_id, id, run.run_id});
    changes.partitions.closed.push_back(std::move(partition));
  }
}

bool is_run_again(const Backfill& backfill, const std::vector<Run>& earlier) {
  if (!std::ranges::all_of(earlier, [](const Run& run) { return is_finished(run.state); })) return false;
  const Run& latest = *std::ranges::max_element(earlier, {}, &Run::start_date);
  return backfill.reprocess == Reprocess::Completed ||
         (backfill.reprocess == Reprocess::Failed && latest.state == RunState::Failed);
}

}  // namespace

std::optional<std::string> fault_of_partition_key(std::string_view key) {
  if (trim(key).empty()) return "a partition key cannot be blank";
  const auto starts_a_character = [](unsigned char byte) { return (byte & 0xC0) != 0x80; };
  if (std::ranges::count_if(key, starts_a_character) > 250) return "a partition key can have at most 250 characters";
  return std::nullopt;
}

Names keys_lacking(const PartitionSource& source) {
  Names lacking;
  if (!source.rule.window) return lacking;
  std::ranges::copy_if(*source.rule.window, std::back_inserter(lacking),
                       [&](const std::string& key) { return !std::ranges::binary_search(source.keys, key); });
  return lacking;
}

std::vector<QueuedAsset> updated_assets(const PendingPartition& partition) {
  std::vector<QueuedAsset> updated;
  for (const PartitionSource& source : partition.sources) {
    const MappedKey& rule = source.rule;
    const bool has_enough = !rule.window || std::ssize(*rule.window) - std::ssize(keys_lacking(source)) >= rule.needed;
    if (has_enough && rule.fault.empty())
      updated.push_back({partition.dag_id, source.name, source.uri, source.aliases});
  }
  return updated;
}

void take_mapped_updates(const Dag& dag, const std::vector<AssetEvent>& events, const std::vector<MappedUpdate>& mapped,
                         History& history, Instant now, Changes& changes) {
  std::vector<PendingPartition> touched;
  std::map<std::string, size_t> places;
  for (size_t at = 0; at < events.size(); ++at) {
    const AssetEvent& event = events[at];
    const MappedUpdate& update = mapped.at(at);
    changes.partitions.mapped.push_back({dag.dag_id, event.id});
    if (!update.fault.empty()) {
      changes.partitions.faults.push_back(
          {dag.dag_id, update.has_too_many ? PartitionTrouble::TooManyKeys : PartitionTrouble::NotMapped,
           fmt::format("the key '{}' of '{}' makes no run: {}", event.partition_key.value(), event.name,
                       update.fault)});
    }
    for (const MappedKey& target : update.keys) {
      const auto [place, is_new] = places.try_emplace(target.key, touched.size());
      if (is_new) {
        const PendingPartition blank{.dag_id = dag.dag_id,
                                     .partition_key = target.key,
                                     .mappers = dag.partitioning.mappers.value(),
                                     .created_at = now};
        touched.push_back(history.pending_partition(dag.dag_id, target.key).value_or(blank));
      }
      count_towards(touched[place->second], event, target, update.carried_date);
    }
  }
  std::vector<PendingPartition> ready;
  for (PendingPartition& partition : touched) {
    std::vector<PendingPartition>& list = is_ready(dag, partition) ? ready : changes.partitions.pending;
    list.push_back(std::move(partition));
  }
  make_runs(dag, std::move(ready), now, changes);
}

void review_pending_partitions(const Dag& dag, History& history, Instant now, Changes& changes) {
  std::vector<PendingPartition> ready;
  long long dropped = 0;
  for (PendingPartition& partition : history.pending_partitions(dag.dag_id)) {
    if (partition.mappers != dag.partitioning.mappers) {
      ++dropped;
      changes.partitions.closed.push_back(std::move(partition));
    } else if (is_ready(dag, partition)) {
      ready.push_back(std::move(partition));
    }
  }
  if (dropped > 0) {
    changes.partitions.faults.push_back({dag.dag_id, PartitionTrouble::Dropped,
                                         fmt::format("its assets or mappers have changed, so it no longer waits for {}",
                                                     counted(dropped, "partition"))});
  }
  make_runs(dag, std::move(ready), now, changes);
  if (dag.partitioning.mappers) return;
  for (const AssetEvent& event : history.unmapped_updates(dag.dag_id, -1)) {
    changes.partitions.mapped.push_back({dag.dag_id, event.id});
  }
}

std::vector<Run> backfill_runs_of_partitions(const Dag& dag, const Backfill& backfill,
                                             const std::vector<ScheduledRun>& due, History& history, Instant now) {
  std::vector<Run> runs;
  std::set<std::string> ids;
  for (ScheduledRun one : due) {
    // A backfill's dates are those of the partitions, so `run_offset` has no part in it.
    if (auto own = dag.timetable->partition_at(one.run_after)) one.partition = std::move(own);
    const std::optional<Instant> date = one.partition ? one.partition->date : std::nullopt;
    const std::vector<Run> earlier = date ? history.runs_of_partition(dag.dag_id, *date) : std::vector<Run>{};
    if (!earlier.empty() && !is_run_again(backfill, earlier)) continue;
    if (one.logical_date() && history.run_at(dag.dag_id, *one.logical_date())) continue;
    Run run = scheduled_run(dag, one, RunType::Backfill, history, now);
    run.backfill_id = backfill.id;
    run.conf = backfill.conf;
    if (ids.insert(run.run_id).second) runs.push_back(std::move(run));
  }
  return runs;
}

}  // namespace etesian
