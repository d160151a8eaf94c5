#include "loader/requests.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "config/known_settings.hpp"
#include "core/upcoming_runs.hpp"
#include "loader/cpp_front_end.hpp"
#include "loader/discovery.hpp"
#include "loader/yaml_front_end.hpp"
#include "protocol/methods.hpp"
#include "runner/output.hpp"
#include "store/asset_events.hpp"
#include "store/assets.hpp"
#include "store/dialects.hpp"
#include "store/results.hpp"
#include "store/state_entries.hpp"
#include "store/view_pages.hpp"
#include "timetable/ticks.hpp"

namespace etesian {
namespace {

/// An answer must fit in one message, even if every byte needs escaping.
constexpr size_t most_in_answer = size_t{240} << 20;
/// A page of results is cut short here, so that going through large ones never meets the limit.
constexpr size_t enough_for_page = size_t{16} << 20;

void check_size(size_t bytes) {
  if (bytes > most_in_answer) throw Failure("those XComs are over 240 MiB together; pull fewer at a time");
}

std::shared_ptr<const Timetable> timetable_of(const Json& schedule, const std::string& timezone) {
  return make_timetable(schedule, find_time_zone(timezone).value()).value();
}

void append(Secrets& secrets, const Secrets& more) { secrets.insert(secrets.end(), more.begin(), more.end()); }

/// A handler for each request that needs no attempt. It returns the reply's value.
struct Handlers {
  Requests& requests;
  const Settings& settings;
  Store& store;
  const SecretRules& rules;
  /// Those that the reply reveals.
  Secrets secrets;

  Json answer(const request::SettingGet& asked) { return settings.find(asked.section, asked.key); }
  Json answer(const request::SettingSection& asked) { return settings.section(asked.section); }
  Json answer(const request::YamlRead& asked) { return answer_yaml_read(asked, settings); }
  Json answer(const request::XComAligned& asked) { return aligned_result(store, asked, asked.reader_id); }
  Json answer(const request::XComCount& asked) { return store.count_results(asked, asked.task_id, asked.key); }
  Json answer(const request::RunFind& asked) { return store.find_runs(asked); }
  Json answer(const request::AssetGet& asked) { return store.defined_asset(asked); }
  Json answer(const request::AssetEvents& asked) { return find_asset_events(store, asked); }
  Json answer(const request::AssetRuns& asked) {
    AssetEvent event;
    event.id = asked.event_id;
    return runs_triggered_by(store, all_dags, event);
  }
  Json answer(const request::AssetTriggering& asked) { return triggering_events(store, asked); }

  Json answer(const request::SettingList& asked) {
    Json sources = Json::array();
    Json defaults = Json::array();
    Json sensitive = Json::array();
    const auto add = [&](Json& rows, const Json& row) {
      if (!asked.section || row[0] == *asked.section) rows.push_back(row);
    };
    const auto add_if_sensitive = [&](SettingName name) {
      const Json row = Json::array({name.section, name.key});
      if (is_sensitive_setting(name) && std::count(sensitive.begin(), sensitive.end(), row) == 0) add(sensitive, row);
    };
    for (const auto& [section, keys] : settings.keys()) {
      for (const std::string& key : keys) {
        add(sources, Json::array({section, key, settings.source(section, key)}));
        add_if_sensitive({section, key});
      }
    }
    for (const KnownSetting& setting : known_settings()) {
      add_if_sensitive({setting.section, setting.key});
      if (setting.fallback) add(defaults, Json::array({setting.section, setting.key, setting.fallback}));
    }
    for (const InertSettings& inert : inert_settings()) {
      for (const std::string& key : split(inert.keys, ' ')) add_if_sensitive({inert.section, key});
    }
    return {{"sources", sources}, {"defaults", defaults}, {"sensitive", sensitive}};
  }

  Json answer(const request::AssetFind& asked) {
    Json rows = Json::array();
    for (const KnownAsset& asset : find_active_assets(store, asked))
      rows.push_back({{"id", asset.id}, {"name", asset.name}, {"uri", asset.uri}});
    return rows;
  }

  Json answer(const request::AssetStateGet& asked) {
    const std::vector<AssetStateEntry> rows = page_of_asset_state(store, asked.name, asked.uri, asked.key).rows;
    return rows.empty() ? Json() : Json(rows.front().value);
  }

  Json answer(const request::AssetStateSet& asked) {
    const StateWriter kind = asked.writer ? StateWriter::ByTask : StateWriter::ByWatcher;
    put_asset_state(store, {asked.name, asked.uri, asked.key, asked.text, clock_now(), kind, asked.writer});
    return nullptr;
  }

  Json answer(const request::AssetStateDelete& asked) {
    delete_asset_state(store, asked.name, asked.uri, asked.key);
    return nullptr;
  }

  Json answer(const request::VariableGet& asked) {
    if (!asked.in_environment) return requests.variable(asked.key, secrets);
    secrets = rules.in_variable(asked.key, *asked.in_environment);
    return *asked.in_environment;
  }

  Json answer(const request::ConnectionGet& asked) {
    if (asked.in_environment.value_or("").empty()) return requests.connection(asked.conn_id, secrets);
    Connection connection = parse_connection(asked.conn_id, asked.in_environment.value_or("")).value();
    secrets = rules.in_connection(connection);
    return connection;
  }

  Json answer(const request::DialectGet& asked) {
    const std::string file = asked.file.value_or("");
    if (asked.default_) return default_dialect(file, settings);
    if (const std::optional<int> chosen = explicit_dialect(file, settings)) return *chosen;
    const std::optional<PinnedDialect> pinned = pinned_dialect(store, asked.dag_id);
    return pinned && (!pinned->is_assumed || asked.even_if_assumed) ? Json(pinned->dialect) : Json();
  }

  Json answer(const request::DagFiles& asked) {
    std::vector<Path> files = discover_dag_files(asked.folder, settings, asked.safe_mode).files;
    // Python asks, and cannot import these.
    std::erase_if(files, [&](const Path& file) { return program_for(file, settings).has_value(); });
    return files;
  }

  Json answer(const request::Mask& asked) {
    secrets = rules.in_value(asked.value, asked.name);
    return nullptr;
  }

  Json answer(request::VariableSet asked) {
    secrets = rules.in_variable(asked.key, asked.value);
    if (asked.keeps_description) asked.description = store.variable(asked.key).value_or(Variable{}).description;
    store.put_variable(asked);
    return nullptr;
  }

  Json answer(const request::VariableDelete& asked) {
    store.delete_variable(asked.key);
    return nullptr;
  }

  Json answer(request::XComGet asked) {
    asked.enough = most_in_answer;
    Json rows = Json::array();
    size_t bytes = 0;
    for (XCom& xcom : store.find_xcoms(asked)) {
      check_size(bytes += xcom.value.size());
      rows.push_back(xcom_row(std::move(xcom)));
    }
    return rows;
  }

  Json answer(request::XComResults asked) {
    asked.enough = asked.limit < 0 ? most_in_answer : enough_for_page;
    Names texts = store.results(asked, asked.offset);
    size_t bytes = 0;
    for (const std::string& one : texts) check_size(bytes += one.size());
    return texts;
  }

  Json answer(request::TaskFind asked) {
    if (asked.group_id) {
      const DagPtr dag = store.dag(asked.dag_id);
      asked.task_ids = dag ? dag->tasks_in_group(*asked.group_id) : Names{};
    }
    std::vector<TaskInstance> found;
    for (const Run& run : store.find_runs(asked)) {
      if (!asked.task_ids) std::ranges::move(store.tasks(run.key()), std::back_inserter(found));
      for (const std::string& task_id : asked.task_ids.value_or(Names{})) {
        std::ranges::move(store.instances(run.key(), task_id), std::back_inserter(found));
      }
    }
    Json rows = found;
    for (Json& row : rows) {
      if (row["state"] == "none") row["state"] = nullptr;
    }
    return rows;
  }

  Json answer(const request::DagGet& asked) {
    const DagPtr dag = store.dag(asked.dag_id);
    if (!dag) return nullptr;
    const std::optional<DagStatus> status = store.dag_status(asked.dag_id);
    const auto next = status ? upcoming_runs(*dag, *status, clock_now(), 1) : std::vector<ScheduledRun>{};
    std::set<std::string> owners;
    Names operators;
    for (const Task& task : dag->tasks) {
      owners.insert(task.owner);
      operators.push_back(task.operator_name);
    }
    return {{"file", dag->file},
            {"dialect", dag->dialect},
            {"is_paused", status && status->is_paused},
            {"task_ids", dag->task_ids()},
            {"group_ids", dag->group_ids()},
            {"operators", operators},
            {"owners", owners},
            {"tags", dag->tags},
            {"next_logical_date", next.empty() ? Json() : Json(next.front().logical_date())}};
  }

  Json answer(const request::ViewRead& asked) {
    ViewPage page = read_view(store, asked);
    for (const Json& row : page.rows) {
      if (asked.with_values && asked.view == ViewName::Connections)
        append(secrets, rules.in_connection(row.get<Connection>()));
      if (asked.with_values && asked.view == ViewName::Variables)
        append(secrets, rules.in_variable(row.at("key").get<std::string>(), row.at("value").get<std::string>()));
    }
    return {{"rows", std::move(page.rows)}, {"next", page.next}};
  }

  Json answer(const request::ViewWrite&) { request::refuse(request::method_for<request::ViewWrite>.name); }

  Json answer(const request::ScheduleNext& asked) {
    const auto last = asked.last ? std::optional(Interval{asked.last->first, asked.last->second}) : std::nullopt;
    const auto next = timetable_of(asked.schedule, asked.timezone)->next(last, asked, clock_now());
    if (!next) return nullptr;
    return {{"logical_date", next->interval.start},
            {"data_interval_start", next->interval.start},
            {"data_interval_end", next->interval.end},
            {"run_after", next->run_after}};
  }

  Json answer(const request::ScheduleManual& asked) {
    return timetable_of(asked.schedule, asked.timezone)->manual_interval(asked.at);
  }

  Json answer(const request::ScheduleTicks& asked) {
    const CronTicks ticks(parse_cron(asked.expression).value(), find_time_zone(asked.timezone).value());
    return {{"before", ticks.before(asked.at)}, {"after", ticks.after(asked.at)}};
  }
};

}  // namespace

Json xcom_row(XCom xcom) {
  return {{"run_id", xcom.run_id},
          {"task_id", xcom.task_id},
          {"map_index", xcom.map_index},
          {"key", xcom.key},
          {"text", std::move(xcom.value)}};
}

Requests::Requests(const Settings& settings, Store& store)
    : submit([&store](const Command& command, const auto& then) { then(carry_out_in_place(command, store)); }),
      settings_(settings),
      store_(store),
      rules_(settings),
      passed_on_(store, [](const Failure& failure) {
        log_event("ERROR", "Secrets cannot be kept for masking: " + failure.diagnostic().cause);
      }) {}

Reply Requests::answer(const Json& message) {
  Handlers handlers{*this, settings_, store_, rules_};
  const auto handle = [&]<class T>(const T& asked) -> Json {
    if constexpr (request::method_for<T>.has(request::NeedsAttempt | request::NeedsWatcher)) {
      request::refuse(request::method_for<T>.name);
    } else {
      return handlers.answer(asked);
    }
  };
  try {
    Json value = std::visit(handle, request::parse(message));
    if (request::method_of(message).has(request::ReadsText)) {
      passed_on_.refresh();
      append(handlers.secrets, secrets_within(value, passed_on_.masker()));
    }
    return value_reply(std::move(value), std::move(handlers.secrets));
  } catch (const StoreFailure&) {
    throw;
  } catch (const std::exception& error) {
    return error_reply(error.what());
  }
}

void Requests::answer(const Json& message, const Respond& respond) {
  if (!request::is<request::ViewWrite>(message)) return respond(answer(message));
  try {
    write_views(store_, std::get<request::ViewWrite>(request::parse(message)), submit, std::nullopt, respond);
  } catch (const StoreFailure&) {
    throw;
  } catch (const std::exception& error) {
    respond(error_reply(error.what()));
  }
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

}  // namespace etesian
