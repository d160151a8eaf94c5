#include "core/holds.hpp"

#include "core/deferral.hpp"

namespace etesian {

Hold Holds::of_task(const TaskInstance& task) {
  const RunKey key{task.dag_id, task.run_id};
  if (task.wait && task.attempt_id) return {Holdup::Waiting};
  if (task.attempt_id) return {task.state == TaskState::Running ? Holdup::Running : Holdup::Stopping};
  const auto serial = core_.serial_of_.find(key);
  Core::ActiveRun* run = serial == core_.serial_of_.end() ? nullptr : core_.find_run(serial->second);
  const RunState state = run != nullptr ? run->record.state : core_.history_.run(key).value().state;
  if (state == RunState::Queued) return {Holdup::RunQueued, {{key}}};
  if (run == nullptr || state != RunState::Running) return {Holdup::RunOver, {{key}}};

  const auto position = run->dag->positions.find(task.task_id);
  if (position == run->dag->positions.end()) return {};
  const std::vector<int>& instances = run->nodes[position->second].instances;
  if (task.map_index >= std::ssize(instances)) return {};
  return of_node(*run, task.map_index < 0 ? position->second : instances[task.map_index]);
}

// The questions come in the order of Core::judge.
Hold Holds::of_node(Core::ActiveRun& run, int index) {
  const Core::TaskNode& node = run.nodes[index];
  const TaskInstance& record = node.record;
  if (node.held_until) return {.cause = Holdup::Callbacks, .until = node.held_until};
  if (record.wait && !(run.on_hold && record.state == TaskState::UpForReschedule)) return {Holdup::Waiting};
  if (run.on_hold) return {core_.schedules_.at(record.dag_id).status.is_current() ? Holdup::Paused : Holdup::NotLoaded};
  if (record.not_before > core_.now_) {
    return {.cause = record.state == TaskState::UpForRetry ? Holdup::Retry : Holdup::Reschedule,
            .until = record.not_before};
  }

  if (record.resume) return at_the_limits(run, node);

  const Task& task = *node.task;
  const Verdict verdict = core_.judge_dependencies(run, index);
  if (verdict.why == Why::PastUnfinished || verdict.why == Why::PastDownstreamUnfinished) {
    return on_the_past(run, task, verdict.why);
  }
  // A task that is in line stays there, whatever its parents do next.
  if (!node.offered && verdict.next == Next::Wait) {
    if (verdict.why == Why::SetupUnfinished) return on_parents(run, node, Holdup::Setup, task.indirect_setups);
    if (verdict.why == Why::ScopeUnfinished) {
      return on_parents(run, node, Holdup::TeardownScope, Core::unfinished_scope(run, node));
    }
    return on_parents(run, node, Holdup::Upstream, task.upstream);
  }
  if (!node.offered && task.length && verdict.next == Next::Run) {
    const TaskInstance& unmapped = run.nodes[node.position].record;
    if (unmapped.attempt_id) return {Holdup::UnmappedTry, {subject_of(unmapped)}};
    Names unfinished;
    core_.measure(run, *task.length, unfinished);
    std::vector<int> sources;
    for (const std::string& task_id : unfinished) sources.push_back(run.dag->positions.at(task_id));
    if (!sources.empty()) return on_parents(run, node, Holdup::MapLength, sources);
  }
  return record.state == TaskState::Scheduled ? at_the_limits(run, node) : Hold{};
}

Hold Holds::on_parents(const Core::ActiveRun& run, const Core::TaskNode& node, Holdup cause,
                       const std::vector<int>& positions) const {
  Hold hold{cause};
  bool awaits_callbacks = false;
  for (const int position : positions) {
    for (const int index : Core::subjects(run, node, position)) {
      const Core::TaskNode& parent = run.nodes[index];
      if (!parent.present || is_finished(parent.shown)) continue;
      if (is_finished(parent.record.state)) {
        awaits_callbacks = true;
      } else if (hold.on.size() < most_listed) {
        hold.on.push_back(subject_of(parent.record));
      }
    }
    if (const Core::TaskNode& first = run.nodes[position]; !first.present && first.instances.empty()) {
      hold.on.push_back({run.record.key(), first.task->task_id});
    }
  }
  return hold.on.empty() && awaits_callbacks ? Hold{Holdup::Callbacks} : hold;
}

Hold Holds::on_the_past(const Core::ActiveRun& run, const Task& task, Why why) {
  const RunKey previous = past_run(*run.dag, run.record, core_.history_).value().key();
  if (why == Why::PastUnfinished) {
    const auto before = core_.history_.task(previous, task.task_id);
    return {Holdup::Past, {before ? subject_of(*before) : Subject{previous, task.task_id}}};
  }
  Hold hold{Holdup::PastDownstream};
  for (const int child : task.downstream) {
    const auto before = core_.history_.task(previous, run.dag->tasks[child].task_id);
    if (before && before->state != TaskState::Success && before->state != TaskState::Skipped) {
      hold.on.push_back(subject_of(*before));
    }
  }
  return hold;
}

Hold Holds::at_the_limits(const Core::ActiveRun& run, Core::TaskNode node) const {
  node.offered = true;
  const Claims claims = core_.claims_for(run, node);
  constexpr std::array in_order{Holdup::Pool, Holdup::MaxActiveTasks, Holdup::MaxActiveInstances};
  for (size_t at = 0; at < claims.size(); ++at) {
    if (core_.ready_.has_room_for(claims[at])) continue;
    return {.cause = in_order.at(std::min(at, in_order.size() - 1)), .claim = claims[at]};
  }
  const int attempts = static_cast<int>(core_.attempts_.size());
  if (attempts < core_.options_.parallelism) return {};
  return {.cause = Holdup::Parallelism, .claim = {.limit = attempts}};
}

std::vector<Subject> Holds::holders(const Claim& claim) const {
  std::vector<Subject> found;
  for (const auto& [serial, run] : core_.runs_) {
    for (const Core::TaskNode& node : run.nodes) {
      const bool holds = claim.limit_name.empty()
                             ? has_own_process(node.record)
                             : std::ranges::count(node.held, claim.limit_name, &Claim::limit_name) > 0;
      if (holds) found.push_back(subject_of(node.record));
    }
  }
  return found;
}

Hold Holds::of_run(const Run& run) {
  const auto schedule = core_.schedules_.find(run.dag_id);
  if (schedule == core_.schedules_.end()) return {};
  const DagStatus& status = schedule->second.status;
  const auto backfill = run.backfill_id ? core_.history_.backfill(*run.backfill_id) : std::nullopt;
  if (!status.is_current()) return {Holdup::NotLoaded};
  if (status.is_paused && !(backfill && backfill->ignores_pause)) return {Holdup::Paused};
  if (backfill && backfill->is_paused) return {Holdup::BackfillPaused};
  if (const Instant due = std::max(run.run_after, run.position()); due > core_.now_) {
    return {.cause = Holdup::NotDue, .until = due};
  }
  const DagPtr dag = core_.history_.dag(run.dag_id);
  if (const auto before = blocking_run(*dag, run, core_.history_)) return {Holdup::PreviousRun, {{before->key()}}};
  const int limit = backfill ? backfill->max_active_runs : dag->max_active_runs;
  if (core_.running_runs(schedule->second, run.backfill_id) < limit) return {};
  return {.cause = Holdup::MaxActiveRuns, .on = running_runs(run.dag_id, run.backfill_id), .claim = {.limit = limit}};
}

Hold Holds::of_schedule(const Dag& dag) {
  const auto schedule = core_.schedules_.find(dag.dag_id);
  if (schedule == core_.schedules_.end()) return {};
  if (!schedule->second.status.is_current()) return {Holdup::NotLoaded};
  if (schedule->second.status.is_paused) return {Holdup::Paused};
  const int limit = dag.timetable->waits_for_active_runs() ? std::min(dag.max_active_runs, 1) : dag.max_active_runs;
  if (core_.has_room(schedule->second, limit)) return {};
  Hold hold{.cause = Holdup::MaxActiveRuns, .on = running_runs(dag.dag_id, std::nullopt), .claim = {.limit = limit}};
  for (const Run& run : core_.history_.queued_runs(dag.dag_id, nullptr, limit)) hold.on.push_back({run.key()});
  return hold;
}

std::vector<Subject> Holds::running_runs(const std::string& dag_id, std::optional<long long> backfill) const {
  std::vector<Subject> found;
  for (const long long serial : core_.schedules_.at(dag_id).runs) {
    const Run& run = core_.runs_.at(serial).record;
    if (run.state == RunState::Running && run.backfill_id == backfill) found.push_back({run.key()});
  }
  return found;
}

}  // namespace etesian
