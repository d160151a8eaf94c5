#pragma once

#include "store/store.hpp"

// Listings for people. The scheduler needs none of them.
namespace etesian {

/// Encrypts the jobs that are with workers, and their results, again, with the first key.
void reseal_remote_attempts(Store& store);

struct CallbackQuery {
  std::optional<std::string> dag_id, run_id;
  std::optional<CallbackState> state;
  int limit = -1;
};

/// The latest first.
[[nodiscard]] std::vector<Callback> find_callbacks(Store& store, const CallbackQuery& query);

struct BackfillProgress {
  Backfill backfill;
  /// How many of its runs are in each state.
  std::map<RunState, long long> runs;

  [[nodiscard]] long long count(RunState state) const { return runs.contains(state) ? runs.at(state) : 0; }
  [[nodiscard]] long long unfinished() const { return count(RunState::Queued) + count(RunState::Running); }
};

/// The latest first.
[[nodiscard]] std::vector<Backfill> find_backfills(Store& store, const std::optional<std::string>& dag_id);
[[nodiscard]] BackfillProgress progress_of(Store& store, const Backfill& backfill);

/// The runs whose logical dates are from `from` to `to`, both included; the earliest first. A run that has no logical
/// date is found only if neither bound is given.
[[nodiscard]] std::vector<Run> runs_in_range(Store& store, const std::string& dag_id, std::optional<Instant> from,
                                             std::optional<Instant> to);

}  // namespace etesian
