#pragma once

#include "core/context.hpp"
#include "core/run_graph.hpp"
#include "core/waiting.hpp"

namespace etesian {

/// `dags test` hears nothing of what other processes change, so it looks this often.
constexpr Duration test_poll = std::chrono::milliseconds(250);

/// A run that is running, or that still has a process. It takes its tasks from unscheduled to finished.
/// An `index` is that of a node in its RunGraph, and a `position` that of a task in its DAG.
class ActiveRun {
 public:
  /// `pause` is judge_pause's verdict: unless that is to run, nothing new starts.
  ActiveRun(CoreContext& context, RunSerial serial, Run record, Verdict pause);

  [[nodiscard]] const Run& record() const { return run_; }
  [[nodiscard]] RunSerial serial() const { return serial_; }
  [[nodiscard]] bool is_running() const { return run_.state == RunState::Running; }
  /// Nothing in it can move until an earlier run does.
  [[nodiscard]] bool is_stalled() const { return count(Activity::Moving) == 0 && count(Activity::Stalled) > 0; }

  /// Acts on each task that has been woken, and ends the run if that is due. Returns whether it can leave memory.
  [[nodiscard]] bool review();
  /// What a task needs in order to start. Nothing if it has left the ready queue.
  [[nodiscard]] std::optional<Demands> demands_of_queued(int index) const;
  void launch(int index);
  void attempt_ended(int index, const Outcome& outcome);
  void callback_ended(const TaskInstance& task);
  void search_ended(const FileSearch& search, bool is_found);
  void pools_changed();
  /// Puts a task's record in the step, if it has changed.
  void save(int index);
  /// Saves its tasks and gives up their pool slots, timers and subscriptions. Call it before the run leaves memory.
  void release();

  /// See Core::assess and Core::holders.
  [[nodiscard]] Assessment assess(const TaskInstance& task) const;
  void add_holders(const Limit& limit, std::vector<Subject>& holders) const;

 private:
  // active_run.cpp: the run as a whole, and what is derived from its tasks' records.
  [[nodiscard]] TaskRef ref(int index) const { return {serial_, index}; }
  [[nodiscard]] int count(Activity activity) const { return activities_[static_cast<size_t>(activity)]; }
  [[nodiscard]] int capacity_of(const std::string& pool, int slots) const;
  [[nodiscard]] Demands demands(const TaskNode& node, const std::string& pool, int slots) const;
  void enforce_timeout();
  void finish(RunState state, std::string reason);
  void end_task(int index, TaskState state, std::string error, std::optional<EndedBy> ended_by = {});
  void changed(int index);
  void account(int index);

  // active_run_verdicts.cpp: what to do with a task.
  [[nodiscard]] Verdict assess(int index) const;
  void act_on(int index);
  void subscribe_to_past(int index);

  // active_run_tries.cpp: the start and the end of a try.
  void schedule(int index);
  void end_try(int index, const Outcome& outcome);
  void publish(int index, const Outcome& outcome);
  void apply_skips(int index, const Names& task_ids);
  void fail_fast(const TaskNode& failed);
  void owe_callbacks(int index, CallbackEvent event);
  void save_xcoms(const TaskInstance& task, const Outcome& outcome);

  // active_run_waits.cpp: tries that pause for a sensor's condition, a trigger or a person.
  void poke(int index, std::optional<bool> has_file = std::nullopt);
  void await_trigger(int index, const Condition& condition);
  void end_trigger(int index, const Outcome& outcome);
  std::optional<Poke> await_answer(int index, const Condition& condition);
  void resume(int index, Json next);

  // active_run_shape.cpp: which instances the run has, as tasks are mapped and the DAG is edited.
  void expand(int index);
  void resize(int position, int length);
  void discard(int index, const char* why, std::optional<EndedBy> ended_by = {});
  void adopt_edits();
  void take_over_former_instances(int position);
  void discard_former_instances(int position);
  void remove_dropped(TaskInstance& record) const;

  CoreContext& context_;
  RunSerial serial_;
  Run run_;
  DagPtr dag_;
  Verdict pause_;
  /// What each of its tasks needs under `max_active_tasks`.
  Demand task_limit_;
  RunGraph graph_;
  /// How many tasks have each Activity. Nodes begin as idle without being counted, so that count means nothing.
  std::array<int, 3> activities_{};
  /// The tasks whose `awaits_end_of_round` is set.
  std::vector<int> ended_in_round_;
  /// The id of the search that each file sensor is waiting on.
  std::map<int, std::string> searches_;
};

/// The runs that are in memory. History is not, so it doesn't slow scheduling.
class ActiveRuns {
 public:
  explicit ActiveRuns(CoreContext& context) : context_(context) {}

  /// These replace what is in memory for the run. `status` is null for `dags test`, which ignores a pause.
  void load(Run record, const DagStatus* status);
  void reload(const RunKey& key, const DagStatus* status);
  void unload(const RunKey& key);

  [[nodiscard]] ActiveRun* find(RunSerial serial);
  [[nodiscard]] ActiveRun* find(const RunKey& key);
  /// In the order that they were loaded.
  [[nodiscard]] std::vector<const ActiveRun*> of_dag(const std::string& dag_id) const;
  [[nodiscard]] std::map<RunSerial, ActiveRun>& all() { return runs_; }

 private:
  CoreContext& context_;
  std::map<RunSerial, ActiveRun> runs_;
  std::map<RunKey, ActiveRun*> by_key_;
  RunSerial last_serial_ = 0;
};

}  // namespace etesian
