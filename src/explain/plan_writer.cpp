#include "explain/plan_writer.hpp"

namespace etesian {

const std::string& PlanWriter::text_of(const std::string& word) {
  const auto [known, is_new] = words_.try_emplace(word);
  if (is_new) known->second = to_text(word);
  return known->second;
}

const std::string& PlanWriter::text_of(std::optional<Instant> instant) {
  const auto [known, is_new] = instants_.try_emplace(instant);
  if (is_new) known->second = instant ? '"' + to_iso(*instant) + '"' : "null";
  return known->second;
}

std::string PlanWriter::text_of(const PlannedRun& run) {
  constexpr size_t most_instants = 1000;
  if (instants_.size() > most_instants) instants_.clear();
  const auto waits_of = [](const std::vector<PlannedWait>& waits) { return waits.empty() ? "[]" : to_text(waits); };
  std::string text = fmt::format(
      R"({{"dag_id":{},"run_id":{},"run_type":"{}","logical_date":{},"data_interval_start":{},"data_interval_end":{},)"
      R"("run_after":{},"start_date":{},"end_date":{},"state":"{}","waits":{},"tasks":[)",
      text_of(run.dag_id), to_text(run.run_id), name_of(run.run_type), text_of(run.logical_date),
      text_of(run.data_interval_start), text_of(run.data_interval_end), text_of(run.run_after), text_of(run.start_date),
      text_of(run.end_date), name_of(run.state), waits_of(run.waits));
  for (const PlannedTask& task : run.tasks) {
    text += fmt::format(
        R"({}{{"task_id":{},"map_index":{},"state":"{}","start_date":{},"end_date":{},"tries":{},"error":{},"waits":{}}})",
        &task == run.tasks.data() ? "" : ",", text_of(task.task_id), task.map_index, name_of(task.state),
        text_of(task.start_date), text_of(task.end_date), task.tries, text_of(task.error), waits_of(task.waits));
  }
  return text + "]}";
}

Json json_of(const PlannedRun& run) { return Json::parse(PlanWriter().text_of(run)); }

}  // namespace etesian
