#pragma once

#include "core/core.hpp"
#include "loader/requests.hpp"
#include "protocol/job_spec.hpp"

namespace etesian {

/// A TriggerDagRunOperator whose templates have been rendered.
struct Trigger {
  TriggerRun command;
  bool skip_if_exists = false;
  bool retry_if_exists = false;
  /// Its logical date is the time at which it was planned.
  bool is_dated_now = false;
  /// Lacks only the run's id.
  std::optional<Condition> wait;
};

/// How to do a task without Python: a command to run, a run to trigger, or an outcome that is known already.
struct NativePlan {
  using Work = std::variant<BashCommand, Trigger, Outcome>;

  Work work;
  Secrets secrets;
  /// It rests on a Variable, a Connection or the environment, of which a worker may have its own.
  bool has_read_variables = false;
};

/// Nothing if there is any doubt that the plan would give what the Python operator does.
[[nodiscard]] std::optional<NativePlan> plan_native(const Launch& launch, const Settings& settings, Store& store,
                                                    Requests& requests, bool test_mode);

[[nodiscard]] Outcome outcome_of(const Trigger& trigger, const Answer& answer);

}  // namespace etesian
