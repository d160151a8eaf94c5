#include "core/active_run.hpp"
#include "core/dependencies.hpp"
#include "core/run_records.hpp"

namespace etesian {

/// Gives a mapped task its instances, or corrects their number after a clear.
void ActiveRun::expand(int index) {
  const TaskNode& node = graph_[index];
  graph_.set_sized(node.position, false);
  const std::vector<int> awaited = awaited_for_length(graph_, node);
  for (const int position : awaited) {
    context_.subscriptions.subscribe(ref(index), Topic::task(run_.dag_id, dag_->tasks[position].task_id));
  }
  if (!awaited.empty()) return;
  const std::optional<long long> length = measure(graph_, node.task->length.value(), run_.key(), context_.history);
  if (!length) return end_task(index, TaskState::UpstreamFailed, "what it is mapped over has no result");
  if (*length > most_instances) {
    return end_task(index, TaskState::Failed, fmt::format("it would have more than {} instances", most_instances));
  }
  // The tasks below it in its group go with it, so that each instance is judged by its own parents alone.
  for (std::vector<int> due{node.position}; !due.empty();) {
    const int position = due.back();
    due.pop_back();
    if (graph_.summary(position).is_sized) continue;
    graph_.set_sized(position, true);
    resize(position, static_cast<int>(*length));
    for (const int child : dag_->tasks[position].downstream) {
      const TaskNode& below = graph_[child];
      const bool can_follow = below.present ? below.record.state == TaskState::None : graph_.is_in_run(child);
      if (can_follow && same_mapped_group(*node.task, *below.task)) due.push_back(child);
    }
    // So do those above it that were sized for fewer items, or a new instance would have no parent to wait for.
    for (const int parent : dag_->tasks[position].upstream) {
      const TaskSummary& above = graph_.summary(parent);
      const auto is_wanted = [&](int other) { return graph_[other].record.state != TaskState::Removed; };
      const bool has_instances = !graph_[parent].present && !above.instances.empty();
      if (has_instances && same_mapped_group(*node.task, dag_->tasks[parent]) && !above.is_sized &&
          std::ranges::count_if(above.instances, is_wanted) < *length) {
        due.push_back(parent);
      }
    }
  }
}

void ActiveRun::resize(int position, int length) {
  TaskNode& first = graph_[position];
  const std::vector<int>& instances = graph_.summary(position).instances;
  const TaskInstance blank = new_instance(run_, *dag_, *first.task);
  while (std::ssize(instances) < length) {
    TaskInstance record = blank;
    record.map_index = static_cast<int>(instances.size());
    changed(graph_.add_instance(position, std::move(record)));
  }
  for (const int index : instances) {
    TaskInstance& record = graph_[index].record;
    const bool is_wanted = record.map_index < length;
    if (is_wanted && record.state == TaskState::Removed) {
      restore(record);
      changed(index);
    } else if (!is_wanted && record.state != TaskState::Removed) {
      discard(index, "the task now has fewer instances");
    }
    context_.agenda.wake(ref(index));
  }

  // It ran before an edit mapped the task.
  if (first.present && first.record.try_number > 0) context_.step.changes.restarted.push_back(first.record);
  // The instance with no index stands for the task until it has others, and for good if it is to have none.
  if (length == 0) {
    if (!std::exchange(first.present, true)) first.record = blank;
    end_task(position, TaskState::Skipped, "it is mapped over nothing");
  } else if (std::exchange(first.present, false)) {
    context_.step.changes.dropped.push_back(first.record);
    first.is_unsaved = false;
    first.parked = Parked::No;
    first.awaits_callbacks_until.reset();
    conclude(first.record, TaskState::Removed, {}, context_.now);
    account(position);
  }
}

/// Its XComs go too, or they would be pulled along with those of the task's other instances.
void ActiveRun::discard(int index, const char* why, std::optional<EndedBy> ended_by) {
  end_task(index, TaskState::Removed, why, ended_by);
  context_.step.changes.restarted.push_back(graph_[index].record);
}

/// Brings a run in line with the newest version of its DAG: new tasks appear, dropped ones are removed, those that
/// have come back are restored, and a retry takes its new delay.
void ActiveRun::adopt_edits() {
  for (int index = 0; index < graph_.size(); ++index) {
    TaskNode& node = graph_[index];
    TaskInstance& record = node.record;
    if (!node.present) {
      if (graph_.is_in_run(index) || !belongs_in(run_, *dag_, *node.task)) continue;
      graph_.add_task(index, new_instance(run_, *dag_, *node.task));
      take_over_former_instances(index);
    } else if (node.task == nullptr) {
      if (is_finished(record.state) || has_own_process(record)) continue;
      remove_dropped(record);
    } else if (record.state == TaskState::Removed) {
      // If a mapped task still has its placeholder (map index -1), expanding that brings back the other instances.
      if (index != node.position && (record.ended_by != EndedBy::TaskDropped || graph_[node.position].present))
        continue;
      restore(record);
    } else if (record.state == TaskState::UpForRetry && record.not_before) {
      const Duration pause = retry_pause(*node.task, record, context_.options.max_retry_delay);
      const Instant due = record.end_date.value_or(context_.now) + pause;
      if (std::exchange(record.not_before, due) == due) continue;
    } else {
      continue;
    }
    changed(index);
  }
}

/// A task that had finished when an edit unmapped it ends as its instances did, since nobody asked for it to run again.
void ActiveRun::take_over_former_instances(int position) {
  StateCounts former;
  for (const int index : graph_.summary(position).former_instances) {
    const TaskInstance& record = graph_[index].record;
    former.add(record.ended_by == EndedBy::TaskDropped ? TaskState::None : record.state);
  }
  if (former.unfinished > 0 || former.total() == 0) return;
  TaskInstance& first = graph_[position].record;
  if (former.broken() == 0 && former.succeeded > 0) return conclude(first, TaskState::Success, {}, context_.now);
  conclude(first, former.broken() > 0 ? TaskState::Failed : TaskState::Skipped,
           "so did its instances, before an edit unmapped it", context_.now);
}

/// Only once the unmapped task has begun, so that an edit which is undone before then costs nothing.
void ActiveRun::discard_former_instances(int position) {
  if (graph_[position].record.try_number == 0) return;
  for (const int index : graph_.summary(position).former_instances) {
    const TaskInstance& record = graph_[index].record;
    if (record.attempt_id || record.ended_by == EndedBy::TaskUnmapped) continue;
    discard(index, "the task is no longer mapped", EndedBy::TaskUnmapped);
  }
}

void ActiveRun::remove_dropped(TaskInstance& record) const {
  conclude(record, TaskState::Removed, "the DAG no longer has this task", context_.now, EndedBy::TaskDropped);
}

}  // namespace etesian
