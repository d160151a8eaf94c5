#pragma once

#include "base/diagnostic.hpp"

namespace etesian {

/// The database could not be read or written. Trying again may work, as after a full disk or a restart of the server.
class StoreFailure : public Failure {
 public:
  using Failure::Failure;
};

/// The database will never take this value: a key too long for its index, say, or text outside its encoding.
class ValueRefused : public Failure {
 public:
  using Failure::Failure;
};

}  // namespace etesian
