#include "protocol/job_payload.hpp"

#include "config/code_root.hpp"

namespace etesian {

JobPayload make_payload(JobKind kind, const std::string& file, const Settings& settings, Json details) {
  return {.job = kind,
          .file = file,
          .dags_folder = code_root(file, settings),
          .plugins_folder = settings.path("core", "plugins_folder"),
          .others = std::move(details)};
}

void set_start_of_try(JobPayload& payload, Instant start) {
  Json& task = payload.others;
  if (payload.job == JobKind::Attempt && member_or(task, "reschedules", 0) == 0 &&
      !optional_member<Json>(task, "resume"))
    task["start_date"] = start;
}

}  // namespace etesian
