#include "scheduler/opening.hpp"

#include "config/database_url.hpp"
#include "scheduler/leadership.hpp"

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

}  // namespace

Store open_store(const Settings& settings, Sees sees) {
  create_directories(settings.database_file().parent_path());
  std::optional<ServerAddress> server;
  if (const auto url = postgres_url(settings)) server = {*url, settings.text("etesian", "database_schema")};
  if (!server) refuse_emptied_file(settings);
  return {settings.database_file(), sees, static_cast<int>(settings.integer("core", "default_pool_task_slot_count")),
          [&settings] { return settings.find("core", "fernet_key").value_or(""); }, std::move(server)};
}

}  // namespace etesian
