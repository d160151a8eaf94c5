#pragma once

#include <deque>
#include <set>

#include "core/outcome.hpp"

namespace etesian {

/// The callbacks that have yet to run. Those of one task go one at a time, in order. A DAG run's own callbacks go after
/// those of its tasks.
class CallbackQueue {
 public:
  void add(const Callback& callback);

  [[nodiscard]] bool can_start(int most_at_once) const {
    return !ready_.empty() && std::ssize(running_) < most_at_once;
  }
  [[nodiscard]] bool empty() const { return lines_.empty(); }
  [[nodiscard]] bool owes(const TaskInstance& task) const;

  /// Marks the next callback as running, and returns it. There must be one ready.
  [[nodiscard]] Callback start(std::string attempt_id);
  /// The callback as it now stands, or nothing if the attempt is not a callback's.
  [[nodiscard]] std::optional<Callback> end(const std::string& attempt_id, const Outcome& outcome, Instant now);

  /// Holds back a callback whose DAG doesn't load, and those behind it, until `take_up` is called for that DAG.
  void set_aside(const Callback& callback) { ready_.erase(owner_of(callback)); }
  void take_up(const std::string& dag_id);
  void forget(const std::string& dag_id, const std::optional<std::string>& only_run_id = std::nullopt);

 private:
  /// With a task's label, or "" for the run's own callbacks.
  using Owner = std::pair<RunKey, std::string>;

  static Owner owner_of(const Callback& callback);
  void consider(const Owner& owner);

  std::map<Owner, std::deque<Callback>> lines_;
  std::set<Owner> ready_;
  std::unordered_map<std::string, Owner> running_;
};

}  // namespace etesian
