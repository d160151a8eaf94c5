#include "protocol/job_result.hpp"

#include "core/deferral.hpp"

namespace etesian {

JobResult read_result(Json json) {
  try {
    return read_message<JobResult>(std::move(json));
  } catch (const std::exception& error) {
    return {Ending::Failed, fmt::format("the task's result cannot be read: {}", error.what())};
  }
}

Outcome read_outcome(const JobResult& result) {
  try {
    auto outcome = Json(result).get<Outcome>();
    if (outcome.wait && is_deferral(*outcome.wait) && !outcome.wait->deferral) throw Failure("it has no deferral");
    if (outcome.outlets) std::ranges::for_each(*outcome.outlets, check_asset_ref);
    return outcome;
  } catch (const std::exception& error) {
    return {Ending::Failed, fmt::format("the task's result cannot be read: {}", error.what())};
  }
}

}  // namespace etesian
