#include "core/core.hpp"

namespace etesian {

/// Airflow's `dags test` runs a whole level of tasks before it judges the next, so there a failure outranks a skip
/// beside it, whichever ends first.
bool Core::awaits_its_level(const ActiveRun& run, const TaskNode& node) {
  int first_skipped = node.task->depth;
  int first_unfinished = node.task->depth;
  for (const int position : node.task->upstream) {
    const int index = peer(run, node, position);
    const TaskNode& parent = run.nodes[index];
    StateCounts states = index == position ? parent.own : StateCounts{};
    if (index != position) states.add(parent.shown);
    if (!parent.present && parent.instances.empty()) continue;
    if (states.skipped > 0) first_skipped = std::min(first_skipped, parent.task->depth);
    if (states.unfinished > 0) first_unfinished = std::min(first_unfinished, parent.task->depth);
  }
  return first_unfinished <= first_skipped && first_unfinished < node.task->depth;
}

/// Likewise a setup there has its say before any parent that is no higher than it.
bool Core::awaits_setup_of_its_level(const ActiveRun& run, const Task& task) {
  int deepest_ended = 0;
  for (const int position : task.upstream) {
    const TaskNode& parent = run.nodes[position];
    if (parent.own.unfinished < parent.own.total()) deepest_ended = std::max(deepest_ended, parent.task->depth);
  }
  return std::ranges::any_of(task.indirect_setups, [&](int position) {
    return run.nodes[position].own.unfinished > 0 && run.dag->tasks[position].depth <= deepest_ended;
  });
}

bool Core::leaves_out(const ActiveRun& run, const TaskNode& parent, const Task& child) {
  const TaskInstance& record = parent.record;
  if (!is_finished(parent.shown)) return false;
  if (std::ranges::binary_search(record.skips, child.task_id)) return true;
  // A branch could not name a child that an edit has added since, and did not choose it.
  if (!parent.present || record.dag_version == run.dag->version) return false;
  const std::optional<Names> followed = history_.followed_by(record);
  return followed && std::ranges::count(*followed, child.task_id) == 0;
}

/// The tasks between a teardown and its setups that it has yet to wait for, besides its parents.
std::vector<int> Core::unfinished_scope(const ActiveRun& run, const TaskNode& teardown) {
  std::vector<int> unfinished;
  for (const int position : teardown.task->scope) {
    const TaskNode& first = run.nodes[position];
    const bool is_in_run = first.present || !first.instances.empty();
    const bool has_ended = in_step(*teardown.task, *first.task)
                               ? is_finished(run.nodes[peer(run, teardown, position)].shown)
                               : first.own.unfinished == 0;
    if (is_in_run && !has_ended) unfinished.push_back(position);
  }
  return unfinished;
}

Verdict Core::judge_dependencies(ActiveRun& run, int index) {
  const TaskNode& node = run.nodes[index];
  const TaskNode& first = run.nodes[node.position];
  const Task& task = *node.task;
  StateCounts upstream = first.upstream;
  StateCounts setups = first.setups;
  for (size_t at = 0; task.mapped_group && at < task.upstream.size(); ++at) {
    const TaskNode& parent = run.nodes[peer(run, node, task.upstream[at])];
    if (!in_step(task, *parent.task)) continue;
    upstream.add(parent.shown);
    if (parent.task->is_setup) setups.add(parent.shown);
  }
  StateCounts indirect_setups = first.indirect_setups;
  for (const int position : task.indirect_setups) {
    if (in_step(task, run.dag->tasks[position])) indirect_setups.add(run.nodes[peer(run, node, position)].shown);
  }

  Verdict verdict = task.trigger_rule == TriggerRule::Always ? Verdict{} : judge_setups(indirect_setups);
  // As in Airflow, an unfinished setup keeps the task from running, but not from being ended by its rule.
  const Verdict by_rule = judge_trigger_rule(task.trigger_rule, upstream, setups);
  const bool ends_early = verdict.next == Next::Wait && by_rule.next != Next::Run && by_rule.next != Next::Wait &&
                          !(options_.test_run && awaits_setup_of_its_level(run, task));
  if (verdict.next == Next::Run || ends_early) verdict = by_rule;
  if (verdict.next == Next::Run && std::ranges::any_of(task.upstream, [&](int position) {
        return leaves_out(run, run.nodes[peer(run, node, position)], task);
      })) {
    verdict = {Next::Skip, Why::BranchNotTaken};
  }
  if (verdict.next == Next::Run && task.trigger_rule != TriggerRule::Always) {
    const int in_scope = static_cast<int>(unfinished_scope(run, node).size());
    if (in_scope > 0) return {Next::Wait, Why::ScopeUnfinished, in_scope};
  }
  if (options_.test_run && verdict.why == Why::UpstreamSkipped && task.trigger_rule == TriggerRule::AllSuccess &&
      awaits_its_level(run, node)) {
    return {Next::Wait, Why::UpstreamUnfinished, upstream.unfinished};
  }
  if (verdict.next == Next::Run && task.length) {
    StateCounts sources;
    count_sources(run, *task.length, sources);
    verdict = judge_map_sources(sources);
  }
  if (verdict.next == Next::Run || (verdict.next == Next::Skip && task.wait_for_past_depends_before_skipping)) {
    if (const Verdict past = judge_past(*run.dag, task, run.record, history_); past.next == Next::Wait) return past;
  }
  return verdict;
}

}  // namespace etesian
