#include "ops/backend_values.hpp"

#include <fmt/format.h>

#include "executor/helper_job.hpp"

namespace etesian {

Json look_in_backend(Workspace& workspace, std::string_view kind, const std::string& key) {
  if (workspace.settings().text("secrets", "backend").empty()) return nullptr;
  const JobPayload job = make_payload(JobKind::Secret, "", workspace.settings(), SecretDetails{std::string(kind), key});
  const JobResult answer = run_helper_job(workspace.toolkit(), job).value();
  for (const Diagnostic& fault : answer.warnings) fmt::print(stderr, "warning: {}\n", fault.cause);
  return answer.value;
}

}  // namespace etesian
