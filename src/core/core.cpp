#include "core/core.hpp"

#include "core/approvals.hpp"
#include "core/deferral.hpp"

namespace etesian {
namespace {

/// A schedule's rest after a deletion holds up its new dates too.
constexpr Duration longest_rest = std::chrono::seconds(30);

}  // namespace

Step Core::start(Instant now) {
  now_ = now;
  for (const Pool& pool : history_.pools()) pools_[pool.name] = pool;
  if (options_.test_run) {
    reload(*options_.test_run);
    return take_step();
  }
  for (const DagStatus& status : history_.dag_statuses()) {
    schedules_[status.dag_id].status = status;
    dags_to_review_.insert(status.dag_id);
  }
  for (const Callback& callback : history_.unfinished_callbacks()) callbacks_.add(callback);
  for (const RunKey& key : history_.live_runs()) reload(key);
  if (const auto timer = history_.earliest_deadline_timer()) note_deadlines({*timer});
  return take_step();
}

Step Core::notice(const Changes& changes, Instant now) {
  now_ = now;
  std::set<RunKey> to_reload;
  for (const std::string& dag_id : changes.deleted_dags) refresh_dag(dag_id, to_reload);
  for (const DagStatus& status : changes.dags) refresh_dag(status.dag_id, to_reload);
  for (const Backfill& backfill : changes.backfills) dags_to_review_.insert(backfill.dag_id);
  for (const Callback& callback : changes.callbacks) callbacks_.add(callback);
  for (const RunKey& key : changes.deleted_runs) {
    callbacks_.forget(key.dag_id, key.run_id);
    dags_to_review_.insert(key.dag_id);
    notify(key.dag_id, "");
  }
  for (const Approval& approval : changes.approvals) notify(approval.dag_id, topic_of(approval));
  for (const QueuedAsset& queued : changes.queued_assets) dags_to_review_.insert(queued.dag_id);
  note_deadlines(changes.deadline_timers);
  for (const Run& run : changes.runs) {
    to_reload.insert(run.key());
    notify(run.dag_id, "");
  }
  for (const TaskInstance& task : changes.tasks) {
    to_reload.insert({task.dag_id, task.run_id});
    notify(task.dag_id, task.task_id);
  }
  if (!changes.pools.empty() || !changes.deleted_pools.empty()) {
    for (const Pool& pool : changes.pools) pools_[pool.name] = pool;
    for (const std::string& name : changes.deleted_pools) pools_.erase(name);
    // Whether a deferred task holds slots is up to its pool.
    for (auto& [serial, run] : runs_) {
      for (int index = 0; index < std::ssize(run.nodes); ++index) {
        if (run.nodes[index].record.state == TaskState::Deferred) account(run, index);
      }
    }
    ready_.reopen();
  }
  for (const RunKey& key : to_reload) {
    reload(key);
    dags_to_review_.insert(key.dag_id);
  }
  return take_step();
}

Step Core::attempt_ended(const std::string& attempt_id, const Outcome& outcome, Instant now) {
  now_ = now;
  if (const auto attempt = attempts_like(attempt_id).extract(attempt_id)) {
    end_attempt(runs_.at(attempt.mapped().serial), attempt.mapped().index, outcome);
  } else if (const std::optional<Callback> callback = callbacks_.end(attempt_id, outcome, now)) {
    step_.changes.callbacks.push_back(*callback);
    const auto schedule = schedules_.find(callback->dag_id);
    const bool is_unloaded = schedule != schedules_.end() && !schedule->second.status.is_current();
    if (is_unloaded && outcome.outcome == Ending::NotStarted) callbacks_.set_aside(*callback);
    const auto serial = serial_of_.find({callback->dag_id, callback->run_id});
    if (serial != serial_of_.end() && callback->task_id) {
      const ActiveRun& run = runs_.at(serial->second);
      if (const auto at = run.dag->positions.find(*callback->task_id); at != run.dag->positions.end()) {
        const std::vector<int>& instances = run.nodes[at->second].instances;
        const auto map_index = static_cast<size_t>(callback->subject.value().map_index);
        wake({run.serial, map_index < instances.size() ? instances[map_index] : at->second});
      }
    }
  }
  return take_step();
}

Step Core::search_ended(const FileSearch& search, bool is_found, Instant now) {
  now_ = now;
  const auto awaited = searches_.find(search.ref);
  if (awaited == searches_.end() || awaited->second != search.id) return {};
  searches_.erase(awaited);
  ActiveRun* run = find_run(search.ref.serial);
  if (run != nullptr && run->record.state == RunState::Running) {
    const TaskInstance& record = run->nodes[search.ref.index].record;
    if (record.wait && !is_finished(record.state)) check_wait(*run, search.ref.index, is_found);
  }
  return take_step();
}

// Each branch changes one run or DAG at most before it reads the history, which is therefore never out of date.
// Dispatch comes last, so that every ready task is in line before the best is chosen.
std::optional<Step> Core::advance(Instant now) {
  now_ = now;
  fire_timers();
  const auto limit = static_cast<size_t>(options_.parallelism);
  if (!runs_to_review_.empty()) {
    if (ActiveRun* run = find_run(runs_to_review_.extract(runs_to_review_.begin()).value())) review_run(*run);
  } else if (!dags_to_review_.empty()) {
    review_dag(dags_to_review_.extract(dags_to_review_.begin()).value());
  } else if (next_deadline_ && *next_deadline_ <= now_) {
    fire_deadline();
  } else if (accepting_ && callbacks_.has_ready() && callbacks_.running() < limit) {
    const Callback callback = callbacks_.start(new_id());
    step_.changes.callbacks.push_back(callback);
    step_.launches.push_back({callback.attempt_id.value(), history_.dag(callback.dag_id),
                              history_.run({callback.dag_id, callback.run_id}).value(), callback.subject, callback});
  } else if (accepting_ && ready_.has_candidates() && attempts_.size() < limit) {
    dispatch();
  } else {
    return std::nullopt;
  }
  return take_step();
}

std::optional<Instant> Core::next_wake() const {
  std::optional<Instant> earliest = next_deadline_;
  if (!timers_.empty()) earliest = std::min(timers_.begin()->first, earliest.value_or(Instant::max()));
  if (!dag_timers_.empty()) earliest = std::min(dag_timers_.begin()->first, earliest.value_or(Instant::max()));
  return earliest;
}

void Core::accept_work(bool accepting) {
  if (accepting && !accepting_) {
    for (const auto& [dag_id, schedule] : schedules_) dags_to_review_.insert(dag_id);
  }
  accepting_ = accepting;
}

Step Core::take_step() {
  note_deadlines(step_.changes.deadline_timers);
  if (dirty_.size() > 1) step_.changes.tasks.reserve(step_.changes.tasks.size() + dirty_.size());
  for (const TaskRef ref : dirty_) {
    ActiveRun* run = find_run(ref.serial);
    if (run != nullptr && std::exchange(run->nodes[ref.index].dirty, false)) {
      step_.changes.tasks.push_back(run->nodes[ref.index].record);
    }
  }
  dirty_.clear();
  // It is all vectors, which a move leaves empty.
  return std::move(step_);
}

void Core::refresh_dag(const std::string& dag_id, std::set<RunKey>& to_reload) {
  notify(dag_id, "");
  const std::optional<DagStatus> status = history_.dag_status(dag_id);
  Schedule& schedule = schedules_[dag_id];
  if (!status) {
    while (!schedule.runs.empty()) unload(runs_.at(*schedule.runs.begin()).record.key());
    callbacks_.forget(dag_id);
    if (schedule.wake_at) dag_timers_.erase({*schedule.wake_at, dag_id});
    schedules_.erase(dag_id);
    return;
  }
  const auto essence = [](const DagStatus& of) { return std::tuple(of.version, of.is_current(), of.is_paused); };
  const bool differs = essence(*status) != essence(schedule.status);
  if (differs) {
    for (const long long serial : schedule.runs) to_reload.insert(runs_.at(serial).record.key());
  }
  // A volatile file's dates can move although its version stays. A run that is already due is kept.
  if (!schedule.next || schedule.next->run_after > now_) schedule.next_is_known = false;
  schedule.later.clear();
  const bool is_rewound = status->last_interval_start < schedule.status.last_interval_start;
  // Airflow notices at the file's next parse, so scripts count on the time to delete more, or to trigger the date.
  if (is_rewound) schedule.rests_until = now_ + std::min(options_.timetable_refresh, longest_rest);
  if (differs || is_rewound) {
    schedule.next_is_known = false;
    schedule.question.reset();
    schedule.next.reset();
  }
  if (status->is_current()) callbacks_.take_up(dag_id);
  schedule.status = *status;
  dags_to_review_.insert(dag_id);
}

void Core::reload(const RunKey& key) {
  unload(key);
  std::optional<Run> record = history_.run(key);
  const auto has_process = [](const TaskInstance& task) { return task.attempt_id.has_value(); };
  if (record && (record->state == RunState::Running || std::ranges::any_of(history_.tasks(key), has_process))) {
    load(std::move(*record));
  }
}

void Core::load(Run record) {
  ActiveRun& run = runs_[++serials_];
  run.serial = serials_;
  run.record = std::move(record);
  run.dag = history_.dag(run.record.dag_id);
  ensure(run.dag != nullptr, "a stored run has a stored DAG");
  serial_of_[run.record.key()] = run.serial;
  const bool spans_runs = dialect_has(run.dag->dialect, "max_active_tasks_spans_runs");
  // Claims are copied often, and a short name needs no allocation.
  run.task_limit = {spans_runs ? "d " + run.record.dag_id : fmt::format("r {}", run.serial), 1,
                    run.dag->max_active_tasks};
  if (const auto found = schedules_.find(run.record.dag_id); found != schedules_.end()) {
    found->second.runs.insert(run.serial);
    const auto backfill = run.record.backfill_id ? history_.backfill(*run.record.backfill_id) : std::nullopt;
    const DagStatus& status = found->second.status;
    run.on_hold = !status.is_current() || (status.is_paused && !(backfill && backfill->ignores_pause));
  }

  run.nodes.resize(run.dag->tasks.size());
  for (int at = 0; at < std::ssize(run.nodes); ++at) {
    TaskNode& node = run.nodes[at];
    node.task = &run.dag->tasks[at];
    node.position = at;
    node.own.unfinished = 1;
    for (const int setup : node.task->indirect_setups) {
      node.indirect_setups.unfinished += in_step(*node.task, run.dag->tasks[setup]) ? 0 : 1;
    }
    for (const int parent : node.task->upstream) {
      if (in_step(*node.task, run.dag->tasks[parent])) continue;
      ++node.upstream.unfinished;
      node.setups.unfinished += run.dag->tasks[parent].is_setup ? 1 : 0;
    }
  }
  for (TaskInstance& instance : history_.tasks(run.record.key())) {
    const auto at = run.dag->positions.find(instance.task_id);
    const bool is_known = at != run.dag->positions.end();
    if (is_known && instance.map_index >= 0 && run.dag->tasks[at->second].length) {
      add_instance(run, at->second, std::move(instance));
      continue;
    }
    if (is_known && instance.map_index >= 0) {
      run.nodes[at->second].former_instances.push_back(static_cast<int>(run.nodes.size()));
    }
    TaskNode& node = is_known && instance.map_index < 0 ? run.nodes[at->second] : run.nodes.emplace_back();
    node.record = std::move(instance);
    node.present = true;
    ++run.unfinished;
  }
  for (int at = 0; at < std::ssize(run.dag->tasks); ++at) {
    if (run.nodes[at].present || run.nodes[at].instances.empty()) continue;
    run.nodes[at].record.state = TaskState::Removed;
    ++run.unfinished;
    show(run, at);
  }
  if (run.record.state == RunState::Running) adopt_tasks(run);
  for (int index = 0; index < std::ssize(run.nodes); ++index) {
    const TaskNode& node = run.nodes[index];
    if (!node.present) continue;
    if (const auto& id = node.record.attempt_id) attempts_like(*id)[*id] = {run.serial, index};
    account(run, index);
    wake({run.serial, index});
  }
  runs_to_review_.insert(run.serial);
}

void Core::unload(const RunKey& key) {
  const auto entry = serial_of_.extract(key);
  if (!entry) return;
  ActiveRun& run = runs_.at(entry.mapped());
  for (int index = 0; index < std::ssize(run.nodes); ++index) {
    TaskNode& node = run.nodes[index];
    if (node.dirty) step_.changes.tasks.push_back(node.record);
    if (const auto& id = node.record.attempt_id) attempts_like(*id).erase(*id);
    ready_.release(node.held);
    set_timer({run.serial, index}, node.wake_at, std::nullopt);
  }
  set_timer({run.serial, -1}, run.wake_at, std::nullopt);
  stop_watching(run);
  if (const auto found = schedules_.find(key.dag_id); found != schedules_.end()) found->second.runs.erase(run.serial);
  runs_.erase(entry.mapped());
}

void Core::fire_timers() {
  while (!timers_.empty() && timers_.begin()->first <= now_) {
    const TaskRef ref = timers_.extract(timers_.begin()).value().second;
    ActiveRun& run = runs_.at(ref.serial);
    if (ref.index < 0) {
      run.wake_at.reset();
      runs_to_review_.insert(ref.serial);
    } else {
      run.nodes[ref.index].wake_at.reset();
      wake(ref);
    }
  }
  while (!dag_timers_.empty() && dag_timers_.begin()->first <= now_) {
    dags_to_review_.insert(dag_timers_.extract(dag_timers_.begin()).value().second);
  }
}

void Core::set_timer(TaskRef ref, std::optional<Instant>& current, std::optional<Instant> at) {
  if (current) timers_.erase({*current, ref});
  current = at;
  if (at) timers_.insert({*at, ref});
}

void Core::wake(TaskRef ref) {
  ActiveRun* run = find_run(ref.serial);
  if (run == nullptr) return;
  if (!std::exchange(run->nodes[ref.index].due, true)) run->to_judge.push_back(ref.index);
  runs_to_review_.insert(ref.serial);
}

void Core::notify(const std::string& dag_id, const std::string& task_id) {
  const auto of_dag = watchers_.find(dag_id);
  if (of_dag == watchers_.end()) return;
  const auto topic = of_dag->second.extract(task_id);
  if (of_dag->second.empty()) watchers_.erase(of_dag);
  if (!topic) return;
  for (const TaskRef ref : topic.mapped()) wake(ref);
}

void Core::watch(TaskRef ref, const std::string& dag_id, const Names& task_ids) {
  for (const std::string& task_id : task_ids) {
    watchers_[dag_id][task_id].insert(ref);
    runs_.at(ref.serial).watched.emplace(dag_id, task_id);
  }
}

void Core::stop_watching(const ActiveRun& run) {
  for (const auto& [dag_id, task_id] : run.watched) {
    auto& topics = watchers_[dag_id];
    std::set<TaskRef>& refs = topics[task_id];
    refs.erase(refs.lower_bound({run.serial, 0}), refs.lower_bound({run.serial + 1, 0}));
    if (refs.empty()) topics.erase(task_id);
    if (topics.empty()) watchers_.erase(dag_id);
  }
}

Core::ActiveRun* Core::find_run(long long serial) {
  const auto found = runs_.find(serial);
  return found == runs_.end() ? nullptr : &found->second;
}

std::unordered_map<std::string, TaskRef>& Core::attempts_like(const std::string& attempt_id) {
  return is_trigger(attempt_id) ? triggers_ : attempts_;
}

std::string Core::new_id() { return fmt::format("{}-{}", options_.nonce, ++ids_); }

}  // namespace etesian
