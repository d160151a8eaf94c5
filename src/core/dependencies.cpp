#include "core/dependencies.hpp"

namespace etesian {
namespace {

/// Airflow's `dags test` runs a whole level of tasks before it judges the next, so there a failure outranks a skip
/// beside it, whichever ends first.
bool awaits_its_level(const RunGraph& graph, const TaskNode& node) {
  int first_skipped = node.task->depth;
  int first_unfinished = node.task->depth;
  for (const int position : node.task->upstream) {
    if (!graph.is_in_run(position)) continue;
    const int index = graph.counterpart(node, position);
    const TaskNode& parent = graph[index];
    StateCounts states = index == position ? graph.summary(position).own : StateCounts{};
    if (index != position) states.add(parent.visible_state);
    if (states.skipped > 0) first_skipped = std::min(first_skipped, parent.task->depth);
    if (states.unfinished > 0) first_unfinished = std::min(first_unfinished, parent.task->depth);
  }
  return first_unfinished <= first_skipped && first_unfinished < node.task->depth;
}

/// Likewise, there a setup is waited for if it is no deeper than a parent that has ended.
bool awaits_setup_of_its_level(const RunGraph& graph, const Task& task) {
  int deepest_ended = 0;
  for (const int position : task.upstream) {
    const StateCounts& parent = graph.summary(position).own;
    if (parent.unfinished < parent.total()) deepest_ended = std::max(deepest_ended, graph[position].task->depth);
  }
  return std::ranges::any_of(task.indirect_setups, [&](int position) {
    return graph.summary(position).own.unfinished > 0 && graph[position].task->depth <= deepest_ended;
  });
}

bool leaves_out(const TaskNode& parent, const Task& child, const Dag& dag, History& history) {
  const TaskInstance& record = parent.record;
  if (!is_finished(parent.visible_state)) return false;
  if (std::ranges::binary_search(record.skips, child.task_id)) return true;
  // A branch could not name a child that an edit has added since, and did not choose it.
  if (!parent.present || record.dag_version == dag.version) return false;
  const std::optional<Names> followed = history.followed_by(record);
  return followed && std::ranges::count(*followed, child.task_id) == 0;
}

}  // namespace

Verdict judge_dependencies(const RunGraph& graph, const TaskNode& node, const Run& run, History& history,
                           bool is_test) {
  const Dag& dag = graph.dag();
  const Task& task = *node.task;
  const TaskSummary& summary = graph.summary(node.position);
  StateCounts upstream = summary.upstream, setups = summary.setups, indirect_setups = summary.indirect_setups;
  for (size_t at = 0; task.mapped_group && at < task.upstream.size(); ++at) {
    const TaskNode& parent = graph[graph.counterpart(node, task.upstream[at])];
    if (!same_mapped_group(task, *parent.task)) continue;
    upstream.add(parent.visible_state);
    if (parent.task->is_setup) setups.add(parent.visible_state);
  }
  for (const int position : task.indirect_setups) {
    if (same_mapped_group(task, dag.tasks[position]))
      indirect_setups.add(graph[graph.counterpart(node, position)].visible_state);
  }

  Verdict verdict = task.trigger_rule == TriggerRule::Always ? Verdict{} : judge_setups(indirect_setups);
  // As in Airflow, an unfinished setup keeps the task from running, but not from being ended by its rule.
  const Verdict by_rule = judge_trigger_rule(task.trigger_rule, upstream, setups);
  const bool ends_early = verdict.next == Next::Wait && by_rule.next != Next::Run && by_rule.next != Next::Wait &&
                          !(is_test && awaits_setup_of_its_level(graph, task));
  if (verdict.next == Next::Run || ends_early) verdict = by_rule;
  const auto leaves_it_out = [&](int at) { return leaves_out(graph[graph.counterpart(node, at)], task, dag, history); };
  if (verdict.next == Next::Run && std::ranges::any_of(task.upstream, leaves_it_out)) {
    verdict = {Next::Skip, Why::BranchNotTaken};
  }
  if (verdict.next == Next::Run && task.trigger_rule != TriggerRule::Always) {
    const int in_scope = static_cast<int>(unfinished_scope(graph, node).size());
    if (in_scope > 0) return {Next::Wait, Why::ScopeUnfinished, in_scope};
  }
  if (is_test && verdict.why == Why::UpstreamSkipped && task.trigger_rule == TriggerRule::AllSuccess &&
      awaits_its_level(graph, node)) {
    return {Next::Wait, Why::UpstreamUnfinished, upstream.unfinished};
  }
  if (verdict.next == Next::Run && task.length) {
    StateCounts sources;
    for_each_source(dag, *task.length, [&](int position) {
      // A source that is itself mapped isn't counted: the task is mapped over whatever results its instances left.
      if (graph[position].present) sources.add(graph[position].visible_state);
    });
    verdict = judge_map_sources(sources);
  }
  if (verdict.next == Next::Run || (verdict.next == Next::Skip && task.wait_for_past_depends_before_skipping)) {
    if (const Verdict past = judge_past(dag, task, run, history); past.next == Next::Wait) return past;
  }
  return verdict;
}

std::vector<int> unfinished_scope(const RunGraph& graph, const TaskNode& teardown) {
  std::vector<int> unfinished;
  for (const int position : teardown.task->scope) {
    const bool has_ended = same_mapped_group(*teardown.task, *graph[position].task)
                               ? is_finished(graph[graph.counterpart(teardown, position)].visible_state)
                               : graph.summary(position).own.unfinished == 0;
    if (graph.is_in_run(position) && !has_ended) unfinished.push_back(position);
  }
  return unfinished;
}

std::vector<int> awaited_for_length(const RunGraph& graph, const TaskNode& node) {
  std::vector<int> awaited;
  // A try from before an edit made the task mapped must end before instances replace its record.
  if (graph[node.position].record.attempt_id) awaited.push_back(node.position);
  for_each_source(graph.dag(), node.task->length.value(), [&](int position) {
    if (graph.summary(position).own.unfinished > 0) awaited.push_back(position);
  });
  return awaited;
}

std::optional<long long> measure(const RunGraph& graph, const Length& length, const RunKey& run, History& history) {
  if (length.kind == LengthKind::Literal) return length.literal;
  if (length.kind == LengthKind::Task) {
    const TaskNode& source = graph[graph.dag().positions.at(length.task_id)];
    if (!source.task->length) return source.record.length;
    // If the source succeeded before an edit mapped it, its length is unknown, and must not be taken as zero.
    if (source.present && source.record.try_number > 0 && source.visible_state == TaskState::Success) return {};
    return history.count_results(run, length.task_id, "return_value");
  }
  std::optional<long long> total;
  for (const Length& part : length.parts) {
    const std::optional<long long> next = measure(graph, part, run, history);
    if (!next) return std::nullopt;
    if (!total) {
      total = next;
    } else if (length.kind == LengthKind::Product || length.kind == LengthKind::Sum) {
      total = std::min(length.kind == LengthKind::Sum ? *total + *next : *total * *next, most_instances + 1);
    } else {
      total = length.kind == LengthKind::Min ? std::min(*total, *next) : std::max(*total, *next);
    }
  }
  return total;
}

}  // namespace etesian
