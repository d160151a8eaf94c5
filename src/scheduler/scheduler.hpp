#pragma once

#include "core/core.hpp"
#include "executor/executor.hpp"
#include "executor/file_searcher.hpp"
#include "executor/timetables.hpp"

namespace etesian {

struct SchedulerOptions {
  /// For `dags test`: the one run to drive.
  std::optional<Run> test_run;
  /// Each is told of each step, once it is committed.
  std::vector<std::function<void(const Step&)>> observers;
  /// Told why work has stopped, and with nothing when it goes on again.
  std::function<void(const std::optional<Diagnostic>&)> on_trouble;
  std::function<void()> on_dag_deleted = [] {};
  /// Asked at the start of each turn. If so, the core is made anew from the store.
  std::function<bool()> others_may_have_written = [] { return false; };
  /// For `dags test --mark-success-pattern`: the tasks that succeed without being run.
  Names marked_success;
  /// The hooks that plugins' listeners have.
  Names listeners;
};

/// New work stops a little before the disk is full, so that what is running can still be recorded.
[[nodiscard]] std::optional<Diagnostic> lack_of_room(const Settings& settings);

/// Joins the core, the store and the executor. Each turn takes what has happened, lets the core answer, commits all of
/// it at once, and only then acts. A turn that cannot be committed is taken again from the store.
class Scheduler {
 public:
  Scheduler(EventLoop& loop, const Settings& settings, Store& store, HelperJobs& helpers, BackendRouter& backends,
            Executor& executor, SchedulerOptions options);

  /// Runs `write`, which applies its changes, in a turn; perhaps more than once. `then` follows the commit.
  void commit(std::function<Changes()> write, std::function<void()> then);
  void submit(const Command& command, std::function<void(const Answer&)> then);
  void read_queue();
  /// Fails the test run and stops its tasks. Teardowns and callbacks that have not started are not made.
  void abandon_test_run();
  /// From now on results are stored, but no run, task or callback starts.
  void start_no_more() { is_stopping_ = true; }

  /// Everything is committed and nothing is going on.
  [[nodiscard]] bool is_idle() const { return core_ && core_->is_idle() && inbox_.empty() && !turn_is_due_; }
  [[nodiscard]] bool has_committed_all() const { return inbox_.empty(); }
  [[nodiscard]] bool is_healthy() const { return !trouble_; }

 private:
  struct Item {
    std::function<void()> write, then;
  };

  void enqueue(Item item);
  void request_turn();
  void turn();
  /// Discards the core and repeats the turn: at once, or after a second if there is `trouble` to report.
  void take_turn_again(std::optional<Diagnostic> trouble);
  void stop_dags_behind(const Diagnostic& refusal);
  /// If the database refuses the outcome, another takes its place for the next turn.
  void store_outcome(const std::string& attempt_id, Outcome& outcome);
  /// False if the core has more to do.
  bool decide_and_commit();
  void check_still_writer();
  void take(Step step);
  void act(const Step& step, Inputs::Memo& memo);
  Answer carry(const Command& command);
  void report(std::optional<Diagnostic> trouble);

  EventLoop& loop_;
  const Settings& settings_;
  Store& store_;
  HelperJobs& helpers_;
  BackendRouter& backends_;
  Executor& executor_;
  SchedulerOptions options_;
  RunIdRule run_ids_;
  TimetableQueue timetables_{loop_, settings_, helpers_};
  FileSearcher searcher_{loop_};
  std::optional<Core> core_;
  std::optional<long long> token_;
  std::vector<Item> inbox_;
  std::vector<Step> steps_;
  std::optional<Diagnostic> trouble_;
  /// The DAGs whose records the database refused in this turn, and those stopped for that since the last commit.
  std::set<std::string> refused_dags_, stopped_dags_;
  /// An outcome that the database refused has been replaced, so the turn can be repeated at once.
  bool has_remedy_ = false;
  bool turn_is_due_ = false, queue_is_due_ = false, is_abandoned_ = false, is_stopping_ = false;
  Subscription wake_;
};

}  // namespace etesian
