#include "loader/cpp_document.hpp"

#include "timetable/schedule_forms.hpp"

namespace etesian {
namespace {

constexpr int cpp_dialect = 3;

Json seconds_or_null(const Settings& settings, const char* section, const char* key) {
  return settings.text(section, key).empty() ? Json() : Json(settings.seconds(section, key));
}

void set_if_absent(Json& object, const Json& defaults) {
  for (const auto& [name, value] : defaults.items()) object.emplace(name, Json(value));
}

Json schedule_from(const Json& given, const std::string& zone, const Settings& settings) {
  const auto has = [&](const char* intervals) {
    return member_or(given, "intervals", false) || settings.dialect_flag(cpp_dialect, intervals);
  };
  if (given.contains("seconds")) return delta_schedule(given["seconds"], has("deltas_have_intervals"));
  if (given.contains("cron")) return cron_schedule(given["cron"], zone, has("crons_have_intervals"));
  return {{"kind", "none"}};
}

/// `#include "../common/stages.hpp"` leaves its dots in the name.
void tidy_file_name(Json& object) {
  if (object.contains("file")) object["file"] = Path(object["file"].get<std::string>()).lexically_normal();
}

}  // namespace

void complete_cpp_document(Json& document, const Settings& settings) {
  tidy_file_name(document);
  if (!document.contains("timezone")) {
    const std::string chosen = settings.text("core", "default_timezone");
    const bool is_offset = chosen.starts_with('+') || chosen.starts_with('-');
    document["timezone"] = is_offset ? chosen : settings.default_time_zone().name();
  }
  const std::string name = document["timezone"];
  const TimeZone zone = find_time_zone(name).value();
  for (const char* date : {"start_date", "end_date"}) {
    if (document.contains(date)) document[date] = parse_instant(document[date].get<std::string>(), zone).value();
  }
  document["schedule"] = schedule_from(member_or(document, "schedule", Json::object()), name, settings);
  if (document["schedule"]["kind"] == "continuous" && document.emplace("max_active_runs", 1).first.value() != 1) {
    throw Failure("a DAG with the schedule @continuous has one run at a time", "leave max_active_runs out");
  }
  set_if_absent(document,
                {{"catchup", settings.dialect_flag(cpp_dialect, "catchup_by_default")},
                 {"max_active_runs", settings.integer("core", "max_active_runs_per_dag")},
                 {"max_active_tasks", settings.integer("core", "max_active_tasks_per_dag")},
                 {"max_consecutive_failed_runs", settings.integer("core", "max_consecutive_failed_dag_runs_per_dag")}});
  const Json task_defaults{{"owner", settings.text("operators", "default_owner")},
                           {"queue", settings.text("operators", "default_queue")},
                           {"retries", settings.integer("core", "default_task_retries")},
                           {"retry_delay", seconds_or_null(settings, "core", "default_task_retry_delay")},
                           {"weight_rule", settings.text("core", "default_task_weight_rule")},
                           {"timeout", seconds_or_null(settings, "core", "default_task_execution_timeout")}};
  const Json sensor_timeout = seconds_or_null(settings, "sensors", "default_timeout");
  for (Json& task : document["tasks"]) {
    tidy_file_name(task);
    set_if_absent(task, task_defaults);
    // Airflow takes a timeout of zero for none.
    if (task["timeout"] == 0) task["timeout"] = nullptr;
    if (task.contains("native") && task["native"].contains("sensor")) {
      set_if_absent(task["native"]["sensor"], {{"timeout", sensor_timeout}});
    }
  }
}

}  // namespace etesian
