#include "explain/why.hpp"

#include "base/text.hpp"
#include "explain/wait_graph.hpp"
#include "explain/wording.hpp"
#include "jobs/log_store.hpp"
#include "scheduler/scheduler.hpp"

namespace etesian {
namespace {

std::optional<Run> run_in_question(Store& store, const WhyQuestion& question) {
  if (question.run_id) return store.run({question.dag_id, *question.run_id});
  for (const Run& run : store.find_runs({.dag_id = question.dag_id, .states = Names{"queued", "running"}})) {
    const auto task = question.task_id ? store.task(run.key(), *question.task_id) : std::nullopt;
    if (!task || !is_finished(task->state)) return run;
  }
  const std::vector<Run> latest = store.latest_runs(question.dag_id, 1);
  if (latest.empty() || (!question.task_id && latest.front().state == RunState::Success)) return std::nullopt;
  return latest.front();
}

/// Leaves out the middle of a long stretch of links that say the same. Each link comes with the size of the gap after
/// it.
std::vector<std::pair<const WaitGraph::Node*, size_t>> abridged(const std::vector<const WaitGraph::Node*>& nodes) {
  std::vector<std::pair<const WaitGraph::Node*, size_t>> kept;
  for (size_t at = 0; at < nodes.size();) {
    size_t end = at + 1;
    while (end + 1 < nodes.size() && nodes[end]->reason.text == nodes[at]->reason.text) ++end;
    const size_t between = end - at > 4 ? end - at - 1 : 0;
    kept.emplace_back(nodes[at], between);
    at += between + 1;
  }
  return kept;
}

void tell_trail(const WaitGraph::Trail& trail, Reasons& reasons, Explanation& answer) {
  const auto steps = abridged(trail.nodes);
  std::string name = reasons.name(steps.front().first->thing, steps.front().first->thing);
  answer.summary = name;
  for (size_t at = 0; at < steps.size(); ++at) {
    const auto& [node, between] = steps[at];
    const auto& [subject, date] = node->thing;
    const Reason& reason = node->reason;
    const WaitGraph::Node* next = at + 1 < steps.size() ? steps[at + 1].first : trail.closes_on;
    Names others;
    for (const Awaitable& other : reason.on) {
      if (reason.names_all && (next == nullptr || other != next->thing))
        others.push_back(reasons.name(other, node->thing));
    }
    const std::string next_name = next != nullptr ? reasons.name(next->thing, node->thing) : "";
    if (next != nullptr) others.push_back(next_name);
    const std::string said =
        fmt::format("{}{}{}", reason.text, between > 0 ? fmt::format("{} more in a row, then ", between) : "",
                    in_a_row(others, Shown::Last));
    const auto unless_empty = [](const std::string& id) { return id.empty() ? std::nullopt : std::optional(id); };
    answer.chain.push_back({subject.run.dag_id, unless_empty(subject.run.run_id), unless_empty(subject.task_id),
                            subject.map_index, reason.logical_date, reason.state, reason.code, name + " " + said});
    answer.summary += (at == 0 ? " " : ", which ") + said;
    name = next_name;
  }
  if (answer.deadlock) answer.summary += ": a deadlock";
}

/// The command lines that would unblock the trail: those of its root cause, if it has any. In a deadlock any link will
/// do, and making room does less harm than marking a task.
Names way_out(const WaitGraph::Trail& trail) {
  const WaitGraph::Node& root = *trail.nodes.back();
  const bool is_over = root.reason.state == "success" || root.reason.state == "skipped";
  if (root.rank) return root.reason.names_all ? root.reason.commands : Names{};
  if (is_over &&
      std::ranges::all_of(trail.nodes, [&](const auto* node) { return node->reason.state == root.reason.state; })) {
    return {};
  }
  Names found;
  for (const WaitGraph::Node* node : trail.nodes) {
    if (node->reason.commands.empty()) continue;
    found = node->reason.commands;
    if (trail.closes_on != nullptr && node->reason.names_all) break;
    // The task that is being waited for is the one to mark, whichever task above it was skipped first.
    if (is_over && node->reason.state == "skipped") break;
  }
  return found;
}

}  // namespace

Explanation why(Workspace& workspace, const WhyQuestion& question) {
  Store store = workspace.store();
  const Snapshot snapshot(store);
  const std::optional<Run> run = run_in_question(store, question);
  if (question.task_id && !(run && store.task(run->key(), *question.task_id))) {
    std::ignore = store.dag(question.dag_id)->require(*question.task_id);
  }
  if (run && question.task_id && question.map_index >= 0 &&
      !store.instance(run->key(), *question.task_id, question.map_index)) {
    throw Failure(
        fmt::format("task '{}' has no instance {} in run '{}'", *question.task_id, question.map_index, run->run_id));
  }
  const bool is_test = run && run->is_test;
  const bool is_served = is_test || workspace.service_is_up();
  if (!is_test) store = store.without_tests();

  // A service may have been given another parallelism than we have, but it leaves a task queued only when that is
  // full.
  const long long parallelism = is_served ? 1 : workspace.settings().integer("core", "parallelism");
  const Instant now = clock_now();
  Core core(store, {.parallelism = static_cast<int>(parallelism),
                    .test_run = is_test ? std::optional(run->key()) : std::nullopt});
  std::ignore = core.start(now);
  Reasons reasons(store, core, now);
  const Subject asked =
      run ? Subject{run->key(), question.task_id.value_or(""), question.map_index} : Subject{{question.dag_id}};
  const WaitGraph graph(reasons, {asked});
  const WaitGraph::Trail trail = graph.trail();

  Explanation answer{.deadlock = trail.closes_on != nullptr, .commands = way_out(trail)};
  tell_trail(trail, reasons, answer);
  if (const auto& failure = trail.nodes.back()->reason.failure) {
    answer.log = last_lines(*LogStore(workspace.settings()).open(*failure, failure->try_number), 10, 4096);
  }
  // With no run in question, the chain itself has said so.
  if (const DagPtr dag = store.dag(question.dag_id); run && dag && dag->schedule_hold)
    answer.notes.push_back(in_one_line(*dag->schedule_hold));
  if (is_test) {
    answer.notes.emplace_back("this is a run of 'dags test'");
    answer.commands.clear();
  } else if (const auto no_room = lack_of_room(workspace.settings())) {
    answer.notes.push_back(no_room->cause);
  }
  if (!is_served && (trail.nodes.front()->rank || !answer.commands.empty())) {
    answer.notes.emplace_back("the service is not running, so nothing starts and states may be out of date");
    answer.commands.push_back(command_line({"standalone"}));
  }
  return answer;
}

}  // namespace etesian
