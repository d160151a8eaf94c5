#pragma once

#include "core/callback_queue.hpp"
#include "core/ready_queue.hpp"
#include "core/rules.hpp"
#include "core/waiting.hpp"

namespace etesian {

/// An attempt to start: of a task, or of a callback if `callback` is set.
struct Launch {
  std::string attempt_id;
  DagPtr dag;
  Run run;
  /// Absent only for the callback of a run that has no tasks.
  std::optional<TaskInstance> task;
  std::optional<Callback> callback;
};

/// A line for a task's log, about something that no process of the task could say.
struct TaskLogLine {
  TaskInstance task;
  std::string text;
  /// Someone must act, so it belongs in the service's own log too.
  bool needs_attention = false;
};

/// For a DAG's custom timetable. It is not stored: a new core asks again.
struct TimetableQuestion {
  std::string id;
  DagPtr dag;
  TimetableQuery query;
};

/// For a file sensor. A search can take any time, so it is made outside. It is not stored: a new core asks again.
struct FileSearch {
  std::string id;
  TaskRef ref;
  std::string pattern;
  bool recursive = false;
};

/// Apply `changes` before calling the core again, and commit them before acting on the rest.
struct Step {
  Changes changes;
  std::vector<Launch> launches;
  /// Attempts to end. Each is still to be reported as ended.
  Names stops;
  std::vector<TaskLogLine> notes;
  /// Each is to be answered through `timetable_answered`.
  std::vector<TimetableQuestion> questions;
  /// Each is to be answered through `search_ended`.
  std::vector<FileSearch> searches;
};

struct CoreOptions {
  /// Starts every id that this core makes, so no other core may have had it.
  std::string nonce;
  int parallelism = 32;
  Duration max_retry_delay = std::chrono::hours(24);
  /// How long a task's dependents and its next try wait for its callbacks.
  Duration callback_patience = std::chrono::seconds(2);
  /// For `dags test`: drive this one run, whatever the schedule and the paused flag say.
  std::optional<RunKey> test_run;
  /// How long a custom timetable's answer is trusted, since it may depend on anything. A deleted run stays away for
  /// no longer than this.
  Duration timetable_refresh = std::chrono::seconds(30);
  /// The hooks that plugins' listeners have.
  Names listeners;
};

/// Every scheduling decision. It has no clock, storage or process of its own: events and the time go in, and Steps come
/// out. If a Step cannot be committed, discard the core and start another.
class Core {
 public:
  Core(History& history, CoreOptions options) : history_(history), options_(std::move(options)) {}

  /// Takes up whatever the history says is unfinished.
  [[nodiscard]] Step start(Instant now);
  /// Learns of changes that others have applied: a command's, or the loader's.
  [[nodiscard]] Step notice(const Changes& changes, Instant now);
  /// A report that is late or repeated changes nothing.
  [[nodiscard]] Step attempt_ended(const std::string& attempt_id, const Outcome& outcome, Instant now);
  /// An answer to a question that has since been overtaken changes nothing.
  [[nodiscard]] Step timetable_answered(const TimetableQuestion& question, const TimetableResult& answer, Instant now);
  /// An answer for a wait that has since ended changes nothing.
  [[nodiscard]] Step search_ended(const FileSearch& search, bool is_found, Instant now);
  /// Does one piece of what is due. Call it until it gives nothing.
  [[nodiscard]] std::optional<Step> advance(Instant now);

  /// When `advance` will next have something to do without an event.
  [[nodiscard]] std::optional<Instant> next_wake() const;
  /// While false, no run is made and no attempt starts.
  void accept_work(bool accepting);
  /// No run is going on and no callback is owed.
  [[nodiscard]] bool is_idle() const { return runs_.empty() && callbacks_.empty(); }

 private:
  friend class Holds;

  struct TaskNode {
    TaskInstance record;
    /// Null for a task that the DAG no longer has.
    const Task* task = nullptr;
    /// The task's place in the DAG, which is also that of its first node. Only a mapped task has others.
    int position = -1;
    /// False for a task that its dates leave out of the run, and for a first node that instances have replaced.
    bool present = false;
    /// The state that other tasks see, which lags while callbacks hold it.
    TaskState shown = TaskState::None;
    /// These are kept in the first node for all of a task's. Parents that it is in step with are not tallied.
    StateCounts own, upstream, setups, indirect_setups;
    std::vector<int> instances;
    /// Its instances from before an edit unmapped it.
    std::vector<int> former_instances;
    bool is_sized = false;
    Claims held;
    std::optional<Instant> wake_at, held_until;
    bool offered = false, stop_sent = false, waits_on_past = false;
    bool dirty = false, due = false, is_to_show = false;
    /// Whether the run's counts include it.
    bool is_moving = false, is_stalled = false;
  };

  struct ActiveRun {
    long long serial = 0;
    Run record;
    DagPtr dag;
    /// One for each of the DAG's tasks, in order; then mapped instances, and tasks that it no longer has.
    std::deque<TaskNode> nodes;
    std::deque<int> to_judge;
    /// Tasks that a rule has ended. As in Airflow, those judged along with them don't see that yet.
    std::vector<int> to_show;
    /// The entries of `watchers_` that its tasks may be in, which it leaves when it is unloaded.
    std::set<std::pair<std::string, std::string>> watched;
    /// Tasks that are unfinished; that will change with no help from others; that wait on an earlier run.
    int unfinished = 0, moving = 0, stalled = 0;
    /// What each of its tasks needs under `max_active_tasks`.
    Claim task_limit;
    /// Its DAG is paused or does not load, so nothing new starts.
    bool on_hold = false;
    std::optional<Instant> wake_at;
  };

  struct Schedule {
    DagStatus status;
    std::set<long long> runs;
    /// Kept until it is made, so that a run due in a moment is not passed over as too old.
    std::optional<ScheduledRun> next;
    bool next_is_known = false;
    /// For a custom timetable: the runs that it gave after `next`, the question that is out, and when to ask again.
    std::deque<ScheduledRun> later;
    std::optional<std::string> question;
    Instant ask_again;
    /// No run is made before this.
    Instant rests_until;
    bool has_new_failure = false;
    std::optional<Instant> wake_at;
  };

  // core.cpp: events, timers, and runs coming into and out of memory.
  Step take_step();
  void refresh_dag(const std::string& dag_id, std::set<RunKey>& to_reload);
  void reload(const RunKey& key);
  void load(Run record);
  void unload(const RunKey& key);
  void fire_timers();
  void set_timer(TaskRef ref, std::optional<Instant>& current, std::optional<Instant> at);
  void wake(TaskRef ref);
  void notify(const std::string& dag_id, const std::string& task_id);
  void watch(TaskRef ref, const std::string& dag_id, const Names& task_ids);
  void stop_watching(const ActiveRun& run);
  ActiveRun* find_run(long long serial);
  std::unordered_map<std::string, TaskRef>& attempts_like(const std::string& attempt_id);
  std::string new_id();

  // core_tasks.cpp: a task's way from unscheduled to finished.
  void judge(ActiveRun& run, int index);
  void watch_past(const ActiveRun& run, int index);
  void schedule(ActiveRun& run, int index);
  void check_wait(ActiveRun& run, int index, std::optional<bool> has_file = std::nullopt);
  void dispatch();
  Claim pool_claim(const TaskNode& node) const;
  Claims claims_for(const ActiveRun& run, const TaskNode& node) const;
  void end_attempt(ActiveRun& run, int index, const Outcome& outcome);
  void end_try(ActiveRun& run, int index, const Outcome& outcome);
  void publish(ActiveRun& run, int index, const Outcome& outcome);
  void apply_skips(ActiveRun& run, int index, const Names& task_ids);
  void owe_callbacks(ActiveRun& run, int index, CallbackEvent event);
  void changed(ActiveRun& run, int index);
  void account(ActiveRun& run, int index);
  void show(ActiveRun& run, int index);

  // core_dependencies.cpp: whether a task's parents and its past let it run.
  Verdict judge_dependencies(ActiveRun& run, int index);
  bool leaves_out(const ActiveRun& run, const TaskNode& parent, const Task& child);
  static std::vector<int> unfinished_scope(const ActiveRun& run, const TaskNode& teardown);
  static bool awaits_its_level(const ActiveRun& run, const TaskNode& node);
  static bool awaits_setup_of_its_level(const ActiveRun& run, const Task& task);

  // core_deferral.cpp: tries that pause for a trigger or a person.
  void await_trigger(ActiveRun& run, int index, const Condition& condition);
  void end_trigger(ActiveRun& run, int index, const Outcome& outcome);
  /// Nothing once the task is back in line.
  std::optional<Poke> await_answer(ActiveRun& run, int index, const Condition& condition);
  void resume(ActiveRun& run, int index, Json next);

  // core_mapping.cpp: tasks with an instance for each item.
  void expand(ActiveRun& run, int index);
  std::optional<long long> measure(const ActiveRun& run, const Length& length, Names& unfinished);
  static void count_sources(const ActiveRun& run, const Length& length, StateCounts& sources);
  void resize(ActiveRun& run, int position, int length);
  void discard(ActiveRun& run, int index, const char* why);
  static int add_instance(ActiveRun& run, int position, TaskInstance record);
  static int peer(const ActiveRun& run, const TaskNode& node, int position);
  static std::vector<int> subjects(const ActiveRun& run, const TaskNode& node, int position);

  // core_edits.cpp: a run that meets a new version of its DAG.
  void adopt_tasks(ActiveRun& run);
  void take_over_former_instances(const ActiveRun& run, TaskNode& first) const;
  void remove_dropped(TaskInstance& record) const;
  void discard_former_instances(ActiveRun& run, int position);

  // core_runs.cpp: making, starting and ending runs.
  void review_run(ActiveRun& run);
  void finish_run(ActiveRun& run, RunState state, std::string reason);
  void review_dag(const std::string& dag_id);
  std::optional<Instant> start_queued(Schedule& schedule, const Dag& dag, const Backfill* backfill);
  void yield_to(Schedule& schedule, const Run& waiting);
  std::optional<Instant> create_due(Schedule& schedule, const Dag& dag);
  bool has_room(const Schedule& schedule, int limit) const;
  int running_runs(const Schedule& schedule, std::optional<long long> backfill_id) const;
  void save(const Run& record);
  void owe(Callback callback, const Names& names);

  // core_calls.cpp: what the core needs of Python besides tasks and their callbacks.
  bool consult(Schedule& schedule, const Dag& dag);
  static void take_next(Schedule& schedule);
  void note_deadlines(const std::vector<DeadlineTimer>& deadline_timers);
  void fire_deadline();
  void tell_listeners(const Run& run);
  void tell_listeners(const ActiveRun& run, int index, CallbackEvent event);
  void tell_listeners(const TaskInstance& task, std::string_view hook);

  History& history_;
  CoreOptions options_;
  Instant now_;
  Step step_;
  bool accepting_ = true;
  long long ids_ = 0, serials_ = 0;

  std::unordered_map<std::string, Schedule> schedules_;
  std::map<long long, ActiveRun> runs_;
  std::map<RunKey, long long> serial_of_;
  std::unordered_map<std::string, TaskRef> attempts_, triggers_;
  /// The id of the search that each file sensor is waiting on.
  std::map<TaskRef, std::string> searches_;
  std::unordered_map<std::string, Pool> pools_;
  ReadyQueue ready_;
  CallbackQueue callbacks_;
  /// No deadline timer is due before this.
  std::optional<Instant> next_deadline_;

  std::set<long long> runs_to_review_;
  std::set<std::string> dags_to_review_;
  std::vector<TaskRef> dirty_;
  /// A TaskRef with index -1 is the run's own timer.
  std::set<std::pair<Instant, TaskRef>> timers_;
  std::set<std::pair<Instant, std::string>> dag_timers_;
  /// Who to wake when a task of a DAG changes, by DAG id and task id; "" stands for the DAG's runs.
  std::unordered_map<std::string, std::unordered_map<std::string, std::set<TaskRef>>> watchers_;
};

}  // namespace etesian
