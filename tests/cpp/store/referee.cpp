#include "referee.hpp"

#include "core/core.hpp"
#include "core/deferral.hpp"
#include "core/run_records.hpp"
#include "dice.hpp"
#include "store/assets.hpp"
#include "store/database.hpp"

namespace etesian {
namespace {

void promise(bool holds, const char* what, const RunKey& run = {}, const std::string& task_id = {}) {
  if (!holds) throw Failure(fmt::format("broken promise: {} ({} {} {})", what, run.dag_id, run.run_id, task_id));
}

const Task& task_of(const Launch& launch) { return launch.dag->require(launch.task.value().task_id); }

std::optional<TaskInstance> stored_now(Store& store, const TaskInstance& task) {
  return store.database().first<TaskInstance>(
      "task_instance WHERE dag_id = ? AND run_id = ? AND task_id = ? AND map_index = ?", task.dag_id, task.run_id,
      task.task_id, task.map_index);
}

/// Whether a parent in this state lets a task start, under a rule that asks something of every parent.
bool allows(TriggerRule rule, TaskState parent) {
  switch (rule) {
    case TriggerRule::AllSuccess:
      return parent == TaskState::Success;
    case TriggerRule::AllFailed:
      return parent == TaskState::Failed || parent == TaskState::UpstreamFailed;
    case TriggerRule::AllSkipped:
      return parent == TaskState::Skipped;
    case TriggerRule::NoneFailed:
    case TriggerRule::NoneFailedMinOneSuccess:
      return parent == TaskState::Success || parent == TaskState::Skipped;
    case TriggerRule::NoneSkipped:
      return is_finished(parent) && parent != TaskState::Skipped;
    case TriggerRule::AllDone:
      return is_finished(parent);
    default:
      return true;
  }
}

/// The states of which one parent must be in one, under a rule that asks no more. None for the other rules.
std::set<TaskState> one_needed(TriggerRule rule) {
  if (rule == TriggerRule::OneSuccess) return {TaskState::Success};
  if (rule == TriggerRule::OneFailed) return {TaskState::Failed, TaskState::UpstreamFailed};
  if (rule == TriggerRule::OneDone) return {TaskState::Success, TaskState::Failed};
  return {};
}

bool is_above(const Dag& dag, const Task& upper, const Task& lower) {
  return std::ranges::any_of(lower.upstream, [&](int parent) {
    return &dag.tasks[parent] == &upper || is_above(dag, upper, dag.tasks[parent]);
  });
}

bool is_in_scope(const Dag& dag, const Task& work, const Task& teardown) {
  return teardown.is_teardown && teardown.trigger_rule != TriggerRule::Always && is_above(dag, work, teardown) &&
         std::ranges::any_of(teardown.upstream, [&](int parent) {
           return dag.tasks[parent].is_setup && is_above(dag, dag.tasks[parent], work);
         });
}

}  // namespace

void Referee::committed(const std::vector<World::Event>& events, const World::Turn& turn) {
  follow_reschedules(events, turn);
  follow_keyed_updates(events);
  check_new_consumer();
  check_retry_decisions(events);
  for (const World::Event& event : events) {
    const auto* command = std::get_if<Command>(&event);
    if (command != nullptr && std::holds_alternative<DeleteDag>(*command))
      last_orphaned_event_ = world_.store.last_asset_event_id();
  }
  promise(!world_.store.database().first<int>(
              "SELECT 1 FROM task_instance WHERE state = 'failed' AND error = ? AND try_number <= max_tries",
              std::string(failed_by_trigger)),
          "a task that its trigger fails has its retries");
  auto answer = turn.answers.begin();
  for (const World::Event& event : events) {
    if (const auto* report = std::get_if<World::Report>(&event)) {
      triggers_.erase(report->attempt_id);
      const auto ended = open_.extract(report->attempt_id);
      if (!ended || report->outcome.outcome != Ending::Success) continue;
      const TaskKey key{ended.mapped().run.key(), label_of(ended.mapped().task.value())};
      const auto stored = stored_now(world_.store, *ended.mapped().task);
      if (stored && stored->state == TaskState::Success) succeeded_.insert(key);
    } else if (const auto* command = std::get_if<Command>(&event)) {
      const auto* deletion = std::get_if<DeleteDag>(command);
      if (!(answer++)->refusal && deletion != nullptr) forget_dag(deletion->dag_id);
    }
  }
  for (const TaskInstance& task : turn.overruled) succeeded_.erase({{task.dag_id, task.run_id}, label_of(task)});
  for (const TaskInstance& task : turn.tasks) {
    if (task.state == TaskState::Removed) succeeded_.erase({{task.dag_id, task.run_id}, label_of(task)});
  }
  // A task that an edit makes mapped loses its record, and would count its tries afresh if it were unmapped again.
  for (const TaskInstance& task : turn.dropped) {
    const TaskKey key{{task.dag_id, task.run_id}, task.task_id};
    std::erase_if(tries_, [&](const auto& one) { return std::get<0>(one) == key; });
  }
  for (const Run& run : turn.runs) {
    if (run.state == RunState::Running) check_active_runs(run);
  }
  for (const Launch& launch : turn.launches) {
    promise(attempt_ids_.insert(launch.attempt_id).second, "an attempt id is used once", launch.run.key());
    if (launch.callback) continue;
    check_trigger(launch);
    if (is_trigger(launch.attempt_id)) continue;
    check_may_start(launch);
    open_.emplace(launch.attempt_id, launch);
    check_limits(launch);
  }
  const Names stored = world_.store.open_attempts();
  for (const auto& [id, launch] : open_) {
    promise(std::ranges::count(stored, id) == 1, "an attempt stays on record until it ends", launch.run.key());
  }
}

void Referee::check_retry_decisions(const std::vector<World::Event>& events) {
  for (const World::Event& event : events) {
    const auto* report = std::get_if<World::Report>(&event);
    if (report == nullptr || !report->outcome.retry_decision || !open_.contains(report->attempt_id)) continue;
    const Launch& launch = open_.at(report->attempt_id);
    const auto stored = stored_now(world_.store, launch.task.value());
    if (!stored || stored->state != TaskState::UpForRetry || stored->try_number != launch.task->try_number) continue;
    const RetryDecision& decision = *report->outcome.retry_decision;
    promise(decision.action != RetryAction::Fail, "a policy that says to fail is obeyed", launch.run.key());
    promise(stored->try_number <= stored->max_tries, "a policy adds no try", launch.run.key());
    if (decision.action == RetryAction::Retry && decision.delay) {
      promise(stored->not_before == stored->end_date.value() + *decision.delay, "a policy's delay is kept",
              launch.run.key());
    }
  }
}

void Referee::follow_reschedules(const std::vector<World::Event>& events, const World::Turn& turn) {
  for (const World::Event& event : events) {
    const auto* report = std::get_if<World::Report>(&event);
    if (report == nullptr || report->outcome.outcome != Ending::Reschedule || !open_.contains(report->attempt_id)) {
      continue;
    }
    const TaskInstance& task = open_.at(report->attempt_id).task.value();
    // It counts for nothing if the task was cleared or stopped meanwhile.
    const auto stored = stored_now(world_.store, task);
    if (stored && stored->try_number == task.try_number && stored->reschedules > task.reschedules) {
      rescheduled_.insert({{task.dag_id, task.run_id}, label_of(task)});
    }
  }
  // An edit can take a task away and bring it back as new.
  if (std::ranges::any_of(events, [](const auto& event) { return std::holds_alternative<World::Load>(event); })) {
    rescheduled_.clear();
  }
  for (const TaskInstance& task : turn.overruled) {
    rescheduled_.erase({{task.dag_id, task.run_id}, label_of(task)});
    promise(is_finished(task.state) || !task.first_reschedule_date, "a clear gives a sensor its whole timeout again",
            {task.dag_id, task.run_id}, task.task_id);
  }
  for (const TaskInstance& task : turn.tasks) {
    if (is_finished(task.state)) rescheduled_.erase({{task.dag_id, task.run_id}, label_of(task)});
  }
}

void Referee::check_new_consumer() {
  const DagPtr consumer = world_.store.dag("d1");
  const auto first_taken = world_.store.database().first<long long>(
      "SELECT event_id FROM asset_delivery WHERE dag_id = 'd1' ORDER BY event_id LIMIT 1");
  if (first_taken) {
    promise(consumer->catchup || *first_taken > last_old_event_, "a new consumer without catchup gets no old events");
  } else if ((!consumer || !consumer->triggered_by) && world_.store.queued_assets("d1").empty()) {
    last_old_event_ = world_.store.last_asset_event_id();
  }
}

void Referee::check_command_for_one_item(const TaskInstance& item, const Command& command) {
  const RunKey run{item.dag_id, item.run_id};
  const DagPtr dag = world_.store.dag(item.dag_id);
  const Task* named = dag->find(item.task_id);
  if (named == nullptr) return;
  std::map<std::string, TaskInstance> touched;
  for (const TaskInstance& task : decide(command, world_.store, world_.now).changes.tasks)
    touched[label_of(task)] = task;

  for (const TaskInstance& before : world_.store.tasks(run)) {
    const Task* task = dag->find(before.task_id);
    if (task == nullptr) continue;
    const auto after = touched.find(label_of(before));
    const bool is_of_group = task->mapped_group && task->mapped_group == named->mapped_group;
    const bool is_of_another_item = is_of_group && before.map_index >= 0 && before.map_index != item.map_index;
    if (after == touched.end()) {
      promise(!std::holds_alternative<ClearTasks>(command) || is_of_another_item || !is_above(*dag, *named, *task),
              "a clear reaches all that is below it", run, label_of(before));
      continue;
    }
    // Whatever follows a task outside the group depends on every item, and so may its setups and teardowns.
    const bool needs_every_item = std::ranges::any_of(dag->tasks, [&](const Task& outside) {
      if (outside.mapped_group == named->mapped_group) return false;
      return task->is_setup || task->is_teardown || (is_above(*dag, *named, outside) && is_above(*dag, outside, *task));
    });
    promise(!is_of_another_item || needs_every_item, "a clear or a mark leaves the other items alone", run,
            label_of(before));
    const TaskInstance& marked = after->second;
    promise(!is_finished(before.state) || !is_finished(marked.state) ||
                (marked.start_date == before.start_date && marked.end_date == before.end_date),
            "a mark keeps a finished task's times", run, label_of(before));
  }
}

void Referee::starting(const Launch& launch) {
  if (launch.callback || is_trigger(launch.attempt_id)) return;
  const TaskInstance& task = launch.task.value();
  promise(tries_.insert({{launch.run.key(), label_of(task)}, task.try_number, task.reschedules, task.resume}).second,
          "a try starts once", launch.run.key(), task.task_id);
}

void Referee::check_trigger(const Launch& launch) {
  const TaskInstance& task = launch.task.value();
  const auto is_of_task = [&](const auto& entry) {
    return entry.second.run.key() == launch.run.key() && label_of(*entry.second.task) == label_of(task);
  };
  promise(std::ranges::none_of(triggers_, is_of_task), "a trigger ends before its task goes on", launch.run.key());
  if (!is_trigger(launch.attempt_id)) return;
  promise(task.state == TaskState::Deferred && std::ranges::none_of(open_, is_of_task),
          "only a deferred task has a trigger", launch.run.key(), task.task_id);
  triggers_.emplace(launch.attempt_id, launch);
}

void Referee::forget_dag(const std::string& dag_id) {
  std::erase_if(tries_, [&](const auto& one) { return std::get<0>(one).first.dag_id == dag_id; });
  std::erase_if(succeeded_, [&](const TaskKey& one) { return one.first.dag_id == dag_id; });
}

void Referee::check_may_start(const Launch& launch) {
  const Task& task = task_of(launch);
  const RunKey run = launch.run.key();
  promise(!succeeded_.contains({run, label_of(*launch.task)}), "what succeeded is not run again", run, task.task_id);
  promise(world_.store.run(run).value().state == RunState::Running, "tasks start only in a running run", run);
  const DagStatus status = world_.store.dag_status(run.dag_id).value();
  const bool ignores_pause =
      launch.run.backfill_id && world_.store.backfill(*launch.run.backfill_id).value().ignores_pause;
  promise(status.is_active && (!status.is_paused || ignores_pause), "a paused DAG starts nothing", run);
  promise(status.version == launch.dag->version, "a task runs the newest version", run, task.task_id);
  promise(launch.task->try_number <= launch.task->max_tries + 1, "a task has no more tries than it is allowed", run,
          task.task_id);
  if (rescheduled_.contains({run, label_of(*launch.task)})) {
    promise(launch.task->first_reschedule_date.has_value(), "a sensor's timeout spans its tries", run, task.task_id);
  }
  if (launch.task->resume) return;
  check_upstream(launch);
  if (task.depends_on_past && launch.run.run_type == RunType::Scheduled) check_past(launch);
}

void Referee::check_upstream(const Launch& launch) {
  const Task& task = task_of(launch);
  promise(task.length.has_value() == (launch.task->map_index >= 0), "only a mapped task has indexes", launch.run.key());
  const std::vector<TaskInstance> all = world_.store.tasks(launch.run.key());
  // Edits can unmap a task for long enough that it runs as one, and then map it again.
  const auto has_since_run_unmapped = [&](const TaskInstance& instance) {
    return instance.map_index >= 0 && std::ranges::any_of(all, [&](const TaskInstance& whole) {
             return whole.task_id == instance.task_id && whole.map_index < 0 && whole.state == TaskState::Success &&
                    is_finished(instance.state);
           });
  };
  const std::set<TaskState> needed = one_needed(task.trigger_rule);
  bool has_parent = false, has_needed_parent = needed.empty();
  for (const TaskInstance& other : all) {
    const Task* above = launch.dag->find(other.task_id);
    if (above == nullptr) continue;
    const bool is_left_over =
        other.state == TaskState::Removed || (!above->length && other.map_index >= 0) || has_since_run_unmapped(other);
    const bool is_of_group = same_mapped_group(task, *above);
    if (is_of_group && other.map_index >= 0 && other.map_index != launch.task->map_index) continue;
    if (std::ranges::count(task.upstream, launch.dag->positions.at(other.task_id)) == 0) {
      promise(is_left_over || is_finished(other.state) || !is_in_scope(*launch.dag, *above, task),
              "a teardown waits for its whole scope", launch.run.key(), label_of(*launch.task));
      continue;
    }
    has_parent = true;
    has_needed_parent = has_needed_parent || is_left_over || needed.contains(other.state);
    promise(is_left_over || (is_of_group && other.map_index < 0) || allows(task.trigger_rule, other.state),
            "a task waits for its upstream", launch.run.key(), label_of(*launch.task));
  }
  promise(!has_parent || has_needed_parent, "a rule that needs one parent finds it among the item's own",
          launch.run.key(), label_of(*launch.task));
}

void Referee::check_past(const Launch& launch) {
  if (!launch.dag->catchup) return;
  const auto before = world_.store.database().first<Run>(
      "run WHERE dag_id = ? AND logical_date < ? AND run_type <> 'manual' ORDER BY logical_date DESC LIMIT 1",
      launch.run.dag_id, launch.run.logical_date);
  if (!before) return;
  // A backfill, which can take over a scheduled run, does not wait for what came before its range.
  if (launch.run.backfill_id && before->position() < world_.store.backfill(*launch.run.backfill_id).value().from_date)
    return;
  for (const TaskInstance& past : world_.store.instances(before->key(), launch.task->task_id)) {
    promise(is_finished(past.state) && !is_failure(past.state), "a task waits for its past", launch.run.key(),
            past.task_id);
  }
}

void Referee::check_limits(const Launch& launch) {
  const Task& task = task_of(launch);
  const RunKey run = launch.run.key();
  int in_pool = 0, in_dag = 0, in_run = 0, of_task = 0, siblings = 0, same = 0;
  const auto count = [&](const TaskInstance& other) {
    const RunKey other_run{other.dag_id, other.run_id};
    in_dag += other_run.dag_id == run.dag_id;
    in_run += other_run == run;
    of_task += other_run.dag_id == run.dag_id && other.task_id == task.task_id;
    siblings += other_run == run && other.task_id == task.task_id;
    same += other_run == run && label_of(other) == label_of(*launch.task);
  };
  for (const auto& [id, other] : open_) {
    count(other.task.value());
    if (task_of(other).pool == task.pool) in_pool += task_of(other).pool_slots;
  }
  // A sensor in poke mode keeps its place while the engine waits for it.
  for (const auto& sensor :
       world_.store.database().all<TaskInstance>("task_instance WHERE state = 'running' AND attempt_id IS NULL")) {
    count(sensor);
    if (sensor.pool == task.pool) in_pool += sensor.pool_slots;
  }
  const auto pool = world_.store.database().first<Pool>("pool WHERE name = ?", task.pool).value_or(Pool{});
  if (pool.include_deferred) {
    in_pool +=
        world_.store.database()
            .first<int>("SELECT coalesce(sum(pool_slots), 0) FROM task_instance WHERE state = 'deferred' AND pool = ?",
                        task.pool)
            .value();
  }
  promise(same == 1, "a task has one process at a time", run, task.task_id);
  promise(std::ssize(open_) <= world_.parallelism(), "parallelism holds", run, task.task_id);
  promise(in_pool <= pool.slots, "a pool's slots hold", run, task.task_id);
  promise((launch.dag->dialect == 2 ? in_dag : in_run) <= launch.dag->max_active_tasks, "max_active_tasks holds", run,
          task.task_id);
  promise(siblings <= task.max_active_tis_per_dagrun.value_or(siblings), "max_active_tis_per_dagrun holds", run);
  promise(of_task <= task.max_active_tis_per_dag.value_or(of_task), "max_active_tis_per_dag holds", run, task.task_id);
}

void Referee::check_active_runs(const Run& started) {
  const int limit = started.backfill_id ? world_.store.backfill(*started.backfill_id).value().max_active_runs
                                        : world_.store.dag(started.dag_id)->max_active_runs;
  const auto running = world_.store.find_runs({.dag_id = started.dag_id, .states = Names{"running"}});
  promise(std::ranges::count(running, started.backfill_id, &Run::backfill_id) <= limit, "max_active_runs holds",
          started.key());
}

void Referee::check_nothing_overlooked() {
  // The pause that dependents make for a task's callbacks is not stored.
  if (!world_.store.unfinished_callbacks().empty()) return;
  const World::Turn fresh = world_.second_opinion();
  for (const Launch& launch : fresh.launches) {
    promise(false, "a task that can start does", launch.run.key(), launch.task.value_or(TaskInstance{}).task_id);
  }
  for (const Run& run : fresh.runs) promise(false, "a run moves on when it can", run.key());
  for (const TaskInstance& task : fresh.tasks) {
    const RunKey run{task.dag_id, task.run_id};
    const auto stored = stored_now(world_.store, task);
    // A task that was in line goes back to it, unchanged.
    promise(stored && stored->state == task.state, "a task moves on when it can", run, task.task_id);
  }
}

void Referee::check_assets() {
  const auto count = [&](const char* sql, const auto&... values) {
    return world_.store.database().first<int>(sql, values...).value();
  };
  promise(
      count("SELECT count(*) FROM run WHERE run_type LIKE '%triggered' AND (dag_id, run_id) NOT IN"
            " (SELECT dag_id, run_id FROM asset_delivery UNION SELECT dag_id, run_id FROM partition_delivery)") == 0,
      "a triggered run has events of its own");
  promise(count("SELECT count(*) FROM run CROSS JOIN task_instance USING (dag_id, run_id) WHERE try_number <"
                " (SELECT count(*) FROM asset_event WHERE source_dag_id = dag_id AND source_run_id = run_id"
                " AND source_task_id = task_id AND task_id = 't0' AND asset_event.id > ?)",
                last_orphaned_event_) == 0,
          "a try updates an asset once");
  if (const auto& condition = world_.store.dag("d1")->triggered_by) {
    promise(world_.store.queued_assets("d1").size() < (condition->needs_all ? 2 : 1), "updates trigger their run");
  }
}

void Referee::follow_keyed_updates(const std::vector<World::Event>& events) {
  Database& database = world_.store.database();
  std::multiset<long long> kept;
  for (const long long id : database.all<long long>(
           "SELECT event_id FROM unmapped_update UNION ALL SELECT event_id FROM partition_delivery")) {
    kept.insert(id);
  }
  for (const PendingPartition& partition : world_.store.pending_partitions("p1")) {
    kept.insert(partition.event_ids.begin(), partition.event_ids.end());
  }
  const auto deletes_it = [](const World::Event& event) {
    const auto* deletion = std::get_if<DeleteDag>(std::get_if<Command>(&event));
    return deletion != nullptr && deletion->dag_id == "p1";
  };
  const int drops =
      database.first<int>("SELECT count(*) FROM event_log WHERE event = ?", PartitionTrouble::Dropped).value();
  if (std::exchange(drops_, drops) != drops || std::ranges::any_of(events, deletes_it)) keyed_updates_.clear();
  for (const long long id : kept) {
    if (!database.first<int>("SELECT 1 FROM asset_event WHERE id = ? AND partition_key = 'junk'", id))
      keyed_updates_.insert(id);
  }
  for (const long long id : keyed_updates_) promise(kept.count(id) == 1, "an update with a key counts exactly once");
}

void Referee::check_partitions() {
  const DagPtr dag = world_.store.dag("p1");
  if (!dag) return;
  promise(world_.store.unmapped_updates("p1", -1).empty(), "every update is mapped");
  const auto complete_assets = [](const std::string& key, const std::map<std::string, std::set<std::string>>& came) {
    // A pair's key is "p" and its first number. "00" and "0" are different keys, and only the second is in a window.
    const auto has_all = [&](const auto& asset) {
      return key[0] != 'p' || (asset.second.contains(key.substr(1)) &&
                               asset.second.contains(std::to_string(std::stoi(key.substr(1)) + 1)));
    };
    return std::ranges::count_if(came, has_all);
  };
  for (const Run& run : world_.store.latest_runs("p1", -1)) {
    std::map<std::string, std::set<std::string>> came;
    for (const AssetEvent& event : triggering_events(world_.store, run.key()))
      came[event.name].insert(event.partition_key.value());
    promise(!run.partition_key || complete_assets(*run.partition_key, came) > 0, "a rollup waits for its window",
            run.key());
  }
  for (const PendingPartition& partition : world_.store.pending_partitions("p1")) {
    std::map<std::string, std::set<std::string>> came;
    for (const PartitionSource& source : partition.sources)
      came[source.name].insert(source.keys.begin(), source.keys.end());
    promise(partition.mappers == dag->partitioning.mappers, "other mappers' partitions are dropped");
    promise(complete_assets(partition.partition_key, came) < (dag->triggered_by->needs_all ? 2 : 1),
            "a partition that is complete has its run");
  }
}

void Referee::check_every_wait_has_a_reason() {
  const Core& core = world_.core();
  const auto check = [&](const Assessment& assessment, const std::string& what) {
    const bool is_limit = assessment.why >= Why::Pool && assessment.why <= Why::Parallelism;
    const bool needs_others =
        assessment.why >= Why::UpstreamUnfinished && assessment.why <= Why::PastDownstreamUnfinished;
    const bool is_empty = is_limit ? core.holders(assessment.demand.limit).empty() &&
                                         assessment.demand.units <= assessment.demand.capacity
                                   : needs_others && assessment.on.empty();
    if (assessment.why == Why::NothingInTheWay || is_empty) {
      throw Failure(fmt::format("{} waits for no reason ({})", what, name_of(assessment.why)));
    }
  };
  Database& database = world_.store.database();
  for (const Run& run : database.all<Run>("run WHERE state = 'queued'")) check(core.assess(run), run.run_id);
  for (const auto& task : database.all<TaskInstance>(
           "task_instance WHERE state NOT IN ('success', 'failed', 'skipped', 'upstream_failed', 'removed')")) {
    check(core.assess(task), fmt::format("{} of {} {}", label_of(task), task.dag_id, task.run_id));
  }
}

void Referee::check_all_finished() {
  check_assets();
  check_partitions();
  promise(world_.core().is_idle() && world_.store.open_attempts().empty(), "nothing is left going");
  promise(world_.store.unfinished_callbacks().empty(), "every callback is made");
  for (const DagStatus& status : world_.store.dag_statuses()) {
    std::set<Instant> dates, partitions;
    for (const Run& run : world_.store.latest_runs(status.dag_id, -1)) {
      promise(run.state == RunState::Success, "every run finishes", run.key());
      promise(!run.logical_date || dates.insert(*run.logical_date).second, "no date has two runs", run.key());
      if (run.partition_date && is_of_schedule(run)) partitions.insert(*run.partition_date);
    }
    const DagPtr dag = world_.store.dag(status.dag_id);
    for (int tick = 0; dag->catchup && dag->timetable->is_periodic() && tick < simulated_ticks; ++tick) {
      const Instant date = new_year + simulated_period * tick;
      promise((dag->partitioning.is_partitioned ? partitions : dates).contains(date), "no scheduled run is missed",
              {status.dag_id, to_iso(date)});
    }
  }
}

}  // namespace etesian
