#include "base/text.hpp"
#include "check/checks.hpp"
#include "check/wording.hpp"

namespace etesian::check {

void check_pool_too_small(const Project& project, const Subject& subject, Findings& findings) {
  const Dag& dag = *subject.dag;
  std::map<std::string, std::vector<const Task*>> without_pool;
  for (const Task& task : dag.tasks) {
    // It succeeds without taking a slot.
    if (task.native_kind == NativeKind::Empty) continue;
    const auto pool = project.pools.find(task.pool);
    if (pool == project.pools.end()) {
      if (project.knows_every_pool) without_pool[task.pool].push_back(&task);
      continue;
    }
    const int slots = pool->second;
    if (slots < 0 || task.pool_slots <= slots) continue;
    const std::string grow = fmt::format("grow the pool: etesian pools set {} {} ''", task.pool, task.pool_slots);
    // Emptying a pool is a way to hold work back for a while.
    findings.push_back(finding_at({dag, &task}, Code::PoolTooSmall, error_if(slots > 0),
                                  fmt::format("task '{}' needs {} of pool '{}', which has {}, so it can never start",
                                              task.task_id, counted(task.pool_slots, "slot"), task.pool, slots),
                                  slots > 0 ? fmt::format("set pool_slots to {} or fewer, or {}", slots, grow) : grow));
  }
  for (const auto& [name, tasks] : without_pool) {
    Names known;
    for (const auto& pool : project.pools) known.push_back(pool.first);
    const std::string nearest = suggest(name, known);
    const int needed = std::ranges::max(tasks, {}, &Task::pool_slots)->pool_slots;
    findings.push_back(
        finding_at({dag, tasks.front()}, Code::PoolTooSmall, Severity::Warning,
                   fmt::format("{} cannot start, since there is no pool '{}'",
                               task_and_others(*tasks.front(), tasks.size()), name),
                   nearest.empty() ? fmt::format("create it: etesian pools set {} {} ''", name, needed) : nearest));
  }
}

}  // namespace etesian::check
