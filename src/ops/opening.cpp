#include "ops/opening.hpp"

#include <fmt/format.h>

#include "config/database_url.hpp"
#include "ops/service_location.hpp"
#include "runner/task_settings.hpp"
#include "store/remote_attempts.hpp"

namespace etesian {
namespace {

/// SQLite would take an empty file for a new database, and every run of the past would be made again.
void refuse_emptied_file(const Settings& settings) {
  std::error_code absent;
  const Path file = settings.database_file();
  if (file_size(file, absent) != 0 || !exists(service_folder(settings) / "lock", absent)) return;
  throw Failure(Diagnostic{{file},
                           "the database file is empty, although a scheduler has used this home",
                           "restore a backup, or remove the file to start afresh"});
}

/// A worker needs no database, so what its settings name may be nothing, or one that no scheduler reads.
void require_database_of_service(const Settings& settings, const std::optional<ServerAddress>& server) {
  const Path file = settings.database_file();
  try {
    if (!server && !exists(file)) throw Failure(fmt::format("there is no {}", file.string()));
    const std::optional<std::string> assignment = any_claimed_assignment(file, server);
    if (!assignment) throw Failure("the one that its settings name has given no task to a worker");
    std::ignore = vault_of_home(settings).open(*assignment, "it");
  } catch (const Failure& failure) {
    throw Failure(
        "this command needs the service's database, which this Celery worker lacks: " + failure.diagnostic().cause,
        "use the REST API, or give the worker [database] sql_alchemy_conn and the key; 'variables get', 'set' and "
        "'delete', 'connections get', 'dags trigger' and 'dags state' need neither");
  }
}

/// Whatever a task did in a new database would seem to work, and be lost.
void refuse_new_database_for_task(const Settings& settings) {
  if (exists(settings.database_file())) return;
  throw Failure(fmt::format("a task's command would make a new, empty database, {}", settings.database_file().string()),
                "leave AIRFLOW_HOME and the database's settings as the service has them; for a home of its own, run "
                "'etesian db migrate' there first");
}

}  // namespace

Store open_store(const Settings& settings, Sees sees) {
  std::optional<ServerAddress> server;
  if (const auto url = postgres_url(settings)) server = {*url, settings.text("etesian", "database_schema")};
  if (is_on_worker(settings)) require_database_of_service(settings, server);
  if (is_in_task(settings) && !server) refuse_new_database_for_task(settings);
  create_directories(settings.database_file().parent_path());
  if (!server) refuse_emptied_file(settings);
  Store store(
      settings.database_file(), sees, static_cast<int>(settings.integer("core", "default_pool_task_slot_count")),
      [&settings] { return settings.find("core", "fernet_key").value_or(""); }, std::move(server));
  store.set_secret_rules(SecretRules(settings));
  store.clear_state_on_success(settings.flag("state_store", "clear_on_success"));
  return store;
}

}  // namespace etesian
