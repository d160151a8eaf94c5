#pragma once

#include "base/diagnostic.hpp"

namespace etesian {

/// A use case says no. The API chooses its status by `code`, such as "not_found" or "conflict".
struct Refused : Failure {
  Refused(std::string its_code, Diagnostic why) : Failure(std::move(why)), code(std::move(its_code)) {}

  std::string code;
};

}  // namespace etesian
