#include "ops/backend_values.hpp"

#include <fmt/format.h>

#include "loader/helper_jobs.hpp"

namespace etesian {

Json look_in_backend(Workspace& workspace, std::string_view kind, const std::string& key) {
  if (workspace.settings().text("secrets", "backend").empty()) return nullptr;
  const JobResult answer = workspace.helpers().run(JobKind::Secret, SecretDetails{std::string(kind), key}).value();
  for (const Diagnostic& fault : answer.warnings) fmt::print(stderr, "warning: {}\n", fault.cause);
  return answer.value;
}

}  // namespace etesian
