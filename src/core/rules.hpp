#pragma once

#include "core/history.hpp"

// Whether a task may start. Each rule reads values and gives a verdict with its reason.
namespace etesian {

enum class Next { Run, Wait, Skip, FailUpstream };

enum class Why {
  NothingInTheWay,
  UpstreamUnfinished,
  UpstreamSucceeded,
  UpstreamFailed,
  UpstreamSkipped,
  NoUpstreamSucceeded,
  NoUpstreamFailed,
  SetupUnfinished,
  SetupFailed,
  SetupSkipped,
  ScopeUnfinished,
  BranchNotTaken,
  PastUnfinished,
  PastDownstreamUnfinished,
};

struct Verdict {
  Next next = Next::Run;
  Why why = Why::NothingInTheWay;
  /// How many tasks the reason is about.
  int count = 0;
};

[[nodiscard]] std::string describe(const Verdict& verdict);

/// How many of a task's relatives are in each state.
struct StateCounts {
  int succeeded = 0, failed = 0, upstream_failed = 0, skipped = 0, unfinished = 0;

  void add(TaskState state, int count = 1);
  [[nodiscard]] int broken() const { return failed + upstream_failed; }
  /// Which counts are above zero, which is all that a verdict's outcome depends on.
  [[nodiscard]] std::array<bool, 5> shape() const {
    return {succeeded > 0, failed > 0, upstream_failed > 0, skipped > 0, unfinished > 0};
  }
  [[nodiscard]] int total() const { return succeeded + broken() + skipped + unfinished; }
};

/// `setups` counts those of the direct `upstream` that are setups.
[[nodiscard]] Verdict judge_trigger_rule(TriggerRule rule, const StateCounts& upstream, const StateCounts& setups = {});

/// Whatever its trigger rule, a task needs the setups further up to have succeeded.
[[nodiscard]] Verdict judge_setups(const StateCounts& indirect_setups);

/// Nor can it run if a task that it is mapped over has ended without a result.
[[nodiscard]] Verdict judge_map_sources(const StateCounts& sources);

/// The run that `depends_on_past` looks at.
[[nodiscard]] std::optional<Run> past_run(const Dag& dag, const Run& run, History& history);

/// `depends_on_past` and `wait_for_downstream`.
[[nodiscard]] Verdict judge_past(const Dag& dag, const Task& task, const Run& run, History& history);

/// `wait_for_previous_run`: the run that this one must still wait for.
[[nodiscard]] std::optional<Run> blocking_run(const Dag& dag, const Run& run, History& history);

/// The pause after the try that has just failed. Back-off spreads retries by a hash, so it is the same on a replay.
[[nodiscard]] Duration retry_pause(const Task& task, const TaskInstance& instance, Duration ceiling);

}  // namespace etesian
