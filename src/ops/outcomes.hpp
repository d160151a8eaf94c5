#pragma once

#include "config/settings.hpp"
#include "core/outcome.hpp"
#include "store/store.hpp"

namespace etesian {

/// By the ids of their attempts.
using Outcomes = std::map<std::string, Outcome>;

/// A smaller outcome to store when the database has refused one. It first drops what is only for display; if that is
/// refused too, the attempt fails. Nothing if there is no more to drop.
[[nodiscard]] std::optional<Outcome> in_place_of(const Outcome& refused, const Diagnostic& why);

/// Stores attempts' outcomes while no scheduler runs, and starts nothing. Call it inside a transaction, as the writer.
void store_outcomes(const Outcomes& outcomes, Store& store, const Settings& settings);

}  // namespace etesian
