#pragma once

#include "config/settings.hpp"
#include "core/outcome.hpp"
#include "store/store.hpp"

namespace etesian {

/// By the ids of their attempts.
using Outcomes = std::map<std::string, Outcome>;

/// Ends those attempts where no scheduler is running, and starts nothing. Call it inside a transaction, as the writer.
void store_outcomes(const Outcomes& outcomes, Store& store, const Settings& settings);

}  // namespace etesian
