#include <algorithm>
#include <array>

#include "sdk/model.hpp"

namespace etesian::inline v1 {

using detail::Access;
using detail::in_quotes;
using detail::Json;
using detail::Spec;

namespace {

AnyTask finished(Spec spec) { return AnyTask(std::make_shared<const Spec>(std::move(spec))); }

/// The template, for a task that now waits for the Outputs in it.
std::string use_text(Spec& spec, const Text& text) {
  spec.inputs.insert(spec.inputs.end(), Access::inputs(text).begin(), Access::inputs(text).end());
  return text.source();
}

Json use_text(Spec& spec, const std::optional<Text>& text) { return text ? Json(use_text(spec, *text)) : Json(); }

Json sensor_form(const Id& id, const SensorOptions& options) {
  if (!(options.poke_interval >= 0s) || !(options.timeout.value_or(0s) >= 0s)) {
    throw BuildError(id.where, "sensor " + in_quotes(id.name) + " has a poke_interval or timeout below zero");
  }
  Json form{{"mode", options.mode == SensorMode::poke ? "poke" : "reschedule"},
            {"poke_interval", options.poke_interval.count()},
            {"soft_fail", options.soft_fail},
            {"never_fail", false}};
  if (options.timeout) form["timeout"] = options.timeout->count();
  return form;
}

/// `seen` has the states of the sensor's other lists.
Json state_names(const Id& id, const std::vector<State>& states, bool of_tasks, std::set<State>& seen) {
  constexpr std::array names{"success", "failed", "skipped", "upstream_failed"};
  Json list = Json::array();
  for (const State state : states) {
    const std::string name = names.at(static_cast<size_t>(state));
    const std::string sensor = "sensor " + in_quotes(id.name);
    if (!seen.insert(state).second) throw BuildError(id.where, sensor + " names the state " + name + " twice");
    if (!of_tasks && state != State::success && state != State::failed) {
      throw BuildError(id.where, sensor + " waits for a run, which is never " + name, "give it task_ids");
    }
    list.push_back(name);
  }
  return list;
}

}  // namespace

AnyTask::AnyTask(std::shared_ptr<const Spec> spec) : spec_(std::move(spec)) {}
AnyTask::AnyTask(const AnyTask&) = default;
AnyTask& AnyTask::operator=(const AnyTask&) = default;
AnyTask::~AnyTask() = default;

AnyTask AnyTask::changed(const TaskOptions& options) const {
  Spec spec = *spec_;
  spec.options = detail::merged(spec.options, options);
  return finished(std::move(spec));
}

AnyTask AnyTask::renamed(const Id& id) const {
  Spec spec = *spec_;
  spec.id = id;
  return finished(std::move(spec));
}

AnyTask detail::function_task(const Id& id, Role role, const Type& result, const Sources& inputs, Body body,
                              const SensorOptions& sensor) {
  constexpr std::array operators{"CppOperator", "BranchCppOperator", "ShortCircuitCppOperator", "CppSensor"};
  if (role == Role::Sensor) sensor_form(id, sensor);
  return finished({.id = id,
                   .operator_name = operators.at(static_cast<size_t>(role)),
                   .result = result,
                   .inputs = inputs,
                   .role = role,
                   .body = std::move(body),
                   .sensor = sensor});
}

AnyTask detail::bash_task(const Id& id, const Text& command, const BashOptions& options, const Type& result) {
  Spec spec{.id = id, .operator_name = "BashOperator", .result = result};
  spec.gives_line = std::string_view(result.json) != "string";
  Json env = options.env.empty() && !options.clear_env ? Json() : Json::object();
  for (const auto& [name, value] : options.env) {
    if (name.empty() || name.find('=') != std::string::npos) {
      throw BuildError(id.where, in_quotes(name) + " cannot be the name of an environment variable");
    }
    env[name] = use_text(spec, value);
  }
  spec.native = {
      {"kind", "bash"},
      {"command", use_text(spec, command)},
      {"env", env},
      {"append_env", !env.is_null() && !options.clear_env},
      {"cwd", use_text(spec, options.cwd)},
      {"skip_exit_codes", std::set<int>(options.skip_on_exit_code.begin(), options.skip_on_exit_code.end())}};
  return finished(std::move(spec));
}

AnyTask detail::mapped_task(const AnyTask& task, const Sources& lists, const Type& result) {
  Spec spec = *Access::spec(task);
  const std::string name = "task " + in_quotes(spec.id.name);
  if (!spec.lists.empty()) throw BuildError(spec.id.where, name + " is mapped twice", "give both lists to one expand");
  if (spec.role == Role::Branch || spec.role == Role::ShortCircuit || spec.operator_name == "LatestOnlyOperator") {
    throw BuildError(spec.id.where, name + " skips others, and so cannot be mapped", "throw Skip in a mapped task");
  }
  spec.lists = lists;
  spec.inputs.insert(spec.inputs.end(), lists.begin(), lists.end());
  spec.result = result;
  return finished(std::move(spec));
}

Task<void> empty_task(const Id& id) {
  return Task<void>(finished({.id = id, .operator_name = "EmptyOperator", .native = {{"kind", "empty"}}}));
}

Task<void> latest_only(const Id& id) {
  return Task<void>(finished({.id = id, .operator_name = "LatestOnlyOperator", .native = {{"kind", "latest_only"}}}));
}

Task<void> trigger_dag(const Id& id, const Text& dag_id, const TriggerOptions& options) {
  Spec spec{.id = id, .operator_name = "TriggerDagRunOperator"};
  Json conf = Json::object();
  for (const auto& [name, given] : options.conf) {
    conf[name] = given.text ? use_text(spec, given.text) : Access::json(given.value);
  }
  const Json wait{
      {"allowed_states", Json::array({"success"})}, {"failed_states", Json::array({"failed"})}, {"mode", "poke"}};
  spec.native = {{"kind", "trigger_run"},
                 {"dag_id", use_text(spec, dag_id)},
                 {"run_id", use_text(spec, options.run_id)},
                 {"conf", Access::wrap(conf).json()},
                 {"reset", options.reset_dag_run},
                 {"skip_if_exists", options.skip_when_already_exists},
                 {"fail_if_paused", false},
                 {"wait", options.wait_for_completion ? wait : Json()}};
  if (options.logical_date) spec.native["logical_date"] = use_text(spec, options.logical_date);
  return Task<void>(finished(std::move(spec)));
}

Task<void> external_sensor(const Id& id, const Text& dag_id, const ExternalOptions& options) {
  const std::string name = "sensor " + in_quotes(id.name);
  if (options.group_id && !options.task_ids.empty()) {
    throw BuildError(id.where, name + " has both task_ids and a group_id", "give one of them");
  }
  if (std::set<std::string>(options.task_ids.begin(), options.task_ids.end()).size() < options.task_ids.size()) {
    throw BuildError(id.where, name + " names a task twice");
  }
  if (options.allowed_states.empty()) throw BuildError(id.where, name + " has no allowed_states, so it cannot succeed");
  const bool of_tasks = options.group_id || !options.task_ids.empty();
  std::set<State> seen;
  Spec spec{.id = id, .operator_name = "ExternalTaskSensor"};
  spec.native = {{"kind", "external_sensor"},
                 {"delta", options.execution_delta.count()},
                 {"dag_id", use_text(spec, dag_id)},
                 {"task_ids", options.task_ids},
                 {"group_id", options.group_id ? Json(*options.group_id) : Json()},
                 {"check_existence", options.check_existence},
                 {"allowed_states", state_names(id, options.allowed_states, of_tasks, seen)},
                 {"failed_states", state_names(id, options.failed_states, of_tasks, seen)},
                 {"skipped_states", state_names(id, options.skipped_states, of_tasks, seen)},
                 {"sensor", sensor_form(id, options.sensor)}};
  return Task<void>(finished(std::move(spec)));
}

Task<void> file_sensor(const Id& id, const Text& path, const FileOptions& options) {
  Spec spec{.id = id, .operator_name = "FileSensor"};
  spec.native = {{"kind", "file_sensor"},
                 {"path", use_text(spec, path)},
                 {"conn_id", options.fs_conn_id},
                 {"recursive", options.recursive},
                 {"sensor", sensor_form(id, options.sensor)}};
  return Task<void>(finished(std::move(spec)));
}

Task<void> time_sensor(const Id& id, const Text& at, const SensorOptions& options) {
  Spec spec{.id = id, .operator_name = "DateTimeSensor"};
  spec.native = {{"kind", "time_sensor"}, {"at", use_text(spec, at)}, {"sensor", sensor_form(id, options)}};
  return Task<void>(finished(std::move(spec)));
}

Task<void> time_sensor(const Id& id, Duration after, const SensorOptions& options) {
  Spec spec{.id = id, .operator_name = "TimeDeltaSensor"};
  spec.native = {{"kind", "time_sensor"}, {"after", after.count()}, {"sensor", sensor_form(id, options)}};
  return Task<void>(finished(std::move(spec)));
}

}  // namespace etesian::inline v1
