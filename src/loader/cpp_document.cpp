#include "loader/cpp_document.hpp"

namespace etesian {
namespace {

bool is_on(const Settings& settings, const char* section, const char* key) {
  return !settings.text(section, key).empty() && settings.flag(section, key);
}

Json seconds_or_null(const Settings& settings, const char* section, const char* key) {
  return settings.text(section, key).empty() ? Json() : Json(settings.seconds(section, key));
}

void set_if_absent(Json& object, const Json& defaults) {
  for (const auto& [name, value] : defaults.items()) object.emplace(name, Json(value));
}

Json schedule_from(const Json& given, const std::string& zone, const Settings& settings) {
  const bool has_intervals =
      member_or(given, "intervals", false) || is_on(settings, "scheduler", "create_cron_data_intervals");
  const Json no_time{{"seconds", 0}};
  if (given.contains("seconds")) {
    const Json delta{{"seconds", given["seconds"]}};
    return has_intervals || is_on(settings, "scheduler", "create_delta_data_intervals")
               ? Json{{"kind", "delta_interval"}, {"delta", delta}}
               : Json{{"kind", "delta_trigger"}, {"delta", delta}, {"interval", no_time}};
  }
  if (!given.contains("cron")) return {{"kind", "none"}};
  const std::string cron = given["cron"];
  if (cron == "@once" || cron == "@continuous") return {{"kind", cron.substr(1)}};
  if (has_intervals) return {{"kind", "cron_interval"}, {"expression", cron}, {"timezone", zone}};
  return {{"kind", "cron_trigger"},
          {"expressions", Json::array({cron})},
          {"timezone", zone},
          {"interval", no_time},
          {"run_immediately", false}};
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
                {{"catchup", is_on(settings, "scheduler", "catchup_by_default")},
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
