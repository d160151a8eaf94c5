#include "explain/wait_log.hpp"

#include "explain/wording.hpp"

namespace etesian {

void WaitLog::review(Instant now) {
  std::set<Forecast::Entry*> entries;
  const auto look_at = [&](const Dag& dag, const TaskInstance& task) {
    const bool is_still = !is_finished(task.state) && !task.attempt_id;
    note(&task, is_still ? awaited(core_.assess(task), dag, &task) : "", now);
  };
  for (const auto& [entry, touched] : forecast_.take_touches()) {
    const Dag* dag = entry->dag;
    if (touched != nullptr) look_at(*dag, *touched);
    if (!entries.insert(entry).second) continue;
    const Run& run = entry->run;
    note(&run, run.state == RunState::Queued ? awaited(core_.assess(run), *dag, nullptr) : "", now);
    // A task that begins to wait on the past does so with no change to its record.
    for (const Task& task : dag->tasks) {
      const auto instance = task.depends_on_past ? entry->tasks.lower_bound({task.task_id, -1}) : entry->tasks.end();
      if (instance != entry->tasks.end()) look_at(*dag, instance->second);
    }
  }
}

std::string WaitLog::awaited(const Assessment& assessment, const Dag& dag, const TaskInstance* task) {
  switch (assessment.why) {
    case Why::Waiting:
      return describe(Json::parse(task->wait.value()).get<Condition>());
    case Why::Retry:
      return "its retry";
    case Why::PastUnfinished:
    case Why::PastDownstreamUnfinished:
    case Why::PreviousRun: {
      const Subject& before = assessment.on.front();
      return fmt::format("{} of {} ({})", before.task_id.empty() ? "the run" : "'" + before.task_id + "'",
                         short_date(forecast_.run(before.run).value().position(), dag.zone), name_of(assessment.why));
    }
    case Why::Pool:
    case Why::MaxActiveTasks:
    case Why::MaxActiveInstances:
    case Why::Parallelism:
    case Why::MaxActiveRuns:
      return "room in " + name_of_limit(assessment.demand);
    case Why::Paused:
      return "the DAG to be unpaused";
    default:
      return {};
  }
}

void WaitLog::note(const void* record, std::string text, Instant now) {
  const auto found = waits_.find(record);
  if (found != waits_.end() && !found->second.back().to) {
    if (found->second.back().text == text) return;
    found->second.back().to = now;
  }
  if (!text.empty()) waits_[record].push_back({now, std::nullopt, std::move(text)});
}

std::vector<PlannedWait> WaitLog::take(const void* run_or_task) {
  const auto found = waits_.find(run_or_task);
  return found == waits_.end() ? std::vector<PlannedWait>{} : std::move(found->second);
}

}  // namespace etesian
