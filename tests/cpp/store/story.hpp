#pragma once

#include <gmock/gmock.h>

#include "world.hpp"

namespace etesian {

/// A World in a user's verbs. The DAG is "d" unless its members say otherwise, and "load@2" is the task `load` in the
/// run for 2 January. A callback is named by its own name: "alert@2".
class Story : public ::testing::Test {
 protected:
  /// `members` are those of the document. It is daily from 1 January with catchup, and the clock stands at noon on
  /// day `days`, so that many runs are due.
  void given(int days, std::string_view members);
  void load(std::string_view members, bool is_active = true);
  Answer ask(const Command& command);
  void end(const std::string& name, const Outcome& outcome = {Ending::Success});
  void fail(const std::string& name) { end(name, {Ending::Failed}); }
  /// Moves the clock, stopping whenever the core has asked to be woken, and at no other time.
  void pass(Duration time);
  void restart();

  /// The processes that are going, sorted and joined by spaces.
  [[nodiscard]] std::string running() const;
  /// "a=success b=none", by task id.
  [[nodiscard]] std::string tasks_on(int day, const std::string& dag_id = "d");
  /// "success running", the earliest first.
  [[nodiscard]] std::string runs(const std::string& dag_id = "d");
  [[nodiscard]] RunKey run_on(int day, const std::string& dag_id = "d");
  [[nodiscard]] static Instant day(int number) { return new_year + std::chrono::days(number - 1); }

  void happen(const std::vector<World::Event>& events);

  World world{4};
  std::map<std::string, Launch> processes;
  World::Turn last_turn;
};

}  // namespace etesian
