#include "ops/run_ids.hpp"

#include <algorithm>
#include <cctype>

#include "base/text.hpp"
#include "loader/ignore_rules.hpp"

namespace etesian {

RunIdRule run_id_rule(const Settings& settings) {
  const std::string pattern(trim(settings.text("scheduler", "allowed_run_id_pattern")));
  if (pattern == "^[A-Za-z0-9_.~:+-]+$") return {};
  // Airflow allows these whatever the setting says.
  const auto usual = matcher_of_starts(R"(manual__\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\+00:00$)").value();
  return [pattern, usual, own = matcher_of_starts(pattern)](const std::string& id) -> std::optional<Diagnostic> {
    if (!own) return Diagnostic{.cause = own.error().cause, .fix = "correct [scheduler] allowed_run_id_pattern"};
    const auto is_control = [](unsigned char byte) { return std::iscntrl(byte) != 0; };
    if (id.empty() || id.size() > 250 || std::ranges::any_of(id, is_control))
      return Diagnostic{.cause = "a run id must have 1 to 250 bytes, and no control characters"};
    if (usual(id) || (!pattern.empty() && (*own)(id))) return std::nullopt;
    return Diagnostic{.cause = fmt::format("'{}' cannot be a run id", id),
                      .fix = fmt::format("give one that matches [scheduler] allowed_run_id_pattern, '{}'", pattern)};
  };
}

}  // namespace etesian
