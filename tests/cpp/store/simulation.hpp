#pragma once

#include "world.hpp"

namespace etesian {

/// Random DAGs, edits, commands, late and repeated reports, crashes and failovers, on the real core and store; then
/// calm, and all must end. Throws at the first broken promise. With `tells`, it prints the story. Returns the store
/// that it was given empty.
Store simulate(unsigned seed, bool tells, Store empty = test_store());

}  // namespace etesian
