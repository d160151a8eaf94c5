#pragma once

#include "core/core.hpp"
#include "store/store.hpp"

namespace etesian {

/// Monday 2024-01-01T00:00Z, when every World begins.
inline constexpr Instant new_year = std::chrono::sys_days(std::chrono::year(2024) / 1 / 1);

/// An empty store: in memory, or in a new schema of the PostgreSQL database that $ETESIAN_TEST_POSTGRES names.
[[nodiscard]] Store test_store(Sees sees = Sees::RealRuns);

/// The real core and store, driven as the scheduler drives them, with a clock that the caller moves and no processes.
class World {
 public:
  struct Report {
    std::string attempt_id;
    Outcome outcome;
  };
  /// A DAG document has been loaded. With `is_active` false, its file has since broken.
  struct Load {
    Json document;
    bool is_active = true;
  };
  /// Python has answered one of the core's questions.
  struct Reply {
    TimetableQuestion question;
    TimetableResult result;
  };
  using Event = std::variant<Report, Load, Command, Reply>;

  /// What one commit decided.
  struct Turn {
    std::vector<Launch> launches;
    Names stops;
    std::vector<TimetableQuestion> questions;
    std::vector<Answer> answers;
    /// Tasks that a command changed.
    std::vector<TaskInstance> overruled;
    /// Changes that `advance` made to runs and tasks.
    std::vector<Run> runs;
    std::vector<TaskInstance> tasks, dropped;
  };

  explicit World(int parallelism, Store empty = test_store()) : store(std::move(empty)), parallelism_(parallelism) {}

  static constexpr int all_steps = -1;
  /// Handles the events and what is due in one transaction, on a new core if the last has crashed.
  Turn turn(const std::vector<Event>& events, int most_steps = all_steps);
  /// The same, but the process dies before the commit.
  void turn_and_crash(const std::vector<Event>& events);
  /// What a scheduler that started now would do. Nothing is changed.
  Turn second_opinion();
  void crash() { core_.reset(); }

  [[nodiscard]] bool is_up() const { return core_ != nullptr; }
  [[nodiscard]] Core& core() { return *core_; }
  /// It counts from the next start.
  void set_parallelism(int limit) { parallelism_ = limit; }
  [[nodiscard]] int parallelism() const { return parallelism_; }

  Store store;
  Instant now = new_year;

 private:
  Turn work(std::unique_ptr<Core>& core, const std::vector<Event>& events, int most_steps = all_steps);
  Changes load(const Load& file);

  int parallelism_;
  int cores_ = 0;
  std::unique_ptr<Core> core_;
};

}  // namespace etesian
