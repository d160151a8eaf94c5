#pragma once

#include <deque>
#include <set>

#include "core/outcome.hpp"

namespace etesian {

/// The callbacks that are owed. Those of one task are made one at a time, in order, and a run's own come after its
/// tasks'.
class CallbackQueue {
 public:
  void add(const Callback& callback);

  [[nodiscard]] bool has_ready() const { return !ready_.empty(); }
  [[nodiscard]] bool empty() const { return lines_.empty(); }
  [[nodiscard]] size_t running() const { return running_.size(); }
  [[nodiscard]] bool owes(const TaskInstance& task) const;

  /// Marks the next call as running, and returns it. There must be one ready.
  [[nodiscard]] Callback start(std::string attempt_id);
  /// The call as it now stands, or nothing if the attempt is not a call's.
  [[nodiscard]] std::optional<Callback> end(const std::string& attempt_id, const Outcome& outcome, Instant now);

  /// Leaves a call that is ready, and those behind it, until its DAG's are taken up.
  void set_aside(const Callback& callback) { ready_.erase(owner_of(callback)); }
  void take_up(const std::string& dag_id);
  void forget(const std::string& dag_id, const std::optional<std::string>& only_run_id = std::nullopt);

 private:
  /// With a task's label, or "" for the run's own calls.
  using Owner = std::pair<RunKey, std::string>;

  static Owner owner_of(const Callback& callback);
  void consider(const Owner& owner);

  std::map<Owner, std::deque<Callback>> lines_;
  std::set<Owner> ready_;
  std::unordered_map<std::string, Owner> running_;
};

}  // namespace etesian
