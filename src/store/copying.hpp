#pragma once

#include "store/store.hpp"

namespace etesian {

/// Copies every table of an SQLite store into one on a server, in one transaction, and returns how many rows each has.
/// A target that has runs, users, Variables or Connections is refused.
std::vector<std::pair<std::string, long long>> copy_store(Store& from, Store& to);

}  // namespace etesian
