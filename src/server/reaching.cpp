#include "server/reaching.hpp"

#include "store/reports.hpp"

namespace etesian::api {

Fields reach_fields() {
  Fields fields;
  for (const char* name : {"include_upstream", "include_downstream", "include_past", "include_future"}) {
    fields.push_back(field::flag(name).otherwise(false));
  }
  return fields;
}

Reach reach_of(const Json& body) { return {body.at("include_upstream"), body.at("include_downstream")}; }

std::vector<Run> runs_around(const Exchange& in, const Run& run) {
  const bool past = in.body.at("include_past"), future = in.body.at("include_future");
  if (!past && !future) return {run};
  if (!run.logical_date) throw HttpError(400, "include_past and include_future need a run that has a logical date");
  std::vector<Run> runs = runs_in_range(in.store(), run.dag_id, past ? std::nullopt : run.logical_date,
                                        future ? std::nullopt : run.logical_date);
  std::erase_if(runs, [&](const Run& other) { return other.is_test && other.run_id != run.run_id; });
  return runs;
}

std::vector<TaskInstance> touched_by(const Exchange& in, const Command& command) {
  const Decision decision = decide(command, in.store(), clock_now());
  if (decision.answer.refusal) throw HttpError(400, decision.answer.refusal->cause);
  std::vector<TaskInstance> touched;
  for (const TaskInstance& task : decision.changes.tasks) {
    if (auto stored = in.store().instance({task.dag_id, task.run_id}, task.task_id, task.map_index))
      touched.push_back(std::move(*stored));
  }
  return touched;
}

void reread(const Exchange& in, std::vector<TaskInstance>& instances) {
  for (TaskInstance& task : instances) {
    task = in.store().instance({task.dag_id, task.run_id}, task.task_id, task.map_index).value_or(task);
  }
}

}  // namespace etesian::api
