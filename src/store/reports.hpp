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

/// The runs whose logical dates are from `from` to `to`, both included; the earliest first. A run that has no logical
/// date is found only if neither bound is given.
[[nodiscard]] std::vector<Run> runs_in_range(Store& store, const std::string& dag_id, std::optional<Instant> from,
                                             std::optional<Instant> to);

}  // namespace etesian
