#include "yaml/native_forms.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "config/user_json.hpp"
#include "yaml/variables.hpp"

namespace etesian::yaml {
namespace {

using Texts = std::vector<std::string>;

class FormBuilder {
 public:
  FormBuilder(const TaskDefinition& task, Given& given, const FormContext& context)
      : task_(task), given_(given), context_(context) {}

  NativeForm build(const std::string& name) {
    Json form = name == "BashOperator"            ? bash()
                : name == "TriggerDagRunOperator" ? trigger()
                : name == "ExternalTaskSensor"    ? external_sensor()
                : name == "FileSensor"            ? file_sensor()
                : name == "DateTimeSensor"        ? date_time_sensor()
                : name == "TimeDeltaSensor"       ? time_delta_sensor()
                                                  : Json{{"kind", name == "EmptyOperator" ? "empty" : "latest_only"}};
    return {std::move(form), std::move(templates_)};
  }

 private:
  [[noreturn]] void lacks(std::string_view name) const {
    throw Failure(Diagnostic{task_.where, fmt::format("task '{}' has no {}", task_.name, name), "add it"});
  }

  template <class Value>
  Value required(std::string_view name, std::optional<Value> value) const {
    if (!value) lacks(name);
    return std::move(*value);
  }

  std::optional<std::string> template_in(std::string_view name) {
    std::optional<std::string> text = given_.text(name);
    if (text) templates_.push_back(*text);
    return text;
  }

  std::optional<std::string> filled_template_in(std::string_view name) {
    std::optional<std::string> text = template_in(name);
    return text == "" ? std::nullopt : text;
  }

  std::string script_named(const std::string& name) {
    for (const Path& folder : context_.search_path) {
      const Path file = folder / Path(name).relative_path();
      context_.surroundings.note("path:" + file.string());
      if (std::error_code absent; name.find("..") != std::string::npos || !is_regular_file(file, absent)) continue;
      const Result<std::string> script = read_file(file);
      // Python changes line ends, and refuses what isn't UTF-8.
      if (!script || script->find('\r') != std::string::npos || Json::parse(to_text(*script)) != *script) break;
      return *script;
    }
    given_.leave_to_python("bash_command");
  }

  Json bash() {
    std::string command = required("bash_command", given_.text("bash_command"));
    const bool is_script = names_a_script(command);
    if (is_script) command = script_named(command);
    templates_.push_back(command);
    Json env;
    if (const Node* variables = given_.take_value("env")) {
      env = to_plain_json(*variables).value_or(Json());
      if (!env.is_object() || !std::all_of(env.begin(), env.end(), std::mem_fn(&Json::is_string))) {
        given_.leave_to_python("env");
      }
      templates_.insert(templates_.end(), env.begin(), env.end());
    }
    Json form{{"kind", "bash"},
              {"command", command},
              {"env", env},
              {"append_env", given_.flag("append_env", false)},
              {"cwd", template_in("cwd")},
              {"skip_exit_codes", exit_codes()}};
    if (is_script) form["is_script"] = true;
    if (std::ranges::any_of(templates_, names_a_script)) throw NeedsPython{task_.where, "a text that names a script"};
    return form;
  }

  std::vector<long long> exit_codes() {
    const Argument* given = given_.take("skip_on_exit_code");
    if (given == nullptr) return {99};
    std::vector<long long> codes;
    if (given->value->kind == Kind::Null) return codes;
    for (const NodePtr& code : given->value->kind == Kind::List ? given->value->items : std::vector{given->value}) {
      if (code->kind != Kind::Int || code->value.size() > 9) given_.leave_to_python("skip_on_exit_code");
      codes.push_back(*parse_integer(code->value));
    }
    std::ranges::sort(codes);
    return codes;
  }

  /// A template stays as it is, and a date is put in UTC.
  std::string instant_template(std::string_view name, const std::string& text) {
    if (text.find('{') != std::string::npos) return text;
    const Result<Instant> instant = parse_instant(text, context_.settings.default_time_zone());
    if (!instant || text.size() < 10 || text[4] != '-' || text[7] != '-') given_.leave_to_python(name);
    return to_iso(*instant);
  }

  Texts states_in(std::string_view name, const Texts& valid, Texts fallback) {
    Texts states = given_.texts(name).value_or(std::move(fallback));
    for (const std::string& state : states) {
      if (std::ranges::count(valid, state) == 0) given_.leave_to_python(name);
    }
    return states.empty() && name == "allowed_states" ? Texts{"success"} : states;
  }

  bool is_deferred() {
    return given_.flag("deferrable").value_or(context_.settings.flag("operators", "default_deferrable"));
  }

  void note_templates(const Json& value) {
    if (value.is_string()) templates_.push_back(value);
    if (!value.is_structured()) return;
    for (const Json& inner : value) note_templates(inner);
  }

  Json trigger() {
    Json conf = Json::object();
    if (const Node* given = given_.take_value("conf")) conf = to_plain_json(*given).value_or(Json());
    if (!conf.is_object()) given_.leave_to_python("conf");
    const Json wait{{"allowed_states", states_in("allowed_states", run_states_, {})},
                    {"failed_states", states_in("failed_states", run_states_, {"failed"})},
                    {"mode", is_deferred() ? "deferred" : "poke"}};
    Json form{{"kind", "trigger_run"},
              {"dag_id", required("trigger_dag_id", template_in("trigger_dag_id"))},
              {"run_id", filled_template_in("trigger_run_id")},
              {"conf", to_python_text(conf)},
              {"reset", given_.flag("reset_dag_run", false)},
              {"skip_if_exists", given_.flag("skip_when_already_exists", false)},
              {"fail_if_paused", given_.flag("fail_when_dag_is_paused", false)},
              {"wait", *given_.flag("wait_for_completion", false) ? wait : Json()}};
    if (given_.take("logical_date") != nullptr) {
      const std::optional<std::string> date = template_in("logical_date");
      form["logical_date"] = date ? Json(instant_template("logical_date", *date)) : Json();
    }
    note_templates(conf);
    // The engine hears when the run ends, and doesn't poke.
    given_.take("poke_interval");
    return form;
  }

  Json with_sensor(Json form, bool deferred, bool has_timeout = true) {
    const std::string mode = given_.text("mode").value_or("poke");
    const double timeout =
        given_.seconds("timeout").value_or(to_seconds(context_.settings.seconds("sensors", "default_timeout")));
    const double interval = *given_.seconds("poke_interval", 60);
    const bool soft_fail = *given_.flag("soft_fail", false), never_fail = *given_.flag("never_fail", false);
    if (mode != "poke" && mode != "reschedule") given_.leave_to_python("mode");
    if (timeout < 0 || !std::isfinite(timeout)) given_.leave_to_python("timeout");
    if (interval < 0 || !std::isfinite(interval)) given_.leave_to_python("poke_interval");
    if (soft_fail && never_fail) given_.leave_to_python("never_fail");
    given_.flag("exponential_backoff");
    given_.seconds("max_wait");
    form["sensor"] = {{"mode", deferred ? "deferred" : mode},
                      {"poke_interval", interval},
                      {"timeout", has_timeout ? Json(timeout) : Json()},
                      {"soft_fail", soft_fail},
                      {"never_fail", never_fail}};
    return form;
  }

  Json external_sensor() {
    const std::string dag_id = required("external_dag_id", template_in("external_dag_id"));
    Texts task_ids = given_.texts("external_task_ids").value_or(Texts{});
    templates_.insert(templates_.end(), task_ids.begin(), task_ids.end());
    const std::optional<std::string> single = template_in("external_task_id");
    if (single && !task_ids.empty()) given_.leave_to_python("external_task_ids");
    if (single) task_ids = {*single};
    const std::optional<std::string> group_id = filled_template_in("external_task_group_id");
    if (group_id && !task_ids.empty()) given_.leave_to_python("external_task_group_id");
    if (std::set(task_ids.begin(), task_ids.end()).size() < task_ids.size())
      given_.leave_to_python("external_task_ids");

    Json form{{"kind", "external_sensor"}, {"delta", given_.seconds("execution_delta").value_or(0)},
              {"dag_id", dag_id},          {"task_ids", task_ids},
              {"group_id", group_id},      {"check_existence", given_.flag("check_existence", false)}};
    Texts valid = run_states_;
    if (group_id || !task_ids.empty()) valid.insert(valid.end(), {"skipped", "upstream_failed", "removed"});
    for (const char* name : {"allowed_states", "failed_states", "skipped_states"}) {
      form[name] = states_in(name, valid, {});
      // No state may be in two lists.
      for (const Json& state : form[name]) {
        if (std::erase(valid, state.get<std::string>()) == 0) given_.leave_to_python(name);
      }
    }
    return with_sensor(std::move(form), is_deferred());
  }

  Json file_sensor() {
    const std::string connection = given_.text("fs_conn_id").value_or("fs_default");
    if (connection.find('{') != std::string::npos) given_.leave_to_python("fs_conn_id");
    return with_sensor({{"kind", "file_sensor"},
                        {"path", required("filepath", template_in("filepath"))},
                        {"conn_id", connection},
                        {"recursive", given_.flag("recursive", false)}},
                       is_deferred());
  }

  Json date_time_sensor() {
    const std::string at = instant_template("target_time", required("target_time", template_in("target_time")));
    const bool deferred = given_.take("deferrable") != nullptr && is_deferred();
    return with_sensor({{"kind", "time_sensor"}, {"at", at}}, deferred, !deferred);
  }

  Json time_delta_sensor() {
    return with_sensor({{"kind", "time_sensor"}, {"after", required("delta", given_.seconds("delta"))}}, is_deferred());
  }

  const Texts run_states_ = {"queued", "running", "success", "failed"};
  const TaskDefinition& task_;
  Given& given_;
  const FormContext& context_;
  Texts templates_;
};

}  // namespace

NativeForm native_form(const std::string& native_class, const TaskDefinition& task, Given& given,
                       const FormContext& context) {
  return FormBuilder(task, given, context).build(native_class);
}

}  // namespace etesian::yaml
