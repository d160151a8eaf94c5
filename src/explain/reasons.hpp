#pragma once

#include "core/core.hpp"
#include "explain/wording.hpp"
#include "store/store.hpp"

namespace etesian {

/// Something that can be waited for. With no run id it is the run for `date` that doesn't exist yet, or else the DAG's
/// next run.
struct Awaitable {
  Subject subject;
  std::optional<Instant> date;

  auto operator<=>(const Awaitable&) const = default;
};

enum class Outlook {
  /// Time will move it on.
  Moves,
  /// It stays as it is until someone acts.
  Stuck,
  NeedsAll,
  NeedsOne,
};

/// One step of an explanation.
struct Reason {
  std::string code;
  /// What is said of the subject. If it waits for others, the name of one of them completes the sentence.
  std::string text;
  Outlook outlook = Outlook::Moves;
  std::vector<Awaitable> on;
  /// What would move it on: the likeliest first.
  Names commands;
  /// The sentence ends with the names of all that it waits for.
  bool names_all = false;
  std::optional<std::string> state;
  std::optional<Instant> logical_date;
  /// A failed try, whose log says more.
  std::optional<TaskInstance> failure;
};

/// For something that stays as it is until someone runs `etesian WORD...`.
[[nodiscard]] inline Reason stuck(std::string code, std::string text, const Names& words) {
  return {std::move(code), std::move(text), Outlook::Stuck, {}, {command_line(words)}};
}

/// Puts the core's verdicts, and what the store says of finished work, into words.
class Reasons {
 public:
  Reasons(Store& store, const Core& core, Instant now) : store_(store), core_(core), now_(now) {}

  [[nodiscard]] Reason of(const Awaitable& thing);
  /// The shortest name for `thing` that is clear after `beside` has been named, as when both are in the same run.
  [[nodiscard]] std::string name(const Awaitable& thing, const Awaitable& beside);

 private:
  // task_reasons.cpp
  Reason of_task(const Subject& subject, const Run& run, const Dag& dag);
  Reason of_finished(const TaskInstance& task, const Dag& dag);
  Reason of_unfinished(const TaskInstance& task, const Dag& dag);
  Reason of_limit(const Demand& demand);
  Reason of_condition(const TaskInstance& task, const Dag& dag);
  std::vector<Awaitable> unmet(const Condition& condition);

  // run_reasons.cpp
  Reason of_run(const Run& run, const Dag& dag);
  Reason of_finished(const Run& run, const Dag& dag);
  Reason of_missing_run(const Dag& dag, Instant date);
  Reason of_schedule(const Dag& dag);
  /// The reasons to wait that tasks, runs and schedules have in common.
  Reason of_wait(const Assessment& assessment, const Dag& dag);

  static std::vector<Awaitable> awaitables(const std::vector<Subject>& subjects);

  Store& store_;
  const Core& core_;
  Instant now_;
  std::map<Limit, std::vector<Awaitable>> holders_;
};

}  // namespace etesian
