#include "base/text.hpp"
#include "cli/common.hpp"
#include "cli/output.hpp"
#include "runner/job.hpp"
#include "store/upkeep.hpp"

namespace etesian::cli {
namespace {

int migrate_database(const Invocation& in) {
  // This is how a task asks for a database of its own.
  Environment environment = in.settings().environment();
  environment.erase(runner_mark);
  Workspace workspace{Settings(std::move(environment))};
  const bool is_server = workspace.store().server().has_value();
  fmt::print("The database {} is up to date\n", is_server ? "on the server" : in.settings().database_file().string());
  return 0;
}

int check_database(const Invocation& in) {
  Workspace workspace(in.settings());
  check_for_damage(workspace.store());
  fmt::print("The database is sound and up to date\n");
  return 0;
}

struct Cleaning {
  bool runs = true, asset_events = true, task_state = true, asset_state = true;
};

Cleaning read_tables(Names tables) {
  if (tables.empty()) return {};
  const std::string given = fmt::format("{}", fmt::join(tables, ","));
  const Cleaning wanted{std::erase(tables, "dag_run") > 0,
                        std::erase(tables, "asset_event") + std::erase(tables, "dataset_event") > 0,
                        std::erase(tables, "task_state_store") > 0, std::erase(tables, "asset_state_store") > 0};
  const Names of_a_run{"task_instance", "task_instance_history", "task_reschedule", "xcom",
                       "rendered_task_instance_fields"};
  const auto goes_with_runs = [&](const std::string& table) {
    return wanted.runs && std::ranges::count(of_a_run, table) > 0;
  };
  if (std::ranges::all_of(tables, goes_with_runs)) return wanted;
  throw UsageError(
      fmt::format("etesian does not support --tables {}: it cleans whole runs, asset events and state", given),
      "pass --tables dag_run, asset_event, task_state_store or asset_state_store, or leave it out");
}

int clean_database(const Invocation& in) {
  const Cleaning wanted = read_tables(in.list("--tables"));
  const Instant before = in.instant("--clean-before-timestamp").value_or(Instant());
  const auto batch_size = static_cast<size_t>(in.integer("--batch-size", 1).value_or(1));
  Workspace workspace(in.settings());
  Store& store = workspace.store();
  const auto runs = wanted.runs ? cleanable_runs(store, before) : std::vector<RunKey>{};
  const auto events = wanted.asset_events ? cleanable_asset_events(store, before, runs) : std::vector<long long>{};
  const long long keys = (wanted.task_state ? std::ssize(expired_task_state(store, before)) : 0) +
                         (wanted.asset_state ? count_orphaned_asset_state(store, before) : 0);
  const auto in_words = [](long long run_count, long long event_count, long long key_count) {
    return counted(run_count, "run") + (event_count > 0 ? " and " + counted(event_count, "asset event") : "") +
           (key_count > 0 ? " and " + counted(key_count, "state key") : "");
  };

  std::map<std::string, long long> by_dag;
  for (const RunKey& run : runs) ++by_dag[run.dag_id];
  for (const auto& [dag_id, count] : by_dag) fmt::print("{}: {}\n", dag_id, counted(count, "run"));
  const std::string total = in_words(std::ssize(runs), std::ssize(events), keys);
  if ((runs.empty() && events.empty() && keys == 0) || in.has("--dry-run")) {
    fmt::print("{} to delete; nothing was changed\n", total);
    return 0;
  }
  if (!confirm(in, fmt::format("Delete {} from before {}?", total, to_iso(before)))) return 0;

  const bool is_server = store.server().has_value();
  std::optional<std::string> archive;
  if (!in.has("--skip-archive")) {
    const auto stamped = [](const char* form) {
      return cctz::format(form, std::chrono::system_clock::now(), cctz::utc_time_zone());
    };
    archive = is_server
                  ? stamped("archive_%Y%m%d_%H%M%S_%E3f_")
                  : in.settings().database_file().replace_extension(stamped("archive-%Y%m%dT%H%M%E3S.db")).string();
  }
  const long long deleted_keys = (wanted.task_state ? clean_task_state(store, before, archive, batch_size) : 0) +
                                 (wanted.asset_state ? clean_asset_state(store, before, archive) : 0);
  const long long deleted = clean_runs(store, runs, archive, batch_size);
  // Asked again, since a run may have been cleared, or made, while the question waited.
  const auto unneeded = events.empty() ? events : cleanable_asset_events(store, before, {});
  fmt::print("Deleted {}\n", in_words(deleted, clean_asset_events(store, unneeded, archive, batch_size), deleted_keys));
  if (archive) fmt::print("Their rows are kept in {}\n", is_server ? "the tables " + *archive + "*" : *archive);
  return 0;
}

int clean_state_store(const Invocation& in) {
  const std::string backend = in.settings().text("state_store", "backend");
  if (!backend.empty() && backend != "airflow.state.metastore.MetastoreBackend") {
    fmt::print("The state is kept by {}, which this command does not clean\n", backend);
    return 0;
  }
  Workspace workspace(in.settings());
  if (!in.has("--dry-run")) {
    const auto batch_size = static_cast<size_t>(in.settings().integer("state_store", "state_cleanup_batch_size"));
    const long long deleted = clean_task_state(workspace.store(), clock_now(), {}, batch_size > 0 ? batch_size : 1000);
    fmt::print("Deleted {}\n", counted(deleted, "expired key"));
    return 0;
  }
  const std::vector<TaskStateEntry> expired = expired_task_state(workspace.store(), clock_now());
  for (const TaskStateEntry& entry : expired) {
    const std::string index = entry.map_index < 0 ? "" : fmt::format("[{}]", entry.map_index);
    fmt::print("{} {} {}{}: {}\n", entry.dag_id, entry.run_id, entry.task_id, index, entry.key);
  }
  fmt::print("{} to delete; nothing was changed\n", counted(std::ssize(expired), "expired key"));
  return 0;
}

int back_up_database(const Invocation& in) {
  const Path target = in.text("file");
  Workspace workspace(in.settings());
  if (workspace.store().server()) {
    throw Failure("db backup copies a SQLite file, and this database is on a server",
                  "use pg_dump --schema with etesian's schema");
  }
  const std::string live = std::filesystem::weakly_canonical(in.settings().database_file());
  const std::string resolved = std::filesystem::weakly_canonical(std::filesystem::absolute(target));
  if (resolved == live || resolved == live + "-wal" || resolved == live + "-shm") {
    throw Failure(fmt::format("{} is the database itself", target.string()), "give another name for the copy");
  }
  if (std::filesystem::exists(target) && !(in.has("--overwrite") && std::filesystem::is_regular_file(target))) {
    throw Failure(fmt::format("{} exists already", target.string()),
                  "give the name of a new file, or pass --overwrite to replace an earlier backup");
  }
  if (const Path folder = Path(resolved).parent_path(); !std::filesystem::is_directory(folder)) {
    throw Failure(fmt::format("there is no folder {}", folder.string()), "create it first");
  }
  back_up(workspace.store(), target);
  fmt::print("Backed up to {}\n", target.string());
  tell("note: its Variables and Connections can be read only with etesian.key, or [core] fernet_key; keep that too");
  return 0;
}

}  // namespace

void add_db_commands(Subcommands& commands) {
  constexpr const char* only_newest = "leave it out; the database goes to this release's format";
  const std::vector<Parameter> of_migrate{
      refused("-r,--to-revision", only_newest), refused("-n,--to-version", only_newest),
      refused("--from-revision", only_newest), refused("--from-version", only_newest),
      refused("-s,--show-sql-only", only_newest)};
  commands.push_back(
      {"db migrate", "Create or upgrade the database; other commands do so too", of_migrate, migrate_database});
  // The names that start-up scripts written for Airflow use.
  for (const char* name : {"db init", "db upgrade"}) {
    commands.push_back({name, "The same as 'db migrate'", of_migrate, migrate_database, true});
  }
  commands.push_back({"db check", "Look for damage in the database", {}, check_database});
  commands.push_back(
      {"db clean",
       "Delete old finished runs, with their tasks, XComs and callbacks, and old asset events and state",
       {required_option("--clean-before-timestamp", "Runs that started before this time"),
        flag("--dry-run", "Only count them"), flag("--skip-archive", "Keep no copy of the deleted rows"),
        list_option("-t,--tables", "dag_run and the tables that go with it, asset_event, or either state store"),
        option("--batch-size", "Runs to delete in one commit", "100"), yes_flag()},
       clean_database});
  commands.push_back({"state-store clean",
                      "Delete the keys of tasks' state that have expired",
                      {flag("--dry-run", "Only list them")},
                      clean_state_store});
  commands.push_back(
      {"db backup",
       "Copy the database to a file; safe while the service runs",
       {argument("file", "Where to write the copy"), flag("--overwrite", "Replace the file if it exists")},
       back_up_database});
}

}  // namespace etesian::cli
