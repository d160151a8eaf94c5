#include "loader/requests.hpp"

#include "base/text.hpp"
#include "loader/cpp_front_end.hpp"
#include "loader/discovery.hpp"
#include "loader/yaml_front_end.hpp"
#include "runner/output.hpp"
#include "store/assets.hpp"
#include "store/dialects.hpp"
#include "store/results.hpp"

namespace etesian {
namespace {

/// An answer must fit in one message, even if every byte needs escaping.
constexpr size_t most_in_answer = size_t{240} << 20;
/// A page of results is cut short here, so that going through large ones never meets the limit.
constexpr size_t enough_for_page = size_t{16} << 20;

void check_size(size_t bytes) {
  if (bytes > most_in_answer) throw Failure("those XComs are over 240 MiB together; pull fewer at a time");
}

/// The answer may hold a secret that a task or a user has passed on.
bool reads_what_others_wrote(std::string_view method) {
  return method.starts_with("xcom.") || method.starts_with("asset.") || method == "variable.get" ||
         method == "run.find";
}

void append(Secrets& secrets, const Secrets& more) { secrets.insert(secrets.end(), more.begin(), more.end()); }

}  // namespace

Reply value_reply(Json value) { return {Json::object({{"value", std::move(value)}})}; }

Reply error_reply(std::string_view code, std::string_view message) {
  return {Json::object({{"error", {{"code", code}, {"message", message}}}})};
}

Reply Requests::answer(const Json& request) {
  try {
    Secrets secrets;
    Reply reply = value_reply(value_for(request.at("method"), request, secrets));
    if (reads_what_others_wrote(member_or<std::string>(request, "method"))) {
      refresh_passed_on();
      append(secrets, secrets_within(reply.message, passed_on()));
    }
    reply.secrets = std::move(secrets);
    return reply;
  } catch (const StoreFailure&) {
    throw;
  } catch (const std::exception& error) {
    return error_reply("bad_request", error.what());
  }
}

void Requests::keep_passed_on(const Secrets& secrets) {
  try {
    passed_on_.keep_passed_on(store_, secrets);
  } catch (const StoreFailure&) {
    throw;
  } catch (const Failure& failure) {
    // With no key to encrypt them, this process can still mask them.
    log_event("ERROR", "Secrets cannot be kept for masking: " + failure.diagnostic().cause);
    passed_on_.masker().add(secrets);
  }
}

Json Requests::value_for(const std::string& method, const Json& request, Secrets& secrets) {
  const auto text = [&](const char* name) { return request.at(name).get<std::string>(); };
  if (method == "setting.get") return settings_.find(text("section"), text("key"));
  if (method == "setting.section") return settings_.section(text("section"));
  if (method == "dialect.get") return dialect_for(request);
  if (method == "yaml.read") return answer_yaml_read(request, settings_);
  if (method == "variable.get") return variable(text("key"), secrets);
  if (method == "connection.get") return connection(text("conn_id"), secrets);
  if (method == "run.find") return store_.find_runs(request.get<RunQuery>());
  if (method == "task.find") return find_tasks(request);
  if (method == "asset.get") return store_.defined_asset(request.get<AssetRef>());
  if (method == "asset.events") return find_asset_events(store_, request.get<AssetEventQuery>());
  if (method == "asset.triggering") return triggering_events(store_, request.get<RunKey>());
  if (method == "dag.get") return describe_dag(text("dag_id"));
  if (method.starts_with("schedule.")) return answer_schedule_request(request, clock_now());
  if (method == "xcom.results") {
    auto query = request.get<XComQuery>();
    query.enough = query.limit < 0 ? most_in_answer : enough_for_page;
    Names texts = store_.results(query, member_or(request, "offset", 0));
    size_t bytes = 0;
    for (const std::string& one : texts) check_size(bytes += one.size());
    return texts;
  }
  if (method == "xcom.aligned") return aligned_result(store_.database(), request.get<XComQuery>(), text("reader_id"));
  if (method == "xcom.count") return store_.count_results(request.get<RunKey>(), text("task_id"), text("key"));
  if (method == "dag_files") {
    std::vector<Path> files =
        discover_dag_files(text("folder"), settings_, member_or(request, "safe_mode", true)).files;
    // Python asks, and cannot import these.
    std::erase_if(files, [&](const Path& file) { return program_for(file, settings_).has_value(); });
    return files;
  }
  if (method == "xcom.get") {
    auto query = request.get<XComQuery>();
    query.enough = most_in_answer;
    Json rows = Json::array();
    size_t bytes = 0;
    for (XCom& xcom : store_.find_xcoms(query)) {
      check_size(bytes += xcom.value.size());
      rows.push_back({{"run_id", xcom.run_id},
                      {"task_id", xcom.task_id},
                      {"map_index", xcom.map_index},
                      {"text", std::move(xcom.value)}});
    }
    return rows;
  }
  if (method == "mask") {
    secrets = rules_.in_value(request.at("value"), optional_member<std::string>(request, "name"));
  } else if (method == "variable.set") {
    secrets = rules_.in_variable(text("key"), text("value"));
    auto variable = request.get<Variable>();
    if (member_or(request, "keeps_description", false))
      variable.description = store_.variable(variable.key).value_or(Variable{}).description;
    store_.put_variable(variable);
  } else if (method == "variable.delete") {
    store_.delete_variable(text("key"));
  } else {
    throw Failure(fmt::format("'{}' can only be asked by a running task, if at all", method));
  }
  return nullptr;
}

std::optional<std::string> Requests::variable(const std::string& key, Secrets& secrets) {
  std::optional<std::string> value;
  if (const auto set = settings_.environment().find("AIRFLOW_VAR_" + upper(key));
      set != settings_.environment().end()) {
    value = set->second;
  } else if (const std::optional<Variable> stored = store_.variable(key)) {
    value = stored->value;
  }
  if (value) append(secrets, rules_.in_variable(key, *value));
  return value;
}

std::optional<Connection> Requests::connection(const std::string& conn_id, Secrets& secrets, QueryValues values) {
  const auto set = settings_.environment().find("AIRFLOW_CONN_" + upper(conn_id));
  std::optional<Connection> found = set != settings_.environment().end() && !set->second.empty()
                                        ? parse_connection(conn_id, set->second, values).value()
                                        : store_.connection(conn_id);
  if (found) append(secrets, rules_.in_connection(*found));
  return found;
}

Json Requests::find_tasks(const Json& request) {
  const auto query = request.get<RunQuery>();
  auto task_ids = optional_member<Names>(request, "task_ids");
  if (const auto group_id = optional_member<std::string>(request, "group_id")) {
    const DagPtr dag = store_.dag(query.dag_id);
    task_ids = dag ? dag->tasks_in_group(*group_id) : Names{};
  }
  std::vector<TaskInstance> found;
  for (const Run& run : store_.find_runs(query)) {
    if (!task_ids) std::ranges::move(store_.tasks(run.key()), std::back_inserter(found));
    for (const std::string& task_id : task_ids.value_or(Names{})) {
      std::ranges::move(store_.instances(run.key(), task_id), std::back_inserter(found));
    }
  }
  Json rows = found;
  for (Json& row : rows) {
    if (row["state"] == "none") row["state"] = nullptr;
  }
  return rows;
}

Json Requests::describe_dag(const std::string& dag_id) {
  const DagPtr dag = store_.dag(dag_id);
  if (!dag) return nullptr;
  const std::optional<DagStatus> status = store_.dag_status(dag_id);
  return {{"file", dag->file},
          {"dialect", dag->dialect},
          {"is_paused", status && status->is_paused},
          {"task_ids", dag->task_ids()},
          {"group_ids", dag->group_ids()}};
}

Json Requests::dialect_for(const Json& request) {
  const auto file = member_or<std::string>(request, "file");
  if (member_or(request, "default", false)) return default_dialect(file, settings_);
  const std::optional<int> chosen = explicit_dialect(file, settings_);
  if (chosen) return *chosen;
  const std::optional<PinnedDialect> pinned = pinned_dialect(store_.database(), request.at("dag_id"));
  if (!pinned || (pinned->is_assumed && !member_or(request, "even_if_assumed", false))) return nullptr;
  return pinned->dialect;
}

}  // namespace etesian
