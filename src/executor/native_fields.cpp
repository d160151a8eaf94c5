#include "executor/native_fields.hpp"

namespace etesian {
namespace {

Json bash_fields(const BashCommand& bash) {
  Json env;
  for (const auto& [name, value] : bash.env) {
    if (!name.starts_with("AIRFLOW_CTX_")) env[name] = value;
  }
  return {{"bash_command", bash.command}, {"env", env}, {"cwd", bash.cwd}};
}

Json trigger_fields(const Trigger& trigger) {
  const Json conf = Json::parse(trigger.command.conf, nullptr, false);
  return {{"trigger_dag_id", trigger.command.dag_id},
          {"trigger_run_id", trigger.command.run_id},
          {"logical_date", trigger.command.logical_date},
          {"conf", conf.is_discarded() ? Json(trigger.command.conf) : conf},
          {"wait_for_completion", trigger.wait.has_value()},
          {"skip_when_already_exists", trigger.skip_if_exists}};
}

Json sensor_fields(const Condition& wait) {
  if (wait.kind == Awaited::File) return {{"filepath", wait.pattern}};
  if (wait.kind == Awaited::Time) return {{"target_time", wait.at}};
  return {{"external_dag_id", wait.dag_id},
          {"external_task_id", wait.task_ids.size() == 1 ? Json(wait.task_ids.front()) : Json()},
          {"external_task_ids", wait.task_ids.empty() ? Json() : Json(wait.task_ids)},
          {"external_task_group_id", wait.group_id}};
}

}  // namespace

Json fields_of(const NativePlan& plan) {
  if (const auto* bash = std::get_if<BashCommand>(&plan.work)) return bash_fields(*bash);
  if (const auto* trigger = std::get_if<Trigger>(&plan.work)) return trigger_fields(*trigger);
  const auto* outcome = std::get_if<Outcome>(&plan.work);
  return outcome != nullptr && outcome->wait ? sensor_fields(*outcome->wait) : Json::object();
}

}  // namespace etesian
