#include "explain/reasons.hpp"

#include "base/text.hpp"
#include "explain/wording.hpp"

namespace etesian {

Reason Reasons::of(const Awaitable& thing) {
  const RunKey& key = thing.subject.run;
  const DagPtr dag = store_.dag(key.dag_id);
  if (!dag) {
    Names known;
    for (const DagStatus& status : store_.dag_statuses()) known.push_back(status.dag_id);
    const std::string nearest = suggest(key.dag_id, known);
    return stuck(
        "no_such_dag",
        fmt::format("will never come: there is no DAG '{}'{}{}", key.dag_id, nearest.empty() ? "" : "; ", nearest),
        {"check"});
  }
  const std::optional<Run> run = key.run_id.empty() ? std::nullopt : store_.run(key);
  const std::string& task_id = thing.subject.task_id;
  Reason reason;
  if (!task_id.empty() && dag->find(task_id) == nullptr && !(run && store_.task(key, task_id))) {
    const std::string nearest = suggest(task_id, dag->task_ids());
    reason = stuck("no_such_task",
                   fmt::format("will never come: DAG '{}' has no such task or group{}{}", key.dag_id,
                               nearest.empty() ? "" : "; ", nearest),
                   {"check"});
  } else if (run) {
    reason = task_id.empty() ? of_run(*run, *dag) : of_task(thing.subject, *run, *dag);
  } else if (!key.run_id.empty()) {
    reason = {"no_such_run", "has been deleted", Outlook::Stuck};
  } else {
    reason = thing.date ? of_missing_run(*dag, *thing.date) : of_schedule(*dag);
  }
  reason.logical_date = run ? run->logical_date : thing.date;
  return reason;
}

std::string Reasons::name(const Awaitable& thing, const Awaitable& beside) {
  const auto& [key, task_id, map_index] = thing.subject;
  const bool same_dag = key.dag_id == beside.subject.run.dag_id;
  const std::optional<Run> run = key.run_id.empty() ? std::nullopt : store_.run(key);
  const std::optional<Instant> date = run ? run->logical_date : thing.date;
  const DagPtr dag = store_.dag(key.dag_id);
  const std::string when = date ? short_date(*date, dag ? dag->zone : TimeZone()) : key.run_id;
  if (task_id.empty()) {
    if (when.empty()) return fmt::format("the next run of '{}'", key.dag_id);
    return same_dag ? "the run of " + when : fmt::format("the '{}' run of {}", key.dag_id, when);
  }
  const std::string label = fmt::format("'{}{}{}'", same_dag ? "" : key.dag_id + ".", task_id,
                                        map_index < 0 ? "" : fmt::format("[{}]", map_index));
  return key == beside.subject.run && thing.date == beside.date ? label : label + " of " + when;
}

std::vector<Awaitable> Reasons::awaitables(const std::vector<Subject>& subjects) {
  std::vector<Awaitable> things;
  things.reserve(subjects.size());
  for (const Subject& subject : subjects) things.push_back({subject});
  return things;
}

}  // namespace etesian
