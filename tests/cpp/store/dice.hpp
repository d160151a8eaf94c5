#pragma once

#include <random>

#include "world.hpp"

// The simulator's random choices. They depend on the seed alone, whatever the standard library.
namespace etesian {

/// Every simulated DAG fires this often, `simulated_ticks` times from `new_year` on.
inline constexpr std::chrono::minutes simulated_period{10};
inline constexpr int simulated_ticks = 4;
/// The error of a try that a TaskFailedEvent ends.
inline constexpr const char* failed_by_trigger = "its trigger failed it";

class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  int below(size_t count) { return static_cast<int>(engine_() % count); }
  bool one_in(size_t count) { return below(count) == 0; }
  template <class Range>
  auto pick(const Range& range) {
    return *std::next(range.begin(), below(range.size()));
  }

  /// A DAG's document. Another call with the same id and `depends_on_past` gives an edit of it.
  Json document(const std::string& dag_id, bool depends_on_past, bool catchup);
  /// How a task's process ends when things may go wrong.
  Outcome outcome(const Launch& launch, Instant now);
  /// Something that a user might ask for; it may well be refused.
  Command command(Store& store, const std::string& dag_id);
  /// An update of an asset that p1 is scheduled on, from outside any task.
  Command keyed_update();
  /// A clear or a mark of one mapped instance and what is below it, if the DAG has such an instance.
  std::optional<std::pair<TaskInstance, Command>> order_for_one_item(Store& store, const std::string& dag_id);

 private:
  Json task(int position, bool depends_on_past);
  void add_teardown(Json& tasks);
  void add_mapping(Json& tasks);
  void add_assets(Json& dag);
  void add_partitions(Json& dag);
  Instant tick() { return new_year + simulated_period * below(simulated_ticks); }

  std::mt19937 engine_;
};

}  // namespace etesian
