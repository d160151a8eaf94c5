#pragma once

#include "core/core.hpp"
#include "explain/forecast.hpp"
#include "explain/plan.hpp"

namespace etesian {

/// Notes when the runs and tasks of a plan begin and cease to wait.
class WaitLog {
 public:
  WaitLog(Forecast& forecast, const Core& core) : forecast_(forecast), core_(core) {}

  /// Call it once the core has come to rest.
  void review(Instant now);
  [[nodiscard]] std::vector<PlannedWait> take(const void* run_or_task);

 private:
  void note(const void* record, std::string text, Instant now);
  std::string awaited(const Assessment& assessment, const Dag& dag, const TaskInstance* task);

  Forecast& forecast_;
  const Core& core_;
  /// By the address of the record in the forecast, which never moves.
  std::unordered_map<const void*, std::vector<PlannedWait>> waits_;
};

}  // namespace etesian
