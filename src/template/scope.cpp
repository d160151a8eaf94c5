#include "template/scope.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "dag/dag.hpp"
#include "template/calendar.hpp"
#include "template/date_formats.hpp"
#include "template/dates.hpp"
#include "template/json_reader.hpp"
#include "template/printing.hpp"

namespace etesian::templates {
namespace {

using SharedConnection = std::shared_ptr<const Connection>;

/// Names that Airflow or Jinja2 may define, and that only Python can evaluate. Any other unknown name is undefined.
bool is_left_to_python(std::string_view name) {
  return name.starts_with("prev_") || name.starts_with("triggering_") || name.starts_with("partition_") ||
         name.starts_with('_') ||
         is_one_of(name, {"conf",
                          "exception",
                          "expanded_ti_count",
                          "inlet_events",
                          "inlets",
                          "map_index_template",
                          "outlet_events",
                          "outlets",
                          "reason",
                          "task_reschedule_count",
                          "task_state_store",
                          "asset_state_store",
                          "templates_dict",
                          "test_mode",
                          "try_number",
                          "cycler",
                          "dict",
                          "joiner",
                          "lipsum",
                          "namespace",
                          "range",
                          "self"});
}

bool is_removed_date_name(std::string_view name) {
  return is_one_of(
      name, {"execution_date", "prev_execution_date", "next_execution_date", "prev_ds", "prev_ds_nodash", "next_ds",
             "next_ds_nodash", "yesterday_ds", "yesterday_ds_nodash", "tomorrow_ds", "tomorrow_ds_nodash"});
}

/// The dates of `dag_run` are Python's own, not pendulum's.
Value run_date(std::optional<Instant> instant) {
  return instant ? Value(DateTime{*instant, DateTime::Kind::Standard}) : None{};
}

Value read_json_object(std::string_view text) {
  Value value = read_json(text);
  decline_unless(value.is<Dict>());
  return value;
}

Value connection_attribute(const Connection& connection, std::string_view name) {
  if (name == "conn_id") return connection.conn_id;
  if (name == "port") return connection.port ? Value(*connection.port) : None{};
  if (name == "extra_dejson") return read_json_object(connection.extra.value_or("{}"));
  constexpr std::pair<std::string_view, std::optional<std::string> Connection::*> fields[] = {
      {"conn_type", &Connection::conn_type}, {"description", &Connection::description}, {"host", &Connection::host},
      {"login", &Connection::login},         {"password", &Connection::password},       {"schema", &Connection::schema},
      {"extra", &Connection::extra}};
  for (const auto& [known, field] : fields) {
    const std::optional<std::string>& text = connection.*field;
    if (name == known) return text ? checked_text(*text) : None{};
  }
  decline();
}

Value call_macro(std::string_view name, const Arguments& arguments) {
  if (name == "timedelta") return construct_timedelta(arguments);
  if (name == "datetime") return construct_datetime(arguments);
  if (name == "ds_format") {
    const auto [ds, from, to] = arguments.bind({{"ds"}, {"input_format"}, {"output_format"}});
    return python_strftime(python_strptime(printed(ds), from.as<std::string>()), to.as<std::string>());
  }
  decline_unless(name == "ds_add");
  const auto [ds, days] = arguments.bind({{"ds"}, {"days"}});
  if (days.as<Integer>() == 0) return printed(ds);
  const Duration by = times(days.as<Integer>(), std::chrono::days(1));
  return date_stamp(shifted(python_strptime(printed(ds), "%Y-%m-%d"), by), "ds");
}

}  // namespace

Value Scope::variable(const std::string& name) {
  if (is_date_stamp(name) || is_removed_date_name(name) ||
      is_one_of(name, {"logical_date", "data_interval_start", "data_interval_end"})) {
    return dated_variable(name);
  }
  if (name == "params") return params();
  if (name == "run_id") return checked_text(context_.run_id);
  if (name == "task_instance_key_str") {
    const std::string run = context_.logical_date ? date_stamp({*context_.logical_date}, "ds_nodash") : context_.run_id;
    return checked_text(fmt::format("{}__{}__{}", context_.dag_id, context_.task_id, run));
  }
  constexpr std::pair<std::string_view, Object> objects[] = {
      {"ti", Object::TaskInstance}, {"task_instance", Object::TaskInstance},
      {"dag", Object::Dag},         {"task", Object::Task},
      {"dag_run", Object::DagRun},  {"macros", Object::Macros},
      {"var", Object::Var},         {"conn", Object::Conn}};
  for (const auto& [known, object] : objects) {
    if (name == known) return object;
  }
  if (name == "test_mode" && context_.dialect == 2) return context_.test_mode;
  decline_unless(!is_left_to_python(name));
  return Undefined{};
}

Value Scope::dated_variable(std::string_view name) const {
  if (!context_.logical_date) return Undefined{};
  if (is_date_stamp(name)) return date_stamp({*context_.logical_date}, name);
  if (name == "logical_date") return DateTime{*context_.logical_date};
  if (name.starts_with("data_interval_")) {
    if (!context_.data_interval) decline();
    return DateTime{name.ends_with("start") ? context_.data_interval->start : context_.data_interval->end};
  }
  if (!context_.removed_names) return Undefined{};
  const std::optional<Instant> instant = date_for_removed_name(name);
  if (!instant) return None{};
  if (name.ends_with("execution_date")) return DateTime{*instant};
  return date_stamp({*instant}, name.substr(name.find("ds")));
}

std::optional<Instant> Scope::date_for_removed_name(std::string_view name) const {
  // A manual run has no place in the schedule, so Airflow 2 makes it its own neighbour, unless it is a test.
  const bool in_schedule =
      !is_one_of(context_.run_type, {"manual", "operator_triggered", "asset_materialization"}) || context_.is_test_run;
  if (name.starts_with("prev_") && in_schedule) return context_.previous_logical_date;
  if (name.starts_with("next_") && in_schedule) return context_.next_logical_date;
  if (!context_.logical_date) return std::nullopt;
  if (name.starts_with("yesterday_")) return *context_.logical_date - std::chrono::days(1);
  if (name.starts_with("tomorrow_")) return *context_.logical_date + std::chrono::days(1);
  return context_.logical_date;
}

bool Scope::owns(const Value& value) { return value.is<Object>() || value.is<SharedConnection>(); }

Value Scope::attribute(const Value& owner, const std::string& name) {
  if (const auto* connection = owner.get_if<SharedConnection>()) return connection_attribute(**connection, name);
  switch (const Object object = owner.as<Object>()) {
    case Object::Dag:
      if (name == "timezone") return zone_named(context_.dag_time_zone);
      if (name == "dag_id") return context_.dag_id;
      break;
    case Object::Task:
      if (name == "owner") return context_.owner;
      if (name == "task_id" || name == "dag_id") return task_instance_attribute(name);
      break;
    case Object::TaskInstance:
      return task_instance_attribute(name);
    case Object::DagRun:
      return run_attribute(name);
    case Object::Var:
      if (name == "value" || name == "json") return name == "value" ? Object::VarValue : Object::VarJson;
      break;
    case Object::VarValue:
    case Object::VarJson:
    case Object::Conn:
      // These are members of the accessor itself, or what Jinja2 probes any object for.
      if (name.starts_with('_') ||
          is_one_of(name, {"get", "var", "jinja_pass_arg", "unsafe_callable", "alters_data"})) {
        break;
      }
      if (std::optional<Value> found = stored(object, name)) return std::move(*found);
      break;
    case Object::Macros:
      if (name == "datetime") return Object::DateTimeClass;
      break;
    case Object::DateTimeClass:
      break;
  }
  decline();
}

Value Scope::task_instance_attribute(std::string_view name) const {
  if (name == "dag_id") return context_.dag_id;
  if (name == "task_id") return context_.task_id;
  if (name == "run_id") return checked_text(context_.run_id);
  if (name == "try_number") return context_.try_number;
  if (name == "max_tries") return context_.max_tries;
  decline_unless(name == "map_index");
  return context_.map_index;
}

Value Scope::run_attribute(std::string_view name) {
  const std::optional<Interval>& interval = context_.data_interval;
  if (name == "conf") return conf_ ? *conf_ : conf_.emplace(read_json_object(context_.conf));
  if (name == "dag_id" || name == "run_id") return task_instance_attribute(name);
  if (name == "run_type") {
    const bool with_class = dialect_has(context_.dialect, "states_print_their_class");
    return EnumMember{context_.run_type, with_class ? "DagRunType." + upper(context_.run_type) : context_.run_type};
  }
  if (name == "logical_date" || name == "execution_date") return run_date(context_.logical_date);
  if (name == "data_interval_start") return interval ? run_date(interval->start) : None{};
  if (name == "data_interval_end") return interval ? run_date(interval->end) : None{};
  if (name == "run_after") return run_date(context_.run_after);
  decline_unless(name == "start_date" && context_.run_start_date);
  return run_date(context_.run_start_date);
}

const Value& Scope::params() {
  if (params_) return *params_;
  if (!context_.params) decline();
  Members merged;
  for (const std::string& text : *context_.params) {
    const Value layer = read_json_object(text);
    for (const auto& [key, value] : *layer.as<Dict>().members) set_member(merged, key, value);
  }
  return params_.emplace(std::move(merged));
}

Value Scope::call(Object owner, std::string_view name, const Arguments& arguments) {
  if (owner == Object::Macros) return call_macro(name, arguments);
  if (owner == Object::TaskInstance && name == "xcom_pull") return xcom_pull(arguments);
  if (owner == Object::DateTimeClass && name == "strptime") {
    const auto [text, format] = arguments.bind({{}, {}});
    return python_strptime(text.as<std::string>(), format.as<std::string>());
  }
  decline_unless(name == "get");
  if (owner == Object::Conn) {
    const auto [conn_id, fallback] = arguments.bind({{}, {"default_conn", None{}}});
    return stored(owner, conn_id.as<std::string>()).value_or(fallback);
  }
  decline_unless(owner == Object::VarValue || owner == Object::VarJson);
  const auto [key, fallback] = arguments.bind({{"key"}, {"default", Undefined{}}});
  if (std::optional<Value> found = stored(owner, key.as<std::string>())) return std::move(*found);
  decline_unless(!fallback.is<Undefined>());
  return fallback;
}

std::optional<Value> Scope::stored(Object accessor, const std::string& key) {
  if (accessor == Object::Conn) {
    std::optional<Connection> connection = lookups_.connection(key);
    if (!connection) return std::nullopt;
    return std::make_shared<const Connection>(std::move(*connection));
  }
  std::optional<std::string> text = lookups_.variable(key);
  if (!text) return std::nullopt;
  return accessor == Object::VarJson ? read_json(*text) : checked_text(std::move(*text));
}

Value Scope::xcom_pull(const Arguments& arguments) {
  const auto bound = arguments.bind({{"task_ids"}, {"dag_id", None{}}, {"key", "return_value"}});
  const Value& tasks = bound[0];
  decline_unless(bound[1].is<None>() || bound[1].as<std::string>() == context_.dag_id);
  const auto pull = [&](const Value& task) {
    // What an earlier try of this task left is cleared only as the attempt starts.
    decline_unless(task.as<std::string>() != context_.task_id && !task.as<std::string>().empty());
    decline_unless(!bound[2].as<std::string>().empty());
    const std::optional<std::string> text = lookups_.xcom(task.as<std::string>(), bound[2].as<std::string>());
    return text ? read_json(*text) : None{};
  };
  if (tasks.is<std::string>()) return pull(tasks);

  // For several tasks, Airflow 2 gives a lazy query and not a list.
  decline_unless(context_.dialect == 3 && tasks.as<Sequence>().kind != Sequence::Kind::Lazy);
  std::vector<Value> values;
  size_t weight = 0;
  for (const Value& task : *tasks.as<Sequence>().items) {
    weight += values.emplace_back(pull(task)).weight();
    decline_unless(weight <= max_text_size);
  }
  return values;
}

}  // namespace etesian::templates
