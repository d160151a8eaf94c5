#include "ops/backend_values.hpp"

#include <fmt/format.h>

#include "executor/backend_lookup.hpp"
#include "executor/helper_job.hpp"

namespace etesian {

Json look_in_backend(Workspace& workspace, std::string_view kind, const std::string& key) {
  if (workspace.settings().text("secrets", "backend").empty()) return nullptr;
  Toolkit& kit = workspace.toolkit();
  const Json answer = run_helper_job(kit, backend_job(kit.loader, kind, key, false)).value();
  for (const Diagnostic& fault : member_or<std::vector<Diagnostic>>(answer, "warnings")) {
    fmt::print(stderr, "warning: {}\n", fault.cause);
  }
  return member_or<Json>(answer, "value");
}

}  // namespace etesian
