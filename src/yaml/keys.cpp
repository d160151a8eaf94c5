#include "yaml/keys.hpp"

#include <algorithm>

#include "yaml_schema.hpp"

namespace etesian::yaml {
namespace {

const Json& schema_parts() {
  static const Json parts = Json::parse(yaml_schema).at("$defs");
  return parts;
}

/// "flag" for {"$ref": "#/$defs/flag"}.
std::string referred_part(const Json& schema) {
  const auto reference = member_or<std::string>(schema, "$ref");
  return reference.substr(reference.rfind('/') + 1);
}

void collect_keys(const Json& schema, Keys& keys) {
  if (schema.contains("$ref")) collect_keys(schema_parts().at(referred_part(schema)), keys);
  for (const Json& part : member_or(schema, "allOf", Json::array())) collect_keys(part, keys);
  const Json properties = member_or(schema, "properties", Json::object());
  for (const auto& [name, property] : properties.items()) {
    keys[name] = {referred_part(property), property.value("/anyOf/0/enum"_json_pointer, std::vector<std::string>{})};
  }
}

}  // namespace

const Keys& keys_of(const std::string& part) {
  static const auto all = [] {
    std::map<std::string, Keys> found;
    for (const auto& [name, schema] : schema_parts().items()) collect_keys(schema, found[name]);
    return found;
  }();
  return all.at(part);
}

std::vector<std::string> names_of(const Keys& keys) {
  std::vector<std::string> names;
  for (const auto& [name, key] : keys) names.push_back(name);
  return names;
}

std::string native_class_of(std::string_view maker) {
  static const auto classes = [] {
    std::map<std::string, std::string, std::less<>> found;
    for (const Json& rule : schema_parts().at("task").at("allOf")) {
      for (const auto& name : rule.value("/if/properties/operator/enum"_json_pointer, std::vector<std::string>{})) {
        found[name] = referred_part(rule.at("then"));
        if (short_names().contains(name)) found[short_names().at(name)] = found[name];
      }
    }
    return found;
  }();
  const auto found = classes.find(maker);
  return found == classes.end() ? "" : found->second;
}

const std::map<std::string, std::string, std::less<>>& short_names() {
  static const std::map<std::string, std::string, std::less<>> names = {
      {"bash", "etesian.operators.bash.BashOperator"},
      {"empty", "etesian.operators.empty.EmptyOperator"},
      {"latest_only", "etesian.operators.latest_only.LatestOnlyOperator"},
      {"trigger_dag", "etesian.operators.trigger_dagrun.TriggerDagRunOperator"},
      {"external_task_sensor", "etesian.sensors.external_task.ExternalTaskSensor"},
      {"file_sensor", "etesian.sensors.filesystem.FileSensor"},
      {"date_time_sensor", "etesian.sensors.time.DateTimeSensor"},
      {"time_delta_sensor", "etesian.sensors.time.TimeDeltaSensor"},
      {"python", "etesian.operators.python.PythonOperator"},
      {"branch", "etesian.operators.python.BranchPythonOperator"},
      {"short_circuit", "etesian.operators.python.ShortCircuitOperator"},
      {"virtualenv", "etesian.operators.virtualenv.PythonVirtualenvOperator"},
      {"python_sensor", "etesian.sensors.python.PythonSensor"},
      {"bash_sensor", "etesian.sensors.bash.BashSensor"}};
  return names;
}

}  // namespace etesian::yaml
