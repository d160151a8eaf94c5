#pragma once

#include "world.hpp"

namespace etesian {

/// Stands in for Python's partition mappers. A key is a number, and the DAG's digest of its mappers names the rule:
///
/// - "same" keeps the key and its date;
/// - "pairs" rolls 0 and 1 up into "p0", 2 and 3 into "p2", and so on, and "either" needs only one of the pair;
/// - "twice" fans a key out into itself with "a" and with "b".
///
/// Any other key is refused.
[[nodiscard]] World::Reply answer_as_mappers(const TimetableQuestion& question);

}  // namespace etesian
