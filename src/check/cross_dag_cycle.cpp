#include <set>

#include "check/checks.hpp"
#include "check/skipping.hpp"
#include "check/wording.hpp"

namespace etesian::check {
namespace {

/// A task that waits for another DAG: a sensor, or a trigger that waits for its run.
struct Waiter {
  const Subject* subject;
  const Task* task;
  const ExternalRef* ref;
  /// The waiters that must end before this one can.
  std::vector<size_t> needs;

  [[nodiscard]] Duration delta() const { return ref->delta.value_or(Duration::zero()); }
};

bool needs_an_end(const ExternalRef& ref) {
  if (ref.kind != ExternalKind::Sensor) return ref.waits;
  const auto is_final = [](const std::string& state) {
    return state == "success" || state == "failed" || state == "skipped" || state == "upstream_failed";
  };
  return ref.delta && std::ranges::all_of(ref.allowed_states, is_final);
}

bool needs_every_parent(const Task& task) {
  const TriggerRule rule = task.trigger_rule;
  const bool one_will_do =
      rule == TriggerRule::OneSuccess || rule == TriggerRule::OneFailed || rule == TriggerRule::OneDone;
  return rule != TriggerRule::Always && (!one_will_do || task.upstream.size() == 1);
}

/// By position: the tasks of `dag` that must end before the wait is over.
std::vector<bool> tasks_needed(const Dag& dag, const ExternalRef& ref) {
  const Names awaited = ref.group_id ? dag.tasks_in_group(*ref.group_id) : ref.task_ids;
  std::vector<bool> needed(dag.tasks.size(), awaited.empty() && !ref.group_id);
  std::vector<int> pending;
  for (const std::string& id : awaited) {
    if (dag.find(id) != nullptr) pending.push_back(dag.positions.at(id));
  }
  while (!pending.empty()) {
    const int at = pending.back();
    pending.pop_back();
    if (needed[at]) continue;
    needed[at] = true;
    if (needs_every_parent(dag.tasks[at])) std::ranges::copy(dag.tasks[at].upstream, std::back_inserter(pending));
  }
  return needed;
}

std::vector<Waiter> waiters_of(const Project& project) {
  std::vector<Waiter> waiters;
  std::map<std::string, std::vector<size_t>> by_dag;
  for (const auto& [dag_id, subject] : project.dags) {
    for (const Task& task : subject.dag->tasks) {
      const std::optional<ExternalRef>& ref = subject.of(task).external;
      if (!ref || !needs_an_end(*ref) || project.find(ref->dag_id) == nullptr) continue;
      by_dag[dag_id].push_back(waiters.size());
      waiters.push_back({&subject, &task, &*ref, {}});
    }
  }
  for (Waiter& waiter : waiters) {
    const auto others = by_dag.find(waiter.ref->dag_id);
    if (others == by_dag.end()) continue;
    const Subject& target = *project.find(waiter.ref->dag_id);
    const std::vector<bool> needed = tasks_needed(*target.dag, *waiter.ref);
    std::ranges::copy_if(others->second, std::back_inserter(waiter.needs),
                         [&](size_t other) { return needed[target.position(*waiters[other].task)]; });
  }
  return waiters;
}

/// Which waiters lead into a cycle. The rest are peeled off from the end, and in most folders that is all of them.
std::vector<bool> leads_to_ring(const std::vector<Waiter>& waiters) {
  std::vector<std::vector<size_t>> needed_by(waiters.size());
  std::vector<size_t> left, free;
  for (size_t at = 0; at < waiters.size(); ++at) {
    for (const size_t other : waiters[at].needs) needed_by[other].push_back(at);
    if (left.emplace_back(waiters[at].needs.size()) == 0) free.push_back(at);
  }
  std::vector<bool> stays(waiters.size(), true);
  for (size_t done = 0; done < free.size(); ++done) {
    stays[free[done]] = false;
    for (const size_t other : needed_by[free[done]]) {
      if (--left[other] == 0) free.push_back(other);
    }
  }
  return stays;
}

/// A short cycle through `start`. One that reaches into the past, as by waiting for yesterday's run, doesn't count.
std::vector<size_t> ring_from(const std::vector<Waiter>& waiters, const std::vector<bool>& open, size_t start) {
  struct Hop {
    size_t waiter;
    /// How far before the first run's date the run is that this waiter waits for.
    Duration offset;
    std::optional<size_t> previous;
  };
  std::vector<Hop> hops{{start, waiters[start].delta(), std::nullopt}};
  const auto path_to = [&](size_t last) {
    std::vector<size_t> path;
    for (std::optional<size_t> at = last; at; at = hops[*at].previous) path.push_back(hops[*at].waiter);
    std::ranges::reverse(path);
    return path;
  };
  std::unordered_map<size_t, Duration> least;
  for (size_t at = 0; at < hops.size() && at < 20 * waiters.size(); ++at) {
    for (const size_t next : waiters[hops[at].waiter].needs) {
      if (next == start && hops[at].offset <= Duration::zero()) return path_to(at);
      if (next == start || !open[next]) continue;
      const Duration offset = hops[at].offset + waiters[next].delta();
      const auto [known, is_new] = least.try_emplace(next, offset);
      if (!is_new && (offset >= known->second || std::ranges::count(path_to(at), next) > 0)) continue;
      known->second = offset;
      hops.push_back({next, offset, at});
    }
  }
  return {};
}

std::string describe_link(const Waiter& waiter, const Waiter& next) {
  const ExternalRef& ref = *waiter.ref;
  const std::string blocker = next.subject->dag->dag_id + "." + next.task->task_id;
  if (std::ranges::count(ref.task_ids, next.task->task_id) > 0) return "waits for " + blocker;
  if (ref.task_ids.empty() && !ref.group_id) {
    return fmt::format("{} a run of {}, which needs {}",
                       ref.kind == ExternalKind::Trigger ? "starts and waits for" : "waits for", ref.dag_id, blocker);
  }
  const Names awaited = ref.group_id ? Names{*ref.group_id} : ref.task_ids;
  return fmt::format("waits for {}.{}, which needs {}", ref.dag_id, fmt::join(awaited, ", "), blocker);
}

Finding describe_ring(const std::vector<Waiter>& waiters, const std::vector<size_t>& ring) {
  const Waiter& first = waiters[ring.front()];
  Names links;
  std::set<std::string> dag_ids;
  bool is_certain = true;
  for (size_t at = 0; at < ring.size(); ++at) {
    const Waiter& waiter = waiters[ring[at]];
    links.push_back(describe_link(waiter, waiters[ring[(at + 1) % ring.size()]]));
    dag_ids.insert(waiter.subject->dag->dag_id);
    is_certain = is_certain && waiter.ref->kind == ExternalKind::Sensor && !waiter.ref->gives_up &&
                 !can_be_bypassed(*waiter.subject, *waiter.task);
  }
  const std::string who = dag_ids.size() == 1
                              ? fmt::format("DAG '{}' waits for itself", *dag_ids.begin())
                              : fmt::format("DAGs {} wait for each other", listed({dag_ids.begin(), dag_ids.end()}));
  return finding_at(
      {*first.subject->dag, first.task}, Code::CrossDagCycle, error_if(is_certain),
      fmt::format("{}: {}.{} {}", who, first.subject->dag->dag_id, first.task->task_id, fmt::join(links, ", which ")),
      "remove one of these waits, or give one an execution_delta so that it waits for an earlier run");
}

}  // namespace

void check_cross_dag_cycle(const Project& project, Findings& findings) {
  const std::vector<Waiter> waiters = waiters_of(project);
  std::vector<bool> open = leads_to_ring(waiters);
  for (size_t start = 0; start < waiters.size(); ++start) {
    // A cycle whose deltas add up to zero or less has a member that doesn't look back.
    if (!open[start] || waiters[start].delta() > Duration::zero()) continue;
    const std::vector<size_t> ring = ring_from(waiters, open, start);
    if (!ring.empty()) findings.push_back(describe_ring(waiters, ring));
    for (const size_t member : ring) open[member] = false;
  }
}

}  // namespace etesian::check
