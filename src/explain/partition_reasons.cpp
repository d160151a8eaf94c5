#include "explain/partition_reasons.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "core/asset_rules.hpp"
#include "core/partition_rules.hpp"
#include "store/partitions.hpp"

namespace etesian {
namespace {

std::string quoted_asset(const AssetRef& asset) {
  return fmt::format("'{}'", asset.name.value_or(asset.uri.value_or(asset.alias.value_or(""))));
}

std::string lack_in_window(const PartitionSource& source) {
  const MappedKey& rule = source.rule;
  if (!rule.fault.empty()) return fmt::format("a window of '{}', whose mapper failed ({})", source.name, rule.fault);
  const long long size = std::ssize(rule.window.value());
  if (rule.needed > size)
    return fmt::format("{} keys of '{}', whose window has only {}", rule.needed, source.name, size);
  Names lacking = keys_lacking(source);
  const long long more = rule.needed - (size - std::ssize(lacking));
  for (std::string& key : lacking) key = fmt::format("'{}'", key);
  return fmt::format("{} of '{}' ({}{})", counted(more, "more key"), source.name,
                     more < std::ssize(lacking) ? "among " : "", in_a_row(lacking));
}

/// `updated` are the assets that count already. Nothing is said of a part that they meet.
std::string lack_within(const AssetCondition& condition, const PendingPartition& partition,
                        const std::vector<QueuedAsset>& updated, bool is_nested) {
  if (condition.asset) {
    const auto source = std::ranges::find_if(partition.sources, [&](const PartitionSource& one) {
      return condition.asset->names(one.name, one.uri, one.aliases);
    });
    return source == partition.sources.end() ? "an update of " + quoted_asset(*condition.asset)
                                             : lack_in_window(*source);
  }
  Names parts;
  for (const AssetCondition& part : condition.parts) {
    if (!is_met(part, updated)) parts.push_back(lack_within(part, partition, updated, true));
  }
  const std::string text = fmt::format("{}", fmt::join(parts, condition.needs_all ? " and " : " or "));
  return is_nested && parts.size() > 1 ? "(" + text + ")" : text;
}

}  // namespace

std::string lack_of(const Dag& dag, const PendingPartition& partition) {
  // The service has yet to see this version of the DAG.
  if (partition.mappers != dag.partitioning.mappers) return "nothing: other mappers made it, so it will be dropped";
  const std::vector<QueuedAsset> updated = updated_assets(partition);
  if (is_met(dag.triggered_by.value(), updated)) return "nothing";
  return lack_within(*dag.triggered_by, partition, updated, false);
}

Reason reason_of_partitions(Store& store, const Dag& dag) {
  constexpr size_t most_shown = 3;
  Reason reason{"partitions"};
  const std::vector<PendingPartition> pending = store.pending_partitions(dag.dag_id);
  if (const size_t unmapped = store.unmapped_updates(dag.dag_id, -1).size(); unmapped > 0) {
    reason.text = fmt::format("waits for the service to put {} to its partition mappers",
                              counted(static_cast<long long>(unmapped), "update"));
  } else if (pending.empty()) {
    Names assets;
    for (const AssetRef& asset : dag.triggered_by.value().refs()) assets.push_back(quoted_asset(asset));
    reason.text = fmt::format("waits for updates of {} that have partition keys", in_a_row(assets));
  } else {
    Names lines;
    for (size_t at = pending.size() - std::min(pending.size(), most_shown); at < pending.size(); ++at) {
      lines.push_back(fmt::format("'{}' needs {}", pending[at].partition_key, lack_of(dag, pending[at])));
    }
    reason.text = fmt::format("waits for {}{}: {}", counted(std::ssize(pending), "partition"),
                              lines.size() < pending.size() ? ", of which the latest" : "", fmt::join(lines, "; "));
    if (lines.size() < pending.size()) reason.commands = {command_line({"partitions", "pending", dag.dag_id})};
  }
  if (const auto fault = recent_partition_fault(store, dag.dag_id)) reason.text += "; " + *fault;
  return reason;
}

}  // namespace etesian
