#include "core/active_run.hpp"
#include "core/dependencies.hpp"
#include "core/run_records.hpp"

namespace etesian {
namespace {

/// The instances of the tasks at `positions` that a node still waits for.
Assessment waiting_for(const RunGraph& graph, const TaskNode& node, Why why, const std::vector<int>& positions) {
  constexpr size_t most_listed = 50;
  Assessment found{why};
  bool awaits_callbacks = false;
  for (const int position : positions) {
    for (const int index : graph.counterparts(node, position)) {
      const TaskNode& other = graph[index];
      if (!other.present || is_finished(other.visible_state)) continue;
      if (is_finished(other.record.state)) {
        awaits_callbacks = true;
      } else if (found.on.size() < most_listed) {
        found.on.push_back(subject_of(other.record));
      }
    }
    if (!graph.is_in_run(position)) found.on.push_back({subject_of(node.record).run, graph[position].task->task_id});
  }
  return found.on.empty() && awaits_callbacks ? Assessment{Why::Callbacks} : found;
}

}  // namespace

/// The one place that decides what becomes of a task. It changes nothing.
Verdict ActiveRun::assess(int index) const {
  const TaskNode& node = graph_[index];
  const TaskInstance& record = node.record;
  const Instant now = context_.now;
  const auto dependencies = [&] {
    return judge_dependencies(graph_, node, run_, context_.history, context_.options.test_run.has_value());
  };
  if (node.awaits_callbacks_until > now && context_.callbacks.owes(record)) {
    return {.next = Next::Wait, .why = Why::Callbacks, .until = node.awaits_callbacks_until};
  }
  if (node.parked == Parked::InReadyQueue) {
    // While it is in the queue its past can be cleared, and a mapped parent can gain instances.
    const Why why = record.resume ? Why::NothingInTheWay : dependencies().why;
    const bool has_new_parent = why == Why::UpstreamUnfinished || why == Why::ScopeUnfinished;
    if (!has_new_parent && judge_past(*dag_, *node.task, run_, context_.history).next == Next::Run) {
      return {Next::StayQueued};
    }
  }
  if (is_finished(record.state)) return {Next::Wait, Why::Finished};
  if (!is_running()) return {Next::Wait, Why::RunOver};
  if (record.wait && record.state == TaskState::UpForReschedule) {
    // In Airflow each poke starts afresh, so none happens during a pause, and each sees edits and new Variables.
    if (pause_.next == Next::Wait) return pause_;
    const bool is_due = record.not_before.value_or(Instant::max()) <= now && !searches_.contains(index);
    if (record.dag_version != dag_->version || is_due) return {Next::RestartSensor, Why::Waiting};
  }
  if (record.wait) return {Next::Poke, Why::Waiting};
  if (record.attempt_id) return {Next::Wait, why_with_attempt(record)};
  if (pause_.next == Next::Wait) return pause_;
  // Its dependencies were met when the try began.
  if (record.resume) return {Next::Run};
  if (record.not_before > now) {
    const Why why = record.state == TaskState::UpForRetry ? Why::Retry : Why::Reschedule;
    return {.next = Next::Wait, .why = why, .until = record.not_before};
  }

  const Verdict verdict = dependencies();
  const std::optional<Length>& length = node.task->length;
  if (!length || (index != node.position && graph_.summary(node.position).is_sized)) return verdict;
  if (verdict.next == Next::Run) {
    const std::vector<int> awaited = awaited_for_length(graph_, node);
    if (awaited.empty()) return {Next::Expand};
    return {Next::Expand, awaited.front() == node.position ? Why::UnmappedTry : Why::MapLength};
  }
  // A literal list is expanded at once. An empty one waits for its parents, or its skip would hide their failure.
  if (length->kind != LengthKind::Literal || length->literal <= 0) return verdict;
  return {Next::Expand, verdict.next == Next::Wait ? verdict.why : Why::NothingInTheWay};
}

void ActiveRun::act_on(int index) {
  TaskNode& node = graph_[index];
  const Verdict verdict = assess(index);
  const Parked before = std::exchange(node.parked, Parked::No);
  context_.timers.set(ref(index), verdict.until);
  if (verdict.why != Why::Callbacks) node.awaits_callbacks_until.reset();
  switch (verdict.next) {
    case Next::Run:
      schedule(index);
      if (!node.record.resume) subscribe_to_past(index);
      return;
    case Next::StayQueued:
      node.parked = Parked::InReadyQueue;
      return subscribe_to_past(index);
    case Next::Expand:
      return expand(index);
    case Next::Poke:
      return poke(index);
    case Next::RestartSensor:
      node.record.wait.reset();
      return end_try(index, {Ending::Reschedule});
    case Next::Skip:
    case Next::FailUpstream: {
      node.awaits_end_of_round = true;
      ended_in_round_.push_back(index);
      const bool is_skip = verdict.next == Next::Skip;
      const bool is_taken_on = is_skip ? verdict.why == Why::UpstreamSkipped || verdict.why == Why::SetupSkipped
                                       : verdict.why == Why::UpstreamFailed || verdict.why == Why::SetupFailed;
      return end_task(index, is_skip ? TaskState::Skipped : TaskState::UpstreamFailed, describe(verdict),
                      is_taken_on ? std::optional(EndedBy::Upstream) : std::nullopt);
    }
    case Next::Wait:
      if (verdict.why != Why::PastUnfinished && verdict.why != Why::PastDownstreamUnfinished) return;
      node.parked = Parked::OnPastRun;
      subscribe_to_past(index);
      if (!context_.options.test_run) return;
      context_.timers.set(ref(index), context_.now + test_poll);
      if (before != Parked::OnPastRun) context_.step.notes.push_back({node.record, "Waiting: " + describe(verdict)});
  }
}

void ActiveRun::subscribe_to_past(int index) {
  const Task& task = *graph_[index].task;
  if (!task.depends_on_past) return;
  context_.subscriptions.subscribe(ref(index), Topic::runs(run_.dag_id));
  context_.subscriptions.subscribe(ref(index), Topic::task(run_.dag_id, task.task_id));
  if (!task.wait_for_downstream) return;
  for (const int child : task.downstream) {
    context_.subscriptions.subscribe(ref(index), Topic::task(run_.dag_id, dag_->tasks[child].task_id));
  }
}

/// Takes the verdict above, and only adds what it is about.
Assessment ActiveRun::assess(const TaskInstance& task) const {
  const std::optional<int> index = graph_.find(task);
  if (!index || graph_[*index].record.map_index != task.map_index) return {};
  const TaskNode& node = graph_[*index];
  const Verdict verdict = assess(*index);
  const bool is_ending = verdict.next == Next::Skip || verdict.next == Next::FailUpstream;
  switch (const Why why = is_ending ? Why::NothingInTheWay : verdict.why) {
    case Why::UpstreamUnfinished:
      return waiting_for(graph_, node, why, node.task->upstream);
    case Why::SetupUnfinished:
      return waiting_for(graph_, node, why, node.task->indirect_setups);
    case Why::ScopeUnfinished:
      return waiting_for(graph_, node, why, unfinished_scope(graph_, node));
    case Why::MapLength:
      return waiting_for(graph_, node, why, awaited_for_length(graph_, node));
    case Why::UnmappedTry:
      return {why, {subject_of(graph_[node.position].record)}};
    case Why::PastUnfinished:
    case Why::PastDownstreamUnfinished:
      return {why, awaited_in_past(*dag_, *node.task, run_, context_.history)};
    case Why::NothingInTheWay:
      break;
    default:
      return {.why = why, .until = verdict.until};
  }
  if (node.record.state != TaskState::Scheduled) return {};
  const Demands needed = demands(node, node.task->pool, node.task->pool_slots);
  if (const Demand* unmet = context_.ready.first_unmet(needed)) return {.why = unmet->limit.kind, .demand = *unmet};
  if (context_.has_room_to_launch()) return {};
  return {.why = Why::Parallelism, .demand = {{Why::Parallelism}, 1, static_cast<int>(context_.attempts.size())}};
}

}  // namespace etesian
