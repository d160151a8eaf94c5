#pragma once

#include <functional>

#include "ops/workspace.hpp"

namespace etesian {

/// Has a command carried out and stored, and returns the answer's value. A refusal is thrown.
using Submit = std::function<Json(const Command&)>;

[[nodiscard]] inline Submit submitter(Workspace& workspace) {
  return [&workspace](const Command& command) { return workspace.submit(command); };
}

/// A use case says no. The API chooses its status by `code`, such as "not_found" or "conflict".
struct Refused : Failure {
  Refused(std::string its_code, Diagnostic why) : Failure(std::move(why)), code(std::move(its_code)) {}

  std::string code;
};

}  // namespace etesian
