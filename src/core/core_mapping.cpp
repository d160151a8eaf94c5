#include "core/core.hpp"
#include "core/run_records.hpp"

namespace etesian {
namespace {

/// Only a cross product can come near this: Python holds each list to `[core] max_map_length`.
constexpr long long most_instances = 1'000'000;

}  // namespace

/// Gives a mapped task its instances, or corrects their number after a clear.
void Core::expand(ActiveRun& run, int index) {
  TaskNode& node = run.nodes[index];
  Names unfinished;
  // A try from before an edit made the task mapped must end before instances replace its record.
  if (run.nodes[node.position].record.attempt_id) unfinished.push_back(node.task->task_id);
  const std::optional<long long> length = measure(run, node.task->length.value(), unfinished);
  if (!unfinished.empty()) return watch({run.serial, index}, run.record.dag_id, unfinished);
  if (!length) {
    conclude(node.record, TaskState::UpstreamFailed, "what it is mapped over has no result", now_);
    return changed(run, index);
  }
  if (*length > most_instances) {
    conclude(node.record, TaskState::Failed, fmt::format("it would have more than {} instances", most_instances), now_);
    return changed(run, index);
  }
  // The tasks below it in its group go with it, so that each instance is judged by its own parents alone.
  for (std::vector<int> due{node.position}; !due.empty();) {
    const int position = due.back();
    due.pop_back();
    if (std::exchange(run.nodes[position].is_sized, true)) continue;
    resize(run, position, static_cast<int>(*length));
    for (const int child : run.dag->tasks[position].downstream) {
      const TaskNode& below = run.nodes[child];
      const bool can_follow = below.present ? below.record.state == TaskState::None : !below.instances.empty();
      if (can_follow && in_step(*node.task, *below.task)) due.push_back(child);
    }
    // So do those above it that were sized for fewer items, or a new instance would have no parent to wait for.
    for (const int parent : run.dag->tasks[position].upstream) {
      const TaskNode& above = run.nodes[parent];
      const auto is_wanted = [&](int other) { return run.nodes[other].record.state != TaskState::Removed; };
      const bool has_instances = !above.present && !above.instances.empty();
      if (has_instances && in_step(*node.task, *above.task) && !above.is_sized &&
          std::ranges::count_if(above.instances, is_wanted) < *length) {
        due.push_back(parent);
      }
    }
  }
}

/// Nothing if a task left no result to map over. Those that still may are added to `unfinished`.
std::optional<long long> Core::measure(const ActiveRun& run, const Length& length, Names& unfinished) {
  if (length.kind == LengthKind::Literal) return length.literal;
  if (length.kind == LengthKind::Task) {
    const TaskNode& source = run.nodes[run.dag->positions.at(length.task_id)];
    if (source.own.unfinished > 0) unfinished.push_back(length.task_id);
    // One that ran before an edit mapped it would pass for a task with no results.
    const bool ran_unmapped = source.present && source.record.try_number > 0 && source.shown == TaskState::Success;
    if (source.task->length && ran_unmapped) return std::nullopt;
    if (source.task->length) return history_.count_results(run.record.key(), length.task_id, "return_value");
    return source.record.length;
  }
  std::optional<long long> total;
  bool is_known = true;
  for (const Length& part : length.parts) {
    const std::optional<long long> next = measure(run, part, unfinished);
    is_known = is_known && next;
    if (!total || !next) {
      total = next;
    } else if (length.kind == LengthKind::Product || length.kind == LengthKind::Sum) {
      total = std::min(length.kind == LengthKind::Sum ? *total + *next : *total * *next, most_instances + 1);
    } else {
      total = length.kind == LengthKind::Min ? std::min(*total, *next) : std::max(*total, *next);
    }
  }
  return is_known ? total : std::nullopt;
}

/// Counts the tasks that one is mapped over, except those with instances of their own.
void Core::count_sources(const ActiveRun& run, const Length& length, StateCounts& sources) {
  for (const Length& part : length.parts) count_sources(run, part, sources);
  if (length.kind != LengthKind::Task) return;
  if (const TaskNode& source = run.nodes[run.dag->positions.at(length.task_id)]; source.present)
    sources.add(source.shown);
}

void Core::resize(ActiveRun& run, int position, int length) {
  TaskNode& first = run.nodes[position];
  const TaskInstance blank = new_instance(run.record, *run.dag, *first.task);
  while (std::ssize(first.instances) < length) {
    TaskInstance record = blank;
    record.map_index = static_cast<int>(first.instances.size());
    changed(run, add_instance(run, position, std::move(record)));
  }
  for (const int index : first.instances) {
    TaskInstance& record = run.nodes[index].record;
    const bool is_wanted = record.map_index < length;
    if (is_wanted && record.state == TaskState::Removed) {
      restore(record);
      changed(run, index);
    } else if (!is_wanted && record.state != TaskState::Removed) {
      discard(run, index, "the task now has fewer instances");
    }
    wake({run.serial, index});
  }

  // It ran before an edit mapped the task.
  if (first.present && first.record.try_number > 0) step_.changes.restarted.push_back(first.record);
  // The instance with no index stands for the task until it has others, and for good if it is to have none.
  if (length == 0) {
    if (!std::exchange(first.present, true)) first.record = blank;
    conclude(first.record, TaskState::Skipped, "it is mapped over nothing", now_);
    changed(run, position);
  } else if (std::exchange(first.present, false)) {
    step_.changes.dropped.push_back(first.record);
    first.dirty = first.waits_on_past = false;
    first.held_until.reset();
    conclude(first.record, TaskState::Removed, {}, now_);
    account(run, position);
  }
}

/// Its XComs go too, or they would be pulled along with those of the task's other instances.
void Core::discard(ActiveRun& run, int index, const char* why) {
  TaskInstance& record = run.nodes[index].record;
  conclude(record, TaskState::Removed, why, now_);
  step_.changes.restarted.push_back(record);
  changed(run, index);
}

/// It counts for nothing until it is accounted for.
int Core::add_instance(ActiveRun& run, int position, TaskInstance record) {
  const int index = static_cast<int>(run.nodes.size());
  run.nodes[position].instances.push_back(index);
  run.nodes.push_back({.record = std::move(record),
                       .task = &run.dag->tasks[position],
                       .position = position,
                       .present = true,
                       .shown = TaskState::Removed});
  return index;
}

/// The node of another task that `node` deals with: the instance with its index if they are in step, else the first.
int Core::peer(const ActiveRun& run, const TaskNode& node, int position) {
  const TaskNode& first = run.nodes[position];
  const int map_index = node.record.map_index;
  const bool has_match = map_index >= 0 && map_index < std::ssize(first.instances) && in_step(*node.task, *first.task);
  return has_match && !first.present ? first.instances[map_index] : position;
}

/// The nodes of another task that `node` has a say over.
std::vector<int> Core::subjects(const ActiveRun& run, const TaskNode& node, int position) {
  if (const int match = peer(run, node, position); match != position) return {match};
  std::vector<int> all = run.nodes[position].instances;
  all.push_back(position);
  return all;
}

}  // namespace etesian
