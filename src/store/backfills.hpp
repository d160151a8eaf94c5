#pragma once

#include "store/dag_scope.hpp"
#include "store/paging.hpp"
#include "store/store.hpp"

namespace etesian {

[[nodiscard]] std::optional<Backfill> find_backfill(Store& store, const DagScope& scope, long long id);
[[nodiscard]] Page<Backfill> page_of_backfills(Store& store, const DagScope& scope,
                                               const std::optional<std::string>& dag_id, const Paging& paging);

/// How many of a backfill's runs are in each state.
struct BackfillProgress {
  std::map<RunState, long long> runs;

  [[nodiscard]] long long count(RunState state) const { return runs.contains(state) ? runs.at(state) : 0; }
  [[nodiscard]] long long unfinished() const { return count(RunState::Queued) + count(RunState::Running); }
};

[[nodiscard]] BackfillProgress progress_of(Store& store, const DagScope& scope, const Backfill& backfill);
/// When its last run ended, if all have.
[[nodiscard]] std::optional<Instant> completion_of(Store& store, const DagScope& scope, const Backfill& backfill);

}  // namespace etesian
