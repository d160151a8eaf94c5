#include "core/core.hpp"
#include "core/deferral.hpp"
#include "core/run_records.hpp"

namespace etesian {
namespace {

constexpr const char* task_was_dropped = "the DAG no longer has this task";
constexpr const char* no_longer_mapped = "the task is no longer mapped";

}  // namespace

/// Brings a run in line with the newest version of its DAG: new tasks appear, dropped ones are removed, those that
/// have come back are restored, and a retry takes its new delay.
void Core::adopt_tasks(ActiveRun& run) {
  for (int index = 0; index < std::ssize(run.nodes); ++index) {
    TaskNode& node = run.nodes[index];
    TaskInstance& record = node.record;
    if (!node.present) {
      if (!node.instances.empty() || !belongs_in(run.record, *run.dag, *node.task)) continue;
      record = new_instance(run.record, *run.dag, *node.task);
      take_over_former_instances(run, node);
      node.present = true;
      ++run.unfinished;
    } else if (node.task == nullptr && !is_finished(record.state) && !has_own_process(record)) {
      remove_dropped(record);
    } else if (node.task == nullptr) {
      continue;
    } else if (record.state == TaskState::Removed) {
      // While a mapped task has its instance with no index, expanding that brings back the others.
      if (index != node.position && (record.error != task_was_dropped || run.nodes[node.position].present)) continue;
      restore(record);
    } else if (record.state == TaskState::UpForRetry && record.not_before) {
      const Instant due = record.end_date.value_or(now_) + retry_pause(*node.task, record, options_.max_retry_delay);
      if (std::exchange(record.not_before, due) == due) continue;
    } else {
      continue;
    }
    changed(run, index);
  }
}

/// A task that had finished when an edit unmapped it ends as its instances did, since nobody asked for it to run again.
void Core::take_over_former_instances(const ActiveRun& run, TaskNode& first) const {
  StateCounts former;
  for (const int index : first.former_instances) {
    const TaskInstance& record = run.nodes[index].record;
    former.add(record.error == task_was_dropped ? TaskState::None : record.state);
  }
  if (former.unfinished > 0 || former.total() == 0) return;
  if (former.broken() == 0 && former.succeeded > 0) return conclude(first.record, TaskState::Success, {}, now_);
  conclude(first.record, former.broken() > 0 ? TaskState::Failed : TaskState::Skipped,
           "so did its instances, before an edit unmapped it", now_);
}

void Core::remove_dropped(TaskInstance& record) const { conclude(record, TaskState::Removed, task_was_dropped, now_); }

/// Only once the unmapped task has begun, so that an edit which is undone before then costs nothing.
void Core::discard_former_instances(ActiveRun& run, int position) {
  if (run.nodes[position].record.try_number == 0) return;
  for (const int index : run.nodes[position].former_instances) {
    const TaskInstance& record = run.nodes[index].record;
    if (!record.attempt_id && record.error != no_longer_mapped) discard(run, index, no_longer_mapped);
  }
}

}  // namespace etesian
