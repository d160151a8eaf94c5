#include "config/known_settings.hpp"

#include "config/database_url.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/json.hpp"
#include "base/text.hpp"

namespace etesian {
namespace {

using enum KnownSetting::Type;

constexpr KnownSetting setting_table[] = {
    // Read by the engine.
    {"core", "dags_folder", Folder, "{home}/dags"},
    {"core", "plugins_folder", Folder, "{home}/plugins"},
    {"core", "parallelism", Positive, "32"},
    {"core", "default_timezone", Zone, "utc"},
    {"core", "dags_are_paused_at_creation", Flag, "True"},
    {"core", "dagbag_import_timeout", Limit, "30.0"},
    {"core", "dag_discovery_safe_mode", Flag, "True"},
    {"core", "dag_ignore_file_syntax", Text, nullptr, "regexp|glob"},
    {"core", "default_pool_task_slot_count", Slots, "128"},
    {"core", "max_task_retry_delay", Seconds, "86400"},
    {"core", "killed_task_cleanup_time", Seconds, "60"},
    {"core", "dag_run_conf_overrides_params", Flag, "True"},
    {"core", "hide_sensitive_var_conn_fields", Flag, "True"},
    {"core", "sensitive_var_conn_names", Text, ""},
    {"core", "unit_test_mode", Flag, "False"},
    {"core", "max_templated_field_length", Count, "4096"},
    {"secrets", "backend", Text, ""},
    {"workers", "secrets_backend", Text, ""},
    {"database", "sql_alchemy_conn", Database, "sqlite:///{home}/etesian.db"},
    {"logging", "base_log_folder", Folder, "{home}/logs"},
    {"logging", "min_length_masked_secret", Count, "5"},
    {"dag_processor", "min_file_process_interval", Seconds, "30"},
    {"dag_processor", "parsing_processes", Positive, "2"},
    {"api", "host", Text, "127.0.0.1"},
    {"api", "port", Port, "8080"},
    {"api", "base_url", Text, "http://localhost:8080"},
    {"api", "ssl_cert", Text, ""},
    {"api", "ssl_key", Text, ""},
    {"api", "maximum_page_limit", Positive, "100"},
    {"api", "page_size", Positive, "50"},
    {"api", "expose_config", Text, "False"},
    {"api_auth", "jwt_expiration_time", Positive, "86400"},
    {"etesian", "request_timeout", Seconds, "30"},
    {"etesian", "database_schema", Identifier, "etesian"},
    {"etesian", "failover_timeout", Positive, "3"},
    {"etesian", "retry_unreachable_tasks", Flag, "False"},
    {"etesian", "worker_lease", Positive, "60"},
    {"celery", "worker_concurrency", Positive, "16"},
    {"core", "execution_api_server_url", Text, ""},
    {"etesian", "dialect", Text, "auto", "auto|2|3"},
    {"etesian", "python", Text, ""},
    {"etesian", "cpp_cache", Folder, "{home}/cpp-cache"},
    {"etesian", "cxx", Text, "c++"},
    {"etesian", "cxx_flags", Text, "-O2"},
    {"etesian", "cxx_timeout", Seconds, "300"},
    {"etesian", "callback_timeout", Seconds, "300"},
    {"etesian", "trigger_block_timeout", Seconds, "30"},
    {"etesian", "idle_interpreter_timeout", Seconds, "60"},

    // Read by the Python package.
    {"core", "max_active_tasks_per_dag", Count, "16"},
    {"core", "max_active_runs_per_dag", Count, "16"},
    {"core", "max_consecutive_failed_dag_runs_per_dag", Count, "0"},
    {"core", "max_map_length", Count, "1024"},
    {"core", "check_slas", Flag, "True"},
    {"core", "default_task_retries", Count, "0"},
    {"core", "default_task_retry_delay", Seconds, "300"},
    {"core", "default_task_weight_rule", Text, "downstream", "downstream|upstream|absolute"},
    {"core", "default_task_execution_timeout", OptionalSeconds, ""},
    {"core", "allowed_deserialization_classes", Text, "airflow.*"},
    {"core", "allowed_deserialization_classes_regexp", Text, ""},
    {"logging", "logging_level", Text, "INFO"},
    {"scheduler", "catchup_by_default", Flag, nullptr},
    {"scheduler", "create_cron_data_intervals", Flag, nullptr},
    {"scheduler", "create_delta_data_intervals", Flag, nullptr},
    {"scheduler", "ignore_first_depends_on_past_by_default", Flag, "True"},
    {"operators", "default_owner", Text, "airflow"},
    {"operators", "default_queue", Text, "default"},
    {"operators", "default_deferrable", Flag, "false"},
    {"sensors", "default_timeout", Seconds, "604800"},
    {"email", "default_email_on_failure", Flag, "True"},
    {"email", "default_email_on_retry", Flag, "True"},

    // Often read by users' code, which expects a value.
    {"core", "load_examples", Flag, "False"},

    // Accepted only with a value that asks for what etesian does anyway.
    {"core", "executor", Text, "LocalExecutor",
     "LocalExecutor|CeleryExecutor|SequentialExecutor|airflow.providers.celery.executors.celery_executor."
     "CeleryExecutor|"
     "airflow.executors.celery_executor.CeleryExecutor|airflow.executors.local_executor.LocalExecutor|"
     "airflow.executors.sequential_executor.SequentialExecutor",
     "tasks run on this machine, or on Celery workers"},
    {"core", "xcom_backend", Text, "airflow.sdk.execution_time.xcom.BaseXCom",
     "airflow.sdk.execution_time.xcom.BaseXCom|airflow.sdk.bases.xcom.BaseXCom|airflow.models.xcom.BaseXCom|",
     "XComs are kept in etesian's database"},
    {"core", "enable_xcom_pickling", Flag, "False", "False", "XComs are kept as JSON"},
    {"core", "default_impersonation", Text, "", "", "tasks run as the user who starts etesian"},
    {"core", "security", Text, "", "", "no Kerberos ticket is renewed"},
    {"core", "might_contain_dag_callable", Text, "airflow.utils.file.might_contain_dag_via_default_heuristic",
     "airflow.utils.file.might_contain_dag_via_default_heuristic|",
     "files are chosen by dag_discovery_safe_mode and .airflowignore"},
    {"core", "asset_manager_class", Text, nullptr, "", "no asset manager is called"},
    {"core", "dataset_manager_class", Text, nullptr, "", "no dataset manager is called"},
    {"logging", "remote_logging", Flag, "False", "False", "logs stay under base_log_folder"},
    {"logging", "logging_config_class", Text, "", "", "each try's output goes to one file under base_log_folder"},
    {"logging", "secret_mask_adapter", Text, "", "", "a secret is masked as written, URL-encoded and JSON-escaped"},
    {"lineage", "backend", Text, "", "", "no lineage is sent"},
    {"operators", "allow_illegal_arguments", Flag, "False", "False", "an unknown argument is an import error"},
    {"scheduler", "use_job_schedule", Flag, "True", "True", "every DAG that isn't paused is scheduled"},
    {"scheduler", "allow_trigger_in_future", Flag, "False", "False", "a run waits for its logical date"},
    {"scheduler", "num_runs", Text, "-1", "-1", "the scheduler runs until it is stopped"},
    {"scheduler", "allowed_run_id_pattern", Text, "^[A-Za-z0-9_.~:+-]+$", "^[A-Za-z0-9_.~:+-]+$",
     "run ids are not checked against a pattern of yours"},
    {"dag_processor", "dag_bundle_config_list", Bundles, nullptr},
};

/// The later name, then the earlier one.
constexpr std::pair<SettingName, SettingName> renamed_settings[] = {
    {{"core", "max_active_tasks_per_dag"}, {"core", "dag_concurrency"}},
    {{"core", "default_pool_task_slot_count"}, {"core", "non_pooled_task_slot_count"}},
    {{"core", "hide_sensitive_var_conn_fields"}, {"admin", "hide_sensitive_variable_fields"}},
    {{"core", "sensitive_var_conn_names"}, {"admin", "sensitive_variable_fields"}},
    {{"database", "sql_alchemy_conn"}, {"core", "sql_alchemy_conn"}},
    {{"logging", "base_log_folder"}, {"core", "base_log_folder"}},
    {{"logging", "logging_level"}, {"core", "logging_level"}},
    {{"logging", "logging_config_class"}, {"core", "logging_config_class"}},
    {{"logging", "remote_logging"}, {"core", "remote_logging"}},
    {{"operators", "default_queue"}, {"celery", "default_queue"}},
    {{"dag_processor", "min_file_process_interval"}, {"scheduler", "min_file_process_interval"}},
    {{"dag_processor", "parsing_processes"}, {"scheduler", "parsing_processes"}},
    {{"scheduler", "parsing_processes"}, {"scheduler", "max_threads"}},
    {{"api", "host"}, {"webserver", "web_server_host"}},
    {{"api", "port"}, {"webserver", "web_server_port"}},
    {{"api", "base_url"}, {"webserver", "base_url"}},
    {{"api", "ssl_cert"}, {"webserver", "web_server_ssl_cert"}},
    {{"api", "ssl_key"}, {"webserver", "web_server_ssl_key"}},
    {{"api", "secret_key"}, {"webserver", "secret_key"}},
    {{"api", "page_size"}, {"api", "fallback_page_limit"}},
};

constexpr SettingName sensitive_settings[] = {
    {"api", "secret_key"},
    {"api_auth", "jwt_secret"},
    {"celery", "broker_url"},
    {"celery", "flower_basic_auth"},
    {"celery", "result_backend"},
    {"core", "asset_manager_kwargs"},
    {"core", "dataset_manager_kwargs"},
    {"core", "fernet_key"},
    {"core", "internal_api_secret_key"},
    {"core", "sql_alchemy_conn"},
    {"database", "sql_alchemy_conn"},
    {"database", "sql_alchemy_conn_async"},
    {"database", "sql_alchemy_engine_args"},
    {"logging", "remote_task_handler_kwargs"},
    {"secrets", "backend_kwargs"},
    {"sentry", "sentry_dsn"},
    {"smtp", "smtp_password"},
    {"webserver", "secret_key"},
    {"workers", "secrets_backend_kwargs"},
};

constexpr long long largest_setting = 2'000'000'000;

Diagnostic wrong_value(const std::string& value, std::string_view wanted) {
  const bool has_comment = value.find_first_of("#;") != std::string::npos;
  return {.cause = fmt::format("is '{}', but must be {}", value, wanted),
          .fix = has_comment                             ? "put the comment on a line of its own"
                 : value.find('\n') != std::string::npos ? "an indented line continues the value above: unindent it"
                                                         : "correct the value, or remove it to get the default"};
}

std::optional<Diagnostic> check_range(const std::string& value, long long least, long long most = largest_setting) {
  const std::optional<long long> number = parse_whole_number(value);
  if (number && *number >= least && *number <= most) return std::nullopt;
  return wrong_value(value, fmt::format("a whole number from {} to {}", least, most));
}

std::optional<Diagnostic> check_database(const std::string& value) {
  // Only the scheme is shown, because the rest may hold a password.
  const std::string scheme = value.substr(0, std::min(value.find(':'), size_t{32}));
  if (value.empty() || scheme == "sqlite" || scheme.starts_with("sqlite+") || postgres_url(value)) return std::nullopt;
  return Diagnostic{
      .cause = fmt::format("names a {} database, which etesian does not support", scheme),
      .fix =
          "use PostgreSQL; or remove it, or override it with an empty AIRFLOW__DATABASE__SQL_ALCHEMY_CONN, to keep "
          "etesian's data in an SQLite file of its own"};
}

std::optional<Diagnostic> check_bundles(const std::string& value) {
  const Json bundles = Json::parse(value, nullptr, false);
  const auto is_dags_folder = [](const Json& bundle) {
    return bundle.is_object() && bundle.value("kwargs", Json()).empty() &&
           bundle.value("classpath", Json()) == "airflow.dag_processing.bundles.local.LocalDagBundle";
  };
  if (value.empty() || (bundles.is_array() && bundles.size() == 1 && is_dags_folder(bundles[0]))) return std::nullopt;
  return Diagnostic{.cause = "names DAG bundles, which etesian does not support: it loads one folder",
                    .fix = "remove it, and set [core] dags_folder"};
}

std::optional<Diagnostic> check_type(KnownSetting::Type type, const std::string& value) {
  switch (type) {
    case Text:
      break;
    case Folder:
      if (value.empty() || value.find('\n') != std::string::npos) return wrong_value(value, "a path");
      break;
    case Flag:
      if (!parse_flag(value)) return wrong_value(value, "True or False");
      break;
    case Count:
      return check_range(value, 0);
    case Positive:
      return check_range(value, 1);
    case Slots:
      return check_range(value, -1);
    case Port:
      return check_range(value, 0, 65535);
    case OptionalSeconds:
      return value.empty() ? std::nullopt : check_range(value, 0);
    case Seconds:
    case Limit:
      if (const auto number = parse_number(value);
          !number || std::abs(*number) > largest_setting || (type == Seconds && *number < 0)) {
        return wrong_value(value, "a number of seconds");
      }
      break;
    case Zone:
      if (value != "system" && !find_time_zone(value)) {
        return wrong_value(value, "utc, system, or a tz database name such as Asia/Tokyo");
      }
      break;
    case Identifier:
      if (!value.empty() && value.size() < 64 &&
          value.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos)
        break;
      return Diagnostic{.cause = "is not a plain name",
                        .fix = "use up to 63 lower-case letters, digits and underscores"};
    case Database:
      return check_database(value);
    case Bundles:
      return check_bundles(value);
  }
  return std::nullopt;
}

/// Python's int() and float() allow spaces around a number, a plus sign, and underscores between digits.
std::string bare_number(std::string_view text) {
  text = trim(text);
  std::string number(text.substr(text.starts_with('+') ? 1 : 0));
  std::erase(number, '_');
  return number;
}

}  // namespace

std::span<const KnownSetting> known_settings() { return setting_table; }

const KnownSetting* find_known_setting(SettingName name) {
  for (const KnownSetting& setting : setting_table) {
    if (name == SettingName{setting.section, setting.key}) return &setting;
  }
  return nullptr;
}

std::optional<SettingName> earlier_name(SettingName name) {
  for (const auto& [later, earlier] : renamed_settings) {
    if (later == name) return earlier;
  }
  return std::nullopt;
}

std::optional<SettingName> later_name(SettingName name) {
  for (const auto& [later, earlier] : renamed_settings) {
    if (earlier == name) return later;
  }
  return std::nullopt;
}

bool is_sensitive_setting(SettingName name) { return std::ranges::count(sensitive_settings, name) > 0; }

std::optional<Diagnostic> check_value(const KnownSetting& setting, const std::string& value) {
  if (auto problem = check_type(setting.type, value)) return problem;
  if (!setting.accepted) return std::nullopt;
  const std::vector<std::string> accepted = split(setting.accepted, '|');
  const std::string plain = setting.type != Flag ? value : parse_flag(value) == true ? "True" : "False";
  if (std::ranges::count(accepted, plain) > 0) return std::nullopt;
  if (!setting.instead) return wrong_value(value, fmt::format("one of {}", fmt::join(accepted, ", ")));
  return Diagnostic{.cause = fmt::format("is '{}', which etesian does not support: {}", value, setting.instead),
                    .fix = fmt::format("remove it, or override it with AIRFLOW__{}__{}='{}'", upper(setting.section),
                                       upper(setting.key), accepted.front())};
}

std::optional<bool> parse_flag(std::string_view text) {
  const std::string word = lower(trim(text.substr(0, text.find('#'))));
  if (word == "true" || word == "t" || word == "1") return true;
  if (word == "false" || word == "f" || word == "0") return false;
  return std::nullopt;
}

std::optional<long long> parse_whole_number(std::string_view text) { return parse_integer(bare_number(text)); }

std::optional<double> parse_number(std::string_view text) {
  const std::string digits = bare_number(text);
  double number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (error != std::errc() || end != digits.data() + digits.size() || !std::isfinite(number)) return std::nullopt;
  return number;
}

}  // namespace etesian
