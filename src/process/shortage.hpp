#pragma once

#include <string_view>

#include "base/diagnostic.hpp"

namespace etesian {

/// Something could not be started for lack of processes, memory, descriptors or disk. That is no fault of the task's.
class Shortage : public Failure {
 public:
  using Failure::Failure;
};

/// As `fail_with_errno`, but it throws a Shortage if errno tells of one.
[[noreturn]] void fail_to_start(std::string_view action);

}  // namespace etesian
