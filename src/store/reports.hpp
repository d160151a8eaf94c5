#pragma once

#include "store/store.hpp"

// Listings for people. The scheduler needs none of them.
namespace etesian {

/// Encrypts the jobs that are with workers, and their results, again, with the first key.
void reseal_remote_attempts(Store& store);

}  // namespace etesian
