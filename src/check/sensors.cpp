#include "check/sensors.hpp"

#include <set>

namespace etesian::check {

std::vector<KnownWait> known_waits(const Project& project) {
  std::vector<KnownWait> waits;
  std::set<std::string> triggered;
  for (const auto& [dag_id, subject] : project.dags) {
    if (subject.dag->triggered_by) triggered.insert(dag_id);
    for (const Task& task : subject.dag->tasks) {
      const std::optional<ExternalRef>& ref = subject.of(task).external;
      if (ref && ref->kind == ExternalKind::Trigger) triggered.insert(ref->dag_id);
      const Subject* target = ref && ref->kind == ExternalKind::Sensor ? project.find(ref->dag_id) : nullptr;
      if (target != nullptr && ref->delta) waits.push_back({subject, task, *ref, *target, *ref->delta});
    }
  }
  for (KnownWait& wait : waits) wait.target_is_triggered = triggered.contains(wait.ref.dag_id);
  return waits;
}

bool has_known_dates(const Subject& subject) {
  if (subject.dag->dialect_is_assumed && subject.dag->schedule_hold) return false;
  const std::string& kind = subject.facts.schedule_kind;
  if (kind == "once") return subject.dag->restriction.earliest.has_value();
  return kind.starts_with("cron_") || kind.starts_with("delta_") || kind == "events";
}

std::optional<Instant> start_of(const Dag& dag, const Task& task) {
  return std::max(dag.restriction.earliest, task.start_date);
}

std::string schedule_of(const Subject& subject) {
  const Dag& dag = *subject.dag;
  const std::string& kind = subject.facts.schedule_kind;
  if (kind.starts_with("delta_")) return "every " + dag.timetable->summary();
  if (!kind.starts_with("cron_")) return dag.timetable->summary();
  return fmt::format("'{}' in {}", dag.timetable->summary(), subject.facts.schedule_zone);
}

}  // namespace etesian::check
