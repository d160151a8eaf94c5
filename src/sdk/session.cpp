// What a running task reads: its context, and the values of Outputs.
#include "sdk/session.hpp"

#include <array>
#include <cctype>
#include <cmath>
#include <cstdlib>
#include <ctime>

namespace etesian::inline v1 {
namespace detail {
namespace {

std::string text_in(const Json& object, const char* name) {
  const auto found = object.find(name);
  return found != object.end() && found->is_string() ? found->get<std::string>() : "";
}

std::optional<Instant> run_instant(const Session& session, const char* name) {
  const std::string text = text_in(session.job.at("run"), name);
  return text.empty() ? std::nullopt : std::optional(read_instant(text));
}

/// A line that is not JSON stays a string, so that the error shows it.
Json parsed_line(const Json& line) {
  Json parsed = line.is_string() ? Json::parse(line.get_ref<const std::string&>(), nullptr, false) : line;
  return parsed.is_discarded() ? line : parsed;
}

Value result_of(const Session& session, const Source& source) {
  Value stored = session.xcom(source.anchor.id, result_key, source.is_mapped);
  if (!source.is_line || stored.is_null()) return stored;
  if (!source.is_mapped) return Access::wrap(parsed_line(Access::json(stored)));
  Json lines = Access::json(stored);
  for (Json& line : lines) line = parsed_line(line);
  return Access::wrap(std::move(lines));
}

/// A request for a Variable or a Connection. The engine cannot see what a plugin has put in our environment.
Json lookup(const char* member, const std::string& id, std::string variable) {
  for (const char letter : id) variable += static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  Json members{{member, id}};
  if (const char* text = std::getenv(variable.c_str())) members["in_environment"] = text;
  return members;
}

std::string xcom_name(const std::string& task_id, const std::string& key) {
  return "XCom " + in_quotes(key) + " of task " + in_quotes(task_id);
}

/// Without an edge, whether the value is there yet would be a matter of luck.
void require_upstream(const Session& session, const Anchor& producer) {
  if (producer.graph.lock() != session.graph) throw ValueError("it belongs to another DAG");
  if (session.job.at("job") != "attempt") return;
  const int own = session.graph->positions.at(session.job.at("task_id").get<std::string>());
  const int other = session.graph->positions.at(producer.id);
  if (session.graph->tasks[own].upstream.contains(other)) return;
  if (session.graph->reach(own, &PlacedTask::upstream).contains(other)) return;
  throw ValueError("that task is not upstream of this one; pass its Output as an argument, or use >>");
}

}  // namespace

Instant read_instant(const std::string& text) {
  std::tm parts{};
  const char* rest = strptime(text.c_str(), text.size() <= 10 ? "%Y-%m-%d" : "%Y-%m-%dT%H:%M:%S", &parts);
  std::string_view tail = rest != nullptr ? rest : "?";
  long long micros = 0;
  if (tail.starts_with('.')) {
    const size_t end = std::min(tail.find_first_not_of("0123456789", 1), tail.size());
    micros = std::stoll((std::string(tail.substr(1, end - 1)) + "000000").substr(0, 6));
    tail.remove_prefix(end);
  }
  if (!tail.empty() && tail != "Z" && tail != "+00:00") {
    throw ValueError(in_quotes(text) + " is not a date in UTC, such as 2024-03-05 or 2024-03-05T06:30:00");
  }
  return Instant(std::chrono::seconds(timegm(&parts)) + std::chrono::microseconds(micros));
}

std::string format_instant(Instant instant, const char* format) {
  const std::time_t seconds = std::chrono::floor<std::chrono::seconds>(instant).time_since_epoch().count();
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), format, &parts)};
}

std::string iso_instant(Instant instant) {
  const auto micros = (instant - std::chrono::floor<std::chrono::seconds>(instant)).count();
  return format_instant(instant, "%Y-%m-%dT%H:%M:%S.") + std::to_string(1'000'000 + micros).substr(1) + "+00:00";
}

int Session::map_index() const { return job.value("map_index", Json()).is_number() ? job["map_index"].get<int>() : -1; }

Value Session::xcom(const std::string& task_id, const std::string& key, bool is_mapped) const {
  Json query{{"dag_id", graph->id.name}, {"run_id", job.at("run").at("run_id")}, {"task_id", task_id}, {"key", key}};
  if (is_mapped) return Value::parse("[" + joined(engine->ask("xcom.results", query).get<Names>()) + "]");
  query["map_index"] = -1;
  const Json rows = engine->ask("xcom.get", query);
  return rows.empty() ? Value() : Value::parse(rows[0].at("text").get<std::string>());
}

Value Session::evaluate(const Source& source) const {
  switch (source.kind) {
    case Source::Kind::Result:
      require_upstream(*this, source.anchor);
      return result_of(*this, source);
    case Source::Kind::Param: {
      const Value conf = Value::parse(job.at("run").at("conf").get<std::string>());
      const bool is_overridden =
          job.at("settings").at("conf_overrides_params") == true && Access::json(conf).contains(source.anchor.id);
      if (is_overridden) return Access::wrap(Access::json(conf).at(source.anchor.id));
      // `tasks test` can change a default.
      const std::string changed = text_in(job, "task_params");
      const Json defaults = changed.empty() ? Json::object() : Access::json(Value::parse(changed));
      return Access::wrap(defaults.value(source.anchor.id, graph->params.at(source.anchor.id)));
    }
    case Source::Kind::Literal:
      return source.literal;
    case Source::Kind::Member: {
      const Value whole = evaluate(*source.whole);
      return whole.is_null() ? whole : whole[source.member];
    }
    case Source::Kind::Item:
      break;
  }
  if (map_index() < 0) throw ValueError("it is an item of a list, and this is no instance of a mapped task");
  auto index = static_cast<size_t>(map_index());
  if (source.lists.size() == 2) {
    const size_t stride = std::max<size_t>(Access::json(evaluate(*source.lists[1])).size(), 1);
    index = source.position == 0 ? index / stride : index % stride;
  }
  return evaluate(*source.whole)[index];
}

}  // namespace detail

using detail::in_quotes;
using detail::Json;
using detail::text_in;

void AnyOutput::read_value(const Context& context, const detail::Type& type, Context::Keep convert,
                           void* result) const {
  try {
    convert(context.session_->evaluate(*source_), result);
  } catch (const ValueError& error) {
    const detail::Source& root = source_->root();
    const std::string subject = root.kind == detail::Source::Kind::Result
                                    ? detail::xcom_name(root.anchor.id, detail::result_key)
                                : root.kind == detail::Source::Kind::Param ? "param " + in_quotes(root.anchor.id)
                                                                           : "its list";
    throw ValueError("task " + in_quotes(context.task_id()) + " cannot read " + type.name + " from " + subject + ": " +
                     error.what());
  }
}

void Context::pull_value(const std::string& task_id, const std::string& key, const detail::Type& type, Keep convert,
                         void* result) const {
  try {
    const detail::PlacedTask* task = session_->graph->find(task_id);
    if (task == nullptr) throw ValueError("the DAG has no such task; " + session_->graph->hint_for(task_id));
    const bool is_mapped = !task->spec->lists.empty();
    const bool wants_text =
        is_mapped ? type.name == Codec<detail::Names>::name() : std::string_view(type.json) == "string";
    const detail::Source source{.anchor = {.id = task_id},
                                .is_line = task->spec->operator_name == "BashOperator" && !wants_text,
                                .is_mapped = is_mapped};
    convert(key == detail::result_key ? detail::result_of(*session_, source)
                                      : session_->xcom(task_id, key, source.is_mapped),
            result);
  } catch (const ValueError& error) {
    throw ValueError("task " + in_quotes(this->task_id()) + " cannot read " + type.name + " from " +
                     detail::xcom_name(task_id, key) + ": " + error.what());
  }
}

void Context::push_value(const std::string& key, const Value& value) const {
  session_->engine->ask("xcom.set", {{"key", key}, {"text", value.json()}});
}

std::string Context::dag_id() const { return session_->graph->id.name; }
std::string Context::run_id() const { return text_in(session_->job.at("run"), "run_id"); }
std::string Context::task_id() const { return text_in(session_->job, "task_id"); }
int Context::try_number() const { return session_->job.value("try_number", 0); }
int Context::map_index() const { return session_->map_index(); }

std::optional<Instant> Context::logical_date() const { return detail::run_instant(*session_, "logical_date"); }
std::optional<Instant> Context::data_interval_start() const {
  return detail::run_instant(*session_, "data_interval_start");
}
std::optional<Instant> Context::data_interval_end() const {
  return detail::run_instant(*session_, "data_interval_end");
}

std::string Context::ds() const {
  if (const std::optional<Instant> date = logical_date()) return detail::format_instant(*date, "%Y-%m-%d");
  throw ValueError("run " + in_quotes(run_id()) + " has no logical date, and so no ds; trigger it with one");
}

Value Context::conf() const { return Value::parse(text_in(session_->job.at("run"), "conf")); }

std::optional<std::string> Context::find_variable(const std::string& key) const {
  const Json value = session_->engine->ask("variable.get", detail::lookup("key", key, "AIRFLOW_VAR_"));
  return value.is_null() ? std::nullopt : std::optional(value.get<std::string>());
}

std::string Context::variable(const std::string& key) const {
  if (std::optional<std::string> value = find_variable(key)) return std::move(*value);
  throw ValueError("there is no Variable " + in_quotes(key));
}

void Context::set_variable(const std::string& key, const std::string& value) const {
  session_->engine->ask("variable.set", {{"key", key}, {"value", value}});
}

Connection Context::connection(const std::string& conn_id) const {
  const Json found = session_->engine->ask("connection.get", detail::lookup("conn_id", conn_id, "AIRFLOW_CONN_"));
  if (found.is_null()) throw ValueError("there is no Connection " + in_quotes(conn_id));
  Connection connection{.conn_id = conn_id,
                        .conn_type = text_in(found, "conn_type"),
                        .host = text_in(found, "host"),
                        .login = text_in(found, "login"),
                        .password = text_in(found, "password"),
                        .schema = text_in(found, "schema")};
  if (const Json port = found.value("port", Json()); port.is_number()) connection.port = port.get<int>();
  if (const std::string extra = text_in(found, "extra"); !extra.empty()) {
    connection.extra = detail::Access::wrap(detail::parsed_line(extra));
  }
  return connection;
}

void Context::mask(const std::string& secret) const { session_->engine->ask("mask", {{"value", secret}}); }

std::string Context::error() const {
  const std::string own = text_in(session_->job, "error");
  return own.empty() ? text_in(session_->job, "reason") : own;
}

}  // namespace etesian::inline v1
