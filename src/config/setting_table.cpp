// Every setting of Airflow 2.11 and 3.3, and etesian's own. `etesian config describe` prints this table, from which
// docs/airflow-settings.md is made, and tests/providers compares it with Airflow's lists.
#include <algorithm>
#include <utility>

#include "config/known_settings.hpp"

namespace etesian {
namespace {

using enum KnownSetting::Type;

constexpr KnownSetting works(std::string_view section, std::string_view key, KnownSetting::Type type,
                             const char* fallback, Use needed_for = Use::Any, const char* accepted = nullptr) {
  return {section, key, type, fallback, accepted, nullptr, needed_for};
}

/// A value other than the `accepted` ones, or an empty one, is refused.
constexpr KnownSetting refused(std::string_view section, std::string_view key, Use needed_for, const char* accepted,
                               const char* instead, KnownSetting::Type type = Text, const char* fallback = nullptr) {
  return {section, key, type, fallback, accepted, instead, needed_for};
}

constexpr KnownSetting refused_if_on(std::string_view section, std::string_view key, Use needed_for,
                                     const char* instead, const char* fallback = nullptr) {
  return refused(section, key, needed_for, "False", instead, Flag, fallback);
}

constexpr const char* by_password = "people and scripts sign in with a password of `etesian users`";
constexpr const char* one_log_format = "log lines are plain text, as `[time] LEVEL - message`";
constexpr const char* only_prometheus = "metrics are served at /metrics, for Prometheus";
constexpr const char* only_the_url = "a connection is made from sql_alchemy_conn alone, whose query takes sslmode";
constexpr const char* no_coordinator = "no task is handed to another language's coordinator";

constexpr KnownSetting setting_table[] = {
    // DAG files.
    works("core", "dags_folder", Folder, "{home}/dags"),
    works("core", "plugins_folder", Folder, "{home}/plugins"),
    works("core", "default_timezone", Zone, "utc"),
    works("core", "dags_are_paused_at_creation", Flag, "True"),
    works("core", "dagbag_import_timeout", Limit, "30.0"),
    works("core", "dag_discovery_safe_mode", Flag, "True"),
    works("core", "dag_ignore_file_syntax", Text, nullptr, Use::Any, "regexp|glob"),
    works("core", "unit_test_mode", Flag, "False"),
    works("dag_processor", "min_file_process_interval", Seconds, "30"),
    works("dag_processor", "parsing_processes", Positive, "2"),
    refused("core", "might_contain_dag_callable", Use::DagsFolder,
            "airflow.utils.file.might_contain_dag_via_default_heuristic",
            "files are chosen by dag_discovery_safe_mode and .airflowignore", Text,
            "airflow.utils.file.might_contain_dag_via_default_heuristic"),
    refused("dag_processor", "dag_bundle_config_list", Use::DagsFolder, nullptr,
            "one folder is loaded, which is [core] dags_folder", Bundles),
    refused("dag_processor", "dag_version_inflation_check_level", Use::Service, "warning|off",
            "a DAG that changes at each import still loads"),
    refused_if_on("core", "strict_dataset_uri_validation", Use::Service, "no provider checks a dataset's URI"),
    refused_if_on("operators", "allow_illegal_arguments", Use::Service, "an unknown argument is an import error",
                  "False"),

    // The defaults of DAGs and tasks.
    works("core", "max_active_tasks_per_dag", Count, "16"),
    works("core", "max_active_runs_per_dag", Count, "16"),
    works("core", "max_consecutive_failed_dag_runs_per_dag", Count, "0"),
    works("core", "max_map_length", Count, "1024"),
    works("lineage", "max_assets_per_collector", Count, "100"),
    works("lineage", "max_extras_per_collector", Count, "200"),
    works("core", "check_slas", Flag, "True"),
    works("core", "default_task_retries", Count, "0"),
    works("core", "default_task_retry_delay", Seconds, "300"),
    works("core", "default_task_weight_rule", Text, "downstream", Use::DagFiles, "downstream|upstream|absolute"),
    works("core", "default_task_execution_timeout", OptionalSeconds, ""),
    works("scheduler", "catchup_by_default", Flag, nullptr),
    works("scheduler", "create_cron_data_intervals", Flag, nullptr),
    works("scheduler", "create_delta_data_intervals", Flag, nullptr),
    works("scheduler", "ignore_first_depends_on_past_by_default", Flag, "True"),
    works("operators", "default_owner", Text, "airflow"),
    works("operators", "default_queue", Text, "default"),
    works("operators", "default_deferrable", Flag, "false"),
    works("sensors", "default_timeout", Seconds, "604800"),

    // Scheduling.
    works("core", "parallelism", Positive, "32", Use::Tasks),
    works("core", "default_pool_task_slot_count", Slots, "128"),
    works("core", "max_task_retry_delay", Seconds, "86400"),
    refused("core", "executor", Use::Service,
            "LocalExecutor|CeleryExecutor|SequentialExecutor|"
            "airflow.providers.celery.executors.celery_executor.CeleryExecutor|"
            "airflow.executors.celery_executor.CeleryExecutor|airflow.executors.local_executor.LocalExecutor|"
            "airflow.executors.sequential_executor.SequentialExecutor",
            "tasks run on this machine, or on Celery workers", Text, "LocalExecutor"),
    refused("core", "asset_manager_class", Use::Home, "", "no asset manager is called"),
    refused("core", "dataset_manager_class", Use::Home, "", "no dataset manager is called"),
    refused("scheduler", "use_job_schedule", Use::Service, "True", "every DAG that isn't paused is scheduled", Flag,
            "True"),
    refused_if_on("scheduler", "allow_trigger_in_future", Use::Service, "a run waits for its logical date", "False"),
    refused("scheduler", "num_runs", Use::Service, "-1", "the scheduler runs until it is stopped", Text, "-1"),
    works("scheduler", "allowed_run_id_pattern", Text, "^[A-Za-z0-9_.~:+-]+$"),
    works("scheduler", "partition_mapper_max_downstream_keys", Positive, "1000"),
    refused_if_on("triggerer", "queues_enabled", Use::Service, "every trigger runs beside the scheduler"),

    // Running tasks.
    works("core", "killed_task_cleanup_time", Seconds, "60"),
    works("core", "dag_run_conf_overrides_params", Flag, "True"),
    works("core", "max_templated_field_length", Count, "4096"),
    works("core", "allowed_deserialization_classes", Text, "airflow.*"),
    works("core", "allowed_deserialization_classes_regexp", Text, ""),
    works("core", "hostname_callable", Text, nullptr),
    works("core", "xcom_backend", Text, "airflow.sdk.execution_time.xcom.BaseXCom"),
    works("core", "enable_xcom_pickling", Flag, "False"),
    refused("core", "default_impersonation", Use::Service, "", "tasks run as the user who starts etesian", Text, ""),
    refused("core", "security", Use::Service, "", "no Kerberos ticket is renewed", Text, ""),
    refused("core", "task_runner", Use::Service, "StandardTaskRunner", "a task is a plain process, in no cgroup"),
    refused_if_on("core", "database_access_isolation", Use::Service,
                  "a task on the scheduler's machine can read the settings, and so reach the database"),
    refused("callbacks", "callback_execution_timeout", Use::Service, "0",
            "[etesian] callback_timeout limits every callback"),
    works("standard", "venv_install_method", Text, "auto"),
    refused("sdk", "coordinators", Use::Tasks, "{}", no_coordinator),
    refused("sdk", "queue_to_coordinator", Use::Tasks, "{}", no_coordinator),

    // The state stores.
    works("state_store", "backend", Text, "airflow.state.metastore.MetastoreBackend"),
    works("state_store", "clear_on_success", Flag, "False"),
    works("state_store", "default_retention_days", Count, "30"),
    works("state_store", "max_value_storage_bytes", Count, "65535"),
    works("state_store", "state_cleanup_batch_size", Count, "0"),
    works("workers", "state_store_backend", Text, ""),

    // Triggers.
    works("triggerer", "on_kill_timeout", Seconds, "30"),
    works("triggerer", "shared_stream_ack_timeout", Seconds, "300.0"),
    works("triggerer", "shared_stream_cohort_grace_period", Seconds, "0.0"),
    works("triggerer", "shared_stream_subscriber_queue_size", Positive, "1024"),

    // Secrets.
    works("core", "fernet_key", Text, nullptr, Use::Home),
    works("core", "hide_sensitive_var_conn_fields", Flag, "True"),
    works("core", "sensitive_var_conn_names", Text, ""),
    works("logging", "min_length_masked_secret", Count, "5"),
    works("kerberos", "ccache", Text, nullptr),
    works("kerberos", "forwardable", Text, nullptr),
    works("kerberos", "include_ip", Text, nullptr),
    works("kerberos", "kinit_path", Text, nullptr),
    works("kerberos", "principal", Text, nullptr),
    works("kerberos", "reinit_frequency", Text, nullptr),
    works("secrets", "backend", Text, ""),
    works("secrets", "backend_kwargs", Text, nullptr, Use::Tasks),
    works("workers", "secrets_backend", Text, ""),
    works("workers", "secrets_backend_kwargs", Text, nullptr, Use::Tasks),
    refused("logging", "secret_mask_adapter", Use::Tasks, "", "no function of yours adds forms of a secret to mask",
            Text, ""),

    // The database.
    works("database", "sql_alchemy_conn", Database, "sqlite:///{home}/etesian.db", Use::Database),
    refused("database", "sql_alchemy_engine_args", Use::Database, "{}", only_the_url),
    refused("database", "sql_alchemy_connect_args", Use::Database, "", only_the_url),
    refused("database", "sql_alchemy_session_maker", Use::Database, "", only_the_url),
    refused("cli", "api_client", Use::Home, "airflow.api.client.local_client",
            "commands use the database, and no remote server"),

    // Mail.
    works("email", "default_email_on_failure", Flag, "True"),
    works("email", "default_email_on_retry", Flag, "True"),
    works("email", "email_backend", Text, nullptr),
    works("email", "email_conn_id", Text, nullptr),
    works("email", "from_email", Text, nullptr),
    works("email", "subject_template", Text, nullptr),
    works("email", "html_content_template", Text, nullptr),
    works("email", "ssl_context", Text, nullptr),
    works("smtp", "smtp_host", Text, nullptr),
    works("smtp", "smtp_port", Text, nullptr),
    works("smtp", "smtp_ssl", Text, nullptr),
    works("smtp", "smtp_starttls", Text, nullptr),
    works("smtp", "smtp_user", Text, nullptr),
    works("smtp", "smtp_password", Text, nullptr, Use::Service),
    works("smtp", "smtp_mail_from", Text, nullptr),
    works("smtp", "smtp_timeout", Text, nullptr),
    works("smtp", "smtp_retry_limit", Text, nullptr),

    // Logs.
    works("logging", "base_log_folder", Folder, "{home}/logs"),
    works("logging", "log_filename_template", LogNames,
          "dag_id={{ ti.dag_id }}/run_id={{ ti.run_id }}/task_id={{ ti.task_id }}/"
          "{% if ti.map_index >= 0 %}map_index={{ ti.map_index }}/{% endif %}attempt={{ try_number }}.log",
          Use::Tasks),
    works("logging", "file_task_handler_new_file_permissions", Mode, nullptr),
    works("logging", "file_task_handler_new_folder_permissions", Mode, nullptr),
    works("logging", "logging_level", Text, "INFO"),
    works("logging", "namespace_levels", Text, nullptr),
    refused_if_on("logging", "remote_logging", Use::Service, "logs stay under base_log_folder", "False"),
    refused("logging", "logging_config_class", Use::Service, "",
            "each try's output goes to one file under base_log_folder", Text, ""),
    refused("logging", "task_log_reader", Use::Server, "task", "logs are read from base_log_folder"),
    refused("logging", "log_format", Use::Service,
            "[%(asctime)s] %(levelname)s - %(message)s|"
            "[%(asctime)s] {%(filename)s:%(lineno)d} %(levelname)s - %(message)s",
            one_log_format),
    refused("logging", "log_formatter_class", Use::Service, "airflow.utils.log.timezone_aware.TimezoneAware",
            one_log_format),
    refused("logging", "task_log_prefix_template", Use::Service, "", one_log_format),
    refused("logging", "log_timestamp_format", Use::Service, "iso", one_log_format),
    refused_if_on("logging", "json_logs", Use::Service, one_log_format),

    // Monitoring.
    works("scheduler", "scheduler_health_check_threshold", Positive, "30"),
    refused_if_on("metrics", "statsd_on", Use::Service, only_prometheus),
    refused_if_on("metrics", "statsd_datadog_enabled", Use::Service, only_prometheus),
    refused_if_on("metrics", "otel_on", Use::Service, only_prometheus),
    refused_if_on("traces", "otel_on", Use::Service, "no traces are sent"),
    refused_if_on("sentry", "sentry_on", Use::Service, "nothing is sent to Sentry"),
    refused_if_on("scheduler", "enable_health_check", Use::Service,
                  "the scheduler's health is at the API's /api/v2/monitor/health"),
    refused("lineage", "backend", Use::Service, "", "lineage is sent by the OpenLineage provider", Text, ""),
    refused("api", "log_config", Use::Server, "-",
            "requests are not logged; sign-ins and changes are in the event log"),
    refused("webserver", "error_logfile", Use::Server, "-", "the server's errors go to its standard output"),
    refused("webserver", "analytics_tool", Use::Server, "", "the UI reports to nobody"),

    // The server.
    works("api", "host", Text, "127.0.0.1"),
    works("api", "port", Port, "8080", Use::Server),
    works("api", "base_url", Text, "http://localhost:8080"),
    works("api", "ssl_cert", Text, ""),
    works("api", "ssl_key", Text, ""),
    works("api", "ssl_ca_file", Text, nullptr),
    works("api", "ssl_cert_reqs", Text, "none", Use::Server, "none|optional|required"),
    works("api", "maximum_page_limit", Positive, "100", Use::Server),
    works("api", "page_size", Positive, "50", Use::Server),
    works("api", "expose_config", Text, "False"),
    refused("api", "access_control_allow_origins", Use::Server, "", "no other site's pages may call the API"),
    refused_if_on("api", "enable_experimental_api", Use::Server, "only /api/v2 is served"),
    refused_if_on("api", "require_confirmation_dag_change", Use::Server, "the UI pauses a DAG without asking"),
    refused("core", "dagbag_import_error_tracebacks", Use::Server, "True", "an import error shows its traceback", Flag),
    refused_if_on("fab", "enable_proxy_fix", Use::Server, "no Forwarded header is trusted; set [api] base_url"),

    // Signing in.
    works("api_auth", "jwt_expiration_time", Positive, "86400", Use::Server),
    works("fab", "session_lifetime_minutes", Positive, "43200", Use::Server),
    works("fab", "session_max_lifetime_minutes", Count, "0", Use::Server),
    works("fab", "cookie_secure", Flag, "False", Use::Server),
    works("fab", "cookie_samesite", Text, "Lax", Use::Server, "Lax|Strict|None|"),
    refused("fab", "config_file", Use::Server, nullptr, by_password, WebserverConfig),
    refused("core", "auth_manager", Use::Server,
            "airflow.api_fastapi.auth.managers.simple.simple_auth_manager.SimpleAuthManager|"
            "airflow.providers.fab.auth_manager.fab_auth_manager.FabAuthManager|"
            "airflow.auth.managers.fab.fab_auth_manager.FabAuthManager",
            by_password),
    refused("api", "auth_backends", Use::Server,
            "airflow.api.auth.backend.session|airflow.api.auth.backend.basic_auth|"
            "airflow.providers.fab.auth_manager.api.auth.backend.session|"
            "airflow.providers.fab.auth_manager.api.auth.backend.basic_auth",
            by_password, List),
    refused("fab", "auth_backends", Use::Server,
            "airflow.providers.fab.auth_manager.api.auth.backend.session|"
            "airflow.providers.fab.auth_manager.api.auth.backend.basic_auth",
            by_password, List),
    refused("core", "simple_auth_manager_users", Use::Server, "admin:admin", by_password),
    refused("core", "simple_auth_manager_passwords_file", Use::Server, "", by_password),
    refused_if_on("core", "simple_auth_manager_all_admins", Use::Server, by_password),
    refused("api_auth", "trusted_jwks_url", Use::Server, "", "only the tokens that etesian gave out are taken"),
    refused("fab", "auth_role_public", Use::Server, "", by_password),
    refused("fab", "custom_roles", Use::Server, "{}|{{}}", "the roles are Viewer, User, Op and Admin"),
    refused("fab", "auth_rate_limit", Use::Server, "5 per 40 second", "the limit on wrong passwords is fixed"),
    refused_if_on("core", "multi_team", Use::Home, "every DAG and user shares the Variables, Connections and pools"),
    refused("webserver", "session_lifetime_days", Use::Server, "30", "session_lifetime_minutes ends a session"),
    refused("webserver", "force_log_out_after", Use::Server, "0", "session_lifetime_minutes ends a session"),

    // Celery and its workers.
    works("celery", "broker_url", Text, nullptr, Use::Celery),
    works("celery", "worker_concurrency", Positive, "16", Use::Celery),
    works("celery", "ssl_active", Flag, "False", Use::Celery),
    works("celery", "ssl_mutual_tls", Flag, "True", Use::Celery),
    works("celery", "ssl_cacert", Text, nullptr),
    works("celery", "ssl_cert", Text, nullptr),
    works("celery", "ssl_key", Text, nullptr),
    works("celery_broker_transport_options", "sentinel_kwargs", Text, nullptr, Use::Celery),
    works("core", "execution_api_server_url", Text, ""),
    works("api", "client_ssl_cert", Text, nullptr),
    works("api", "client_ssl_key", Text, nullptr),
    works("api", "client_use_public_certs", Flag, "True", Use::Celery),
    refused("celery", "celery_config_options", Use::Celery,
            "airflow.providers.celery.executors.default_celery.DEFAULT_CELERY_CONFIG|"
            "airflow.config_templates.default_celery.DEFAULT_CELERY_CONFIG",
            "only [celery_broker_transport_options] is passed on"),
    refused("celery", "extra_celery_config", Use::Celery, "{}|{{}}",
            "only [celery_broker_transport_options] is passed on"),
    refused("celery", "worker_autoscale", Use::Celery, "", "a worker has worker_concurrency slots"),
    refused("celery", "pool", Use::Celery, "prefork|threads|gevent|eventlet", "a worker has worker_concurrency slots"),
    refused("celery", "worker_enable_remote_control", Use::Celery, "True",
            "the scheduler asks workers which queues they serve", Flag),
    refused_if_on("celery", "json_logs", Use::Celery, one_log_format),
    refused_if_on("celery", "task_logs_to_stdout", Use::Celery, "a worker sends tasks' logs to the API server"),

    // etesian's own.
    works("etesian", "request_timeout", Seconds, "30"),
    works("etesian", "database_schema", Identifier, "etesian"),
    works("etesian", "failover_timeout", Positive, "3"),
    works("etesian", "retry_unreachable_tasks", Flag, "False"),
    works("etesian", "worker_lease", Positive, "300"),
    works("etesian", "dialect", Text, "auto", Use::Any, "auto|2|3"),
    works("etesian", "python", Text, ""),
    works("etesian", "cpp_cache", Folder, "{home}/cpp-cache"),
    works("etesian", "cpp_dags_bypass_policies", Flag, "False"),
    works("etesian", "cxx", Text, "c++"),
    works("etesian", "cxx_flags", Text, "-O2"),
    works("etesian", "cxx_timeout", Seconds, "300"),
    works("etesian", "callback_timeout", Seconds, "300"),
    works("etesian", "trigger_block_timeout", Seconds, "30"),
    works("etesian", "idle_interpreter_timeout", Seconds, "60"),

    // It has no effect, but users' code often reads it, and expects a value.
    {"core", "load_examples", Flag, "False"},
};

constexpr const char* no_polling = "the scheduler is woken by events, and has no loop or batch to tune";
constexpr const char* no_heartbeats = "a task's process is watched directly, and a worker's by [etesian] worker_lease";
constexpr const char* appearance = "it changes only how Airflow's own pages look";
constexpr const char* one_server = "one process serves HTTP, with no pool of workers and no cache of DAGs";
constexpr const char* no_signing = "a token is a random string kept in the database, so nothing is signed or claimed";
constexpr const char* no_pool_of_processes = "it chooses only how Airflow starts its own Python processes";
constexpr const char* loads_are_logged = "the loads of DAG files are in the service's own log";
constexpr const char* watched_folder = "the dags folder is watched, so new and deleted files are seen at once";
constexpr const char* no_results = "a result goes to the API server, so Celery keeps none";

constexpr InertSettings inert_table[] = {
    {"api", "access_control_allow_headers access_control_allow_methods",
     "it needs access_control_allow_origins, which is refused"},
    {"api",
     "auto_refresh_interval default_wrap grid_view_sorting_order hide_paused_dags_by_default instance_name theme",
     appearance},
    {"api",
     "dag_cache_size dag_cache_ttl log_stream_buffer_size server_type worker_refresh_batch_size "
     "worker_refresh_interval worker_timeout workers",
     one_server},
    {"api", "enable_swagger_ui", "there is no Swagger page, only /openapi.json"},
    {"api", "enable_xcom_deserialize_support", "the server never builds an object from an XCom"},
    {"api", "expose_stacktrace", "a fault's details go to the service's log, and never into a reply"},
    {"api", "google_key_path google_oauth2_audience", "it needs Google's entry in auth_backends, which is refused"},
    {"api", "log_fetch_timeout_sec", "workers send their logs, so none is fetched"},
    {"api", "secret_key", no_signing},
    {"api_auth", "jwt_algorithm jwt_audience jwt_issuer jwt_kid jwt_leeway jwt_private_key_path jwt_secret",
     no_signing},
    {"api_auth", "jwt_cli_expiration_time", "it is for /auth/token/cli, which is not served"},
    {"celery", "celery_app_name", "it is only a label in Celery's own output"},
    {"celery", "flower_basic_auth flower_host flower_port flower_url_prefix", "etesian never starts Flower"},
    {"celery", "mp_forkserver_preload mp_start_method", no_pool_of_processes},
    {"celery", "operation_timeout task_acks_late task_publish_max_retries worker_prefetch_multiplier",
     "a message is sent again until a worker claims its try, which only one can do"},
    {"celery", "result_backend result_backend_sqlalchemy_engine_options sync_parallelism task_track_started",
     no_results},
    {"celery", "worker_precheck", "a worker has no database to check"},
    {"celery", "worker_umask", "it is for --daemon, which is refused"},
    {"celery_broker_transport_options", "visibility_timeout",
     "it is passed on, but a message that comes again finds its try already claimed"},
    {"celery_kubernetes_executor", "kubernetes_queue", "it needs CeleryKubernetesExecutor, which is refused"},
    {"celery_result_backend_transport_options",
     "client-config fetch_message_attributes kafka_admin_config kafka_common_config kafka_consumer_config "
     "kafka_producer_config master_name predefined_exchanges predefined_queues queue_tags sentinel_kwargs "
     "sqs-creation-attributes",
     no_results},
    {"cli", "endpoint_url", "it needs another api_client, which is refused"},
    {"connection_test", "max_concurrency reaper_interval timeout", "no command or route tests a Connection"},
    {"core", "test_connection", "no command or route tests a Connection"},
    {"core", "allow_double_dot_in_ids", "no id can lead out of the logs folder, so dots are always allowed"},
    {"core", "asset_manager_kwargs dataset_manager_kwargs", "it needs a manager class, which is refused"},
    {"core",
     "compress_serialized_dags donot_pickle min_serialized_dag_fetch_interval min_serialized_dag_update_interval",
     "a DAG is stored as JSON whenever it changes, and is never pickled"},
    {"core", "daemon_umask", "it is for --daemon, which is refused"},
    {"core", "dagbag_import_error_traceback_depth", "it only shortens the traceback of an import error"},
    {"core", "execute_tasks_new_python_interpreter mp_forkserver_preload mp_start_method", no_pool_of_processes},
    {"core", "internal_api_secret_key internal_api_url", "it needs database_access_isolation, which is refused"},
    {"core", "lazy_discover_providers lazy_load_plugins",
     "plugins are imported before any task, and providers when first used"},
    {"core", "load_examples", "it only adds Airflow's sample DAGs, which etesian does not have"},
    {"core", "num_dag_runs_to_retain_rendered_fields",
     "it only saves space: rendered fields are masked, and kept until `db clean`"},
    {"core", "rerun_with_latest_version", "it needs a bundle with versions, which is refused"},
    {"core", "task_success_overtime", "callbacks and listeners have [etesian] callback_timeout, and change no state"},
    {"core", "team_name_cache_ttl", "it needs multi_team, which is refused"},
    {"dag_processor",
     "bundle_refresh_check_interval dag_bundle_storage_path disable_bundle_versioning "
     "stale_bundle_cleanup_age_threshold stale_bundle_cleanup_interval stale_bundle_cleanup_min_versions",
     "it needs a bundle with versions, which is refused"},
    {"dag_processor", "dag_file_processor_timeout",
     "there is no such process: an import has dagbag_import_timeout, and a callback [etesian] callback_timeout"},
    {"dag_processor", "file_parsing_sort_mode parsing_pre_import_modules", "it changes only how soon a file loads"},
    {"dag_processor", "health_check_threshold", "the scheduler loads the files, so its health stands for both"},
    {"dag_processor", "max_callbacks_per_loop", no_polling},
    {"dag_processor", "print_stats_interval", loads_are_logged},
    {"dag_processor", "refresh_interval stale_dag_threshold", watched_folder},
    {"database",
     "alembic_ini_file_path check_migrations external_db_managers migration_batch_size "
     "sql_engine_collation_for_ids sql_engine_encoding",
     "it is for Airflow's tables; etesian makes and migrates its own"},
    {"database", "load_default_connections",
     "it only adds sample Connections, and a task that needs a missing one fails with its name"},
    {"database",
     "max_db_retries sql_alchemy_max_overflow sql_alchemy_pool_enabled sql_alchemy_pool_pre_ping "
     "sql_alchemy_pool_recycle sql_alchemy_pool_size",
     "there is no pool: each thread keeps a connection, and makes it again if it drops"},
    {"database", "sql_alchemy_conn_async sql_alchemy_connect_args_async",
     "it is a second driver for the database of sql_alchemy_conn"},
    {"database", "sql_alchemy_schema", "it is where Airflow's tables are; etesian's are in [etesian] database_schema"},
    {"debug", "fail_fast", "it needs DebugExecutor, which is refused"},
    {"execution_api", "jwt_audience jwt_expiration_time", "a worker's token is for one attempt, and ends with it"},
    {"execution_api", "otel_trace_propagation", "it needs [traces] otel_on, which is refused"},
    {"fab", "access_denied_message navbar_color navbar_hover_color navbar_text_color navbar_text_hover_color",
     appearance},
    {"fab", "auth_rate_limited", "wrong passwords are always limited"},
    {"fab", "cache_ttl update_fab_perms", "the roles are fixed, and a user's is read at each request"},
    {"fab", "expose_hostname", appearance},
    {"fab", "proxy_fix_x_for proxy_fix_x_host proxy_fix_x_port proxy_fix_x_prefix proxy_fix_x_proto",
     "it needs enable_proxy_fix, which is refused"},
    {"fab", "session_backend", "a session is always kept in the database, where it can be ended"},
    {"kerberos", "keytab", "it needs [core] security, which is refused"},
    {"logging", "callsite_parameters", "it only adds the place in the source to a line"},
    {"logging",
     "celery_logging_level celery_stdout_stderr_separation fab_logging_level simple_log_format uvicorn_logging_level",
     "it is for the chatter of Airflow's libraries and commands, and not for a task's log"},
    {"logging",
     "color_log_error_keywords color_log_warning_keywords colored_console_log colored_formatter_class "
     "colored_log_format",
     "it only colours lines"},
    {"logging",
     "dag_processor_child_process_log_directory dag_processor_log_format dag_processor_log_target "
     "dag_processor_manager_log_location dag_processor_manager_log_stdout log_processor_filename_template",
     loads_are_logged},
    {"logging",
     "delete_local_logs encrypt_s3_logs google_key_path remote_base_log_folder remote_log_conn_id "
     "remote_task_handler_kwargs",
     "it needs remote_logging, which is refused"},
    {"logging", "enable_task_context_logger", "why the scheduler ended a try is always in the try's log"},
    {"logging", "extra_logger_names", "every logger of a task already writes to its log"},
    {"logging", "interleave_timestamp_parser", "a trigger writes to its task's log, so there is nothing to merge"},
    {"logging", "trigger_log_server_port worker_log_server_port", "workers send their logs, so none is fetched"},
    {"logging", "use_historical_filename_templates", "it is for finding the logs that Airflow wrote"},
    {"metrics",
     "legacy_names_on metrics_allow_list metrics_block_list metrics_use_pattern_match otel_debugging_on otel_host "
     "otel_interval_milliseconds otel_port otel_prefix otel_service otel_ssl_active stat_name_handler "
     "statsd_custom_client_path statsd_datadog_metrics_tags statsd_datadog_tags statsd_disabled_tags statsd_host "
     "statsd_influxdb_enabled statsd_ipv6 statsd_port statsd_prefix timer_unit_consistency",
     "it needs statsd_on, statsd_datadog_enabled or otel_on, which are refused"},
    {"operators", "default_cpus default_disk default_gpus default_ram",
     "only CgroupTaskRunner reads a task's resources, and it is refused"},
    {"profiling", "memray_detailed_tracing memray_trace_components", "it profiles Airflow's own Python processes"},
    {"scheduler", "enable_tracemalloc", "it profiles Airflow's own Python processes"},
    {"scheduler", "child_process_log_directory print_stats_interval", loads_are_logged},
    {"scheduler", "dag_stale_not_seen_duration parsing_cleanup_interval stale_dag_threshold", watched_folder},
    {"scheduler", "dagrun_metrics_interval pool_metrics_interval ti_metrics_interval",
     "it needs a sender of [metrics], which is refused"},
    {"scheduler", "file_parsing_sort_mode", "it changes only how soon a file loads"},
    {"scheduler",
     "job_heartbeat_sec local_task_job_heartbeat_sec orphaned_tasks_check_interval scheduler_zombie_task_threshold "
     "task_instance_heartbeat_sec task_instance_heartbeat_timeout task_instance_heartbeat_timeout_detection_interval "
     "zombie_detection_interval",
     no_heartbeats},
    {"scheduler",
     "max_callbacks_per_loop max_dagruns_per_loop_to_schedule max_dagruns_to_create_per_loop max_tis_per_query "
     "schedule_after_task_execution scheduler_heartbeat_sec scheduler_idle_sleep_time trigger_timeout_check_interval",
     no_polling},
    {"scheduler", "only_idle", "it needs num_runs, which is refused"},
    {"scheduler", "scheduler_health_check_server_host scheduler_health_check_server_port",
     "it needs enable_health_check, which is refused"},
    {"scheduler", "standalone_dag_processor", "DAG files are always imported in processes of their own"},
    {"scheduler", "task_queued_timeout task_queued_timeout_check_interval",
     "it frees a task whose message was lost; here the message is sent again, and `why` shows the wait"},
    {"scheduler", "use_row_level_locking", "one scheduler writes at a time, so no row is locked"},
    {"secrets", "cache_ttl_seconds use_cache", "it only saves lookups, at the price of older values"},
    {"sentry", "before_send sentry_dsn", "it needs sentry_on, which is refused"},
    {"traces",
     "otel_debug_traces_on otel_debugging_on otel_host otel_port otel_service otel_ssl_active otel_task_log_event "
     "task_runner_flush_timeout_milliseconds",
     "it needs otel_on, which is refused"},
    {"triggerer", "blocked_main_thread_warning_threshold runner_health_check_threshold",
     "a trigger that blocks is logged and moved, after [etesian] trigger_block_timeout"},
    {"triggerer", "capacity max_trigger_to_select_per_loop",
     "it shares triggers among several triggerers; here one starts each at once"},
    {"triggerer", "job_heartbeat_sec triggerer_health_check_threshold",
     "the scheduler starts the triggerer, so its health stands for both"},
    {"webserver", "access_logformat", "it needs a file for requests, which is refused"},
    {"webserver", "allow_raw_html_descriptions instance_name_has_markup", "users' HTML is always shown as text"},
    {"webserver", "allowed_payload_size max_form_memory_size max_form_parts",
     "it guards Flask's uploads; here every request has a fixed limit"},
    {"webserver", "analytics_id analytics_url", "it needs analytics_tool, which is refused"},
    {"webserver",
     "audit_view_excluded_events audit_view_included_events dag_default_view dag_orientation "
     "default_dag_run_display_number default_ui_timezone log_animation_speed log_auto_tailing_offset "
     "log_fetch_delay_sec navbar_logo_text_color num_recent_configurations_for_trigger "
     "show_recent_stats_for_completed_runs show_trigger_form_if_no_params warn_deployment_exposure",
     appearance},
    {"webserver",
     "caching_hash_method reload_on_plugin_change web_server_master_timeout worker_class worker_refresh_batch_size "
     "worker_refresh_interval",
     one_server},
    {"webserver", "expose_stacktrace", "a fault's details go to the service's log, and never into a reply"},
    {"webserver", "run_internal_api", "it needs [core] database_access_isolation, which is refused"},
    {"webserver", "x_frame_enabled", "no other page may ever frame the UI"},
    {"workers",
     "execution_api_retries execution_api_retry_wait_max execution_api_retry_wait_min execution_api_timeout "
     "max_failed_heartbeats min_heartbeat_interval",
     "a worker keeps trying the API server for as long as [etesian] worker_lease allows"},
    {"workers", "missing_dag_retries missing_dag_retry_delay", "a worker waits for a DAG file that it lacks"},
    {"workers", "socket_cleanup_timeout", "a try ends with its process, whoever still holds its output"},
};

constexpr Renaming moved(std::string_view section, std::string_view key, std::string_view earlier_section) {
  return {{section, key}, {earlier_section, key}};
}

constexpr Renaming renaming_table[] = {
    {{"core", "max_active_tasks_per_dag"}, {"core", "dag_concurrency"}},
    {{"core", "default_pool_task_slot_count"}, {"core", "non_pooled_task_slot_count"}},
    {{"core", "hide_sensitive_var_conn_fields"}, {"admin", "hide_sensitive_variable_fields"}},
    {{"core", "sensitive_var_conn_names"}, {"admin", "sensitive_variable_fields"}},
    {{"core", "num_dag_runs_to_retain_rendered_fields"}, {"core", "max_num_rendered_ti_fields_per_task"}},
    moved("core", "execution_api_server_url", "workers"),
    moved("database", "sql_alchemy_conn", "core"),
    moved("database", "load_default_connections", "core"),
    moved("database", "max_db_retries", "core"),
    moved("database", "sql_alchemy_connect_args", "core"),
    moved("database", "sql_alchemy_max_overflow", "core"),
    moved("database", "sql_alchemy_pool_enabled", "core"),
    moved("database", "sql_alchemy_pool_pre_ping", "core"),
    moved("database", "sql_alchemy_pool_recycle", "core"),
    moved("database", "sql_alchemy_pool_size", "core"),
    moved("database", "sql_alchemy_schema", "core"),
    moved("database", "sql_engine_collation_for_ids", "core"),
    moved("database", "sql_engine_encoding", "core"),
    moved("logging", "base_log_folder", "core"),
    moved("logging", "colored_console_log", "core"),
    moved("logging", "colored_formatter_class", "core"),
    moved("logging", "colored_log_format", "core"),
    moved("logging", "dag_processor_manager_log_location", "core"),
    moved("logging", "encrypt_s3_logs", "core"),
    moved("logging", "fab_logging_level", "core"),
    moved("logging", "interleave_timestamp_parser", "core"),
    moved("logging", "log_filename_template", "core"),
    moved("logging", "log_format", "core"),
    moved("logging", "log_processor_filename_template", "core"),
    moved("logging", "logging_config_class", "core"),
    moved("logging", "logging_level", "core"),
    moved("logging", "remote_base_log_folder", "core"),
    moved("logging", "remote_log_conn_id", "core"),
    moved("logging", "remote_logging", "core"),
    moved("logging", "simple_log_format", "core"),
    moved("logging", "task_log_prefix_template", "core"),
    moved("logging", "task_log_reader", "core"),
    moved("logging", "use_historical_filename_templates", "core"),
    moved("logging", "worker_log_server_port", "celery"),
    {{"metrics", "metrics_allow_list"}, {"metrics", "statsd_allow_list"}},
    {{"metrics", "metrics_block_list"}, {"metrics", "statsd_block_list"}},
    moved("metrics", "stat_name_handler", "scheduler"),
    moved("metrics", "statsd_allow_list", "scheduler"),
    moved("metrics", "statsd_custom_client_path", "scheduler"),
    moved("metrics", "statsd_datadog_enabled", "scheduler"),
    moved("metrics", "statsd_datadog_metrics_tags", "scheduler"),
    moved("metrics", "statsd_datadog_tags", "scheduler"),
    moved("metrics", "statsd_host", "scheduler"),
    moved("metrics", "statsd_on", "scheduler"),
    moved("metrics", "statsd_port", "scheduler"),
    moved("metrics", "statsd_prefix", "scheduler"),
    moved("operators", "default_queue", "celery"),
    moved("celery", "worker_precheck", "core"),
    moved("dag_processor", "dag_file_processor_timeout", "core"),
    moved("dag_processor", "min_file_process_interval", "scheduler"),
    moved("dag_processor", "parsing_pre_import_modules", "scheduler"),
    moved("dag_processor", "parsing_processes", "scheduler"),
    {{"dag_processor", "refresh_interval"}, {"scheduler", "dag_dir_list_interval"}},
    {{"scheduler", "parsing_processes"}, {"scheduler", "max_threads"}},
    {{"scheduler", "parsing_cleanup_interval"}, {"scheduler", "deactivate_stale_dags_interval"}},
    {{"scheduler", "scheduler_idle_sleep_time"}, {"scheduler", "processor_poll_interval"}},
    {{"scheduler", "task_queued_timeout_check_interval"},
     {"kubernetes_executor", "worker_pods_pending_timeout_check_interval"}},
    {{"scheduler", "ti_metrics_interval"}, {"scheduler", "running_metrics_interval"}},
    {{"triggerer", "capacity"}, {"triggerer", "default_capacity"}},
    {{"workers", "missing_dag_retries"}, {"workers", "missing_dag_retires"}},
    {{"api", "host"}, {"webserver", "web_server_host"}},
    {{"api", "port"}, {"webserver", "web_server_port"}},
    {{"api", "ssl_cert"}, {"webserver", "web_server_ssl_cert"}},
    {{"api", "ssl_key"}, {"webserver", "web_server_ssl_key"}},
    {{"api", "worker_timeout"}, {"webserver", "web_server_worker_timeout"}},
    {{"api", "page_size"}, {"api", "fallback_page_limit"}},
    {{"api", "fallback_page_limit"}, {"webserver", "page_size"}},
    {{"api", "access_control_allow_origins"}, {"api", "access_control_allow_origin"}},
    {{"api", "auth_backends"}, {"api", "auth_backend"}},
    {{"api", "log_config"}, {"api", "access_logfile"}},
    moved("api", "access_logfile", "webserver"),
    moved("api", "auto_refresh_interval", "webserver"),
    moved("api", "base_url", "webserver"),
    moved("api", "default_wrap", "webserver"),
    moved("api", "enable_swagger_ui", "webserver"),
    moved("api", "expose_config", "webserver"),
    moved("api", "grid_view_sorting_order", "webserver"),
    moved("api", "hide_paused_dags_by_default", "webserver"),
    moved("api", "instance_name", "webserver"),
    moved("api", "log_fetch_timeout_sec", "webserver"),
    moved("api", "require_confirmation_dag_change", "webserver"),
    moved("api", "secret_key", "webserver"),
    moved("api", "workers", "webserver"),
    moved("fab", "access_denied_message", "webserver"),
    moved("fab", "auth_rate_limit", "webserver"),
    moved("fab", "auth_rate_limited", "webserver"),
    moved("fab", "config_file", "webserver"),
    moved("fab", "cookie_samesite", "webserver"),
    moved("fab", "cookie_secure", "webserver"),
    moved("fab", "enable_proxy_fix", "webserver"),
    moved("fab", "expose_hostname", "webserver"),
    moved("fab", "navbar_color", "webserver"),
    moved("fab", "navbar_hover_color", "webserver"),
    moved("fab", "navbar_text_color", "webserver"),
    moved("fab", "navbar_text_hover_color", "webserver"),
    moved("fab", "proxy_fix_x_for", "webserver"),
    moved("fab", "proxy_fix_x_host", "webserver"),
    moved("fab", "proxy_fix_x_port", "webserver"),
    moved("fab", "proxy_fix_x_prefix", "webserver"),
    moved("fab", "proxy_fix_x_proto", "webserver"),
    moved("fab", "session_backend", "webserver"),
    moved("fab", "session_lifetime_minutes", "webserver"),
    moved("fab", "update_fab_perms", "webserver"),
};

constexpr SettingName sensitive_settings[] = {
    {"api", "secret_key"},
    {"api_auth", "jwt_secret"},
    {"celery", "broker_url"},
    {"celery", "flower_basic_auth"},
    {"celery", "result_backend"},
    {"celery_broker_transport_options", "sentinel_kwargs"},
    {"celery_result_backend_transport_options", "sentinel_kwargs"},
    {"core", "asset_manager_kwargs"},
    {"core", "dataset_manager_kwargs"},
    {"core", "fernet_key"},
    {"core", "internal_api_secret_key"},
    {"core", "sql_alchemy_conn"},
    {"database", "sql_alchemy_conn"},
    {"database", "sql_alchemy_conn_async"},
    {"database", "sql_alchemy_engine_args"},
    {"logging", "remote_task_handler_kwargs"},
    {"openlineage", "transport"},
    {"secrets", "backend_kwargs"},
    {"sentry", "sentry_dsn"},
    {"smtp", "smtp_password"},
    {"webserver", "secret_key"},
    {"workers", "secrets_backend_kwargs"},
};

}  // namespace

std::span<const KnownSetting> known_settings() { return setting_table; }

std::span<const InertSettings> inert_settings() { return inert_table; }

std::span<const Renaming> renamed_settings() { return renaming_table; }

bool is_sensitive_setting(SettingName name) { return std::ranges::count(sensitive_settings, name) > 0; }

}  // namespace etesian
