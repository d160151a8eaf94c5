#pragma once

#include "config/settings.hpp"
#include "core/outcome.hpp"
#include "store/store.hpp"

namespace etesian {

/// By the ids of their attempts.
using Outcomes = std::map<std::string, Outcome>;

/// What to store in place of an outcome that the database has refused. What is only shown to people goes first; if
/// that is not enough, the attempt fails. Nothing if there is no more to leave out.
[[nodiscard]] std::optional<Outcome> in_place_of(const Outcome& refused, const Diagnostic& why);

/// Ends those attempts where no scheduler is running, and starts nothing. Call it inside a transaction, as the writer.
void store_outcomes(const Outcomes& outcomes, Store& store, const Settings& settings);

}  // namespace etesian
