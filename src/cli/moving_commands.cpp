// Moving a home to PostgreSQL, and moving in from Airflow.
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.hpp"
#include "cli/common.hpp"
#include "cli/output.hpp"
#include "config/database_url.hpp"
#include "config/shared_home.hpp"
#include "ops/airflow_import.hpp"
#include "ops/opening.hpp"
#include "ops/service_location.hpp"
#include "ops/wiring.hpp"
#include "process/channel.hpp"
#include "process/python.hpp"
#include "process/spawn.hpp"
#include "store/airflow_runs.hpp"
#include "store/copying.hpp"

namespace etesian::cli {
namespace {

Settings with_database(const Settings& settings, const std::string& url) {
  Environment environment = settings.environment();
  environment["AIRFLOW__DATABASE__SQL_ALCHEMY_CONN"] = url;
  return Settings(std::move(environment));
}

void require_no_service(Store& store, const Settings& settings) {
  if (service_holds_lock(store, settings))
    throw Failure("a scheduler is running, and would miss the change", "stop it first");
}

int copy_database(const Invocation& in) {
  const std::optional<std::string> url = in.has("url") ? postgres_url(in.text("url")) : postgres_url(in.settings());
  if (!url)
    throw UsageError("there is no PostgreSQL database to copy to", "give its URL, as in postgresql://user@host/name");
  const Settings old_settings = postgres_url(in.settings()) ? with_database(in.settings(), "") : in.settings();
  const Settings new_settings = with_database(in.settings(), *url);
  if (!exists(old_settings.database_file()))
    throw Failure(fmt::format("there is no {} to copy", old_settings.database_file().string()));

  Store from = open_store(old_settings, Sees::AllRuns);
  Store to = open_store(new_settings, Sees::AllRuns);
  require_no_service(from, old_settings);
  require_no_service(to, new_settings);
  const Path old_key = old_settings.database_file().replace_filename("etesian.key");
  const Path new_key = new_settings.database_file().replace_filename("etesian.key");
  if (exists(old_key)) create_secret_file(new_key, read_file(old_key).value());
  for (const auto& [table, rows] : copy_store(from, to)) {
    if (rows > 0) fmt::print("{}: {}\n", table, counted(rows, "row"));
  }
  fmt::print(
      "Copied {}, which is unchanged. Set [database] sql_alchemy_conn to use the copy, and give every scheduler and "
      "API server {}\n",
      old_settings.database_file().string(), new_key.string());
  return 0;
}

/// As the reader takes it. Without a URL it is the database beside ours.
Json airflow_database_for(const Invocation& in) {
  const std::optional<std::string> url = in.has("url") ? in.find("url") : postgres_url(in.settings());
  const std::optional<Path> file = url ? sqlite_file(*url) : airflow_database_file(in.settings());
  if (!file) {
    return {{"url", url}, {"schema", in.has("url") ? "" : in.settings().text("database", "sql_alchemy_schema")}};
  }
  if (!is_regular_file(*file)) {
    throw Failure(fmt::format("there is no file {}", file->string()),
                  "give Airflow's sql_alchemy_conn; an absolute path follows four slashes: sqlite:////");
  }
  return {{"sqlite_uri", read_only_uri(absolute(*file))}};
}

/// Stores what the reader gives for this request, in one transaction.
void read_airflow(const Invocation& in, Workspace& workspace, const Json& request, AirflowImport& records) {
  auto [ours, theirs] = socket_pair();
  const pid_t reader = spawn({{python_program(in.settings()), "-m", "etesian.airflow_database"},
                              python_environment(in.settings()),
                              std::nullopt,
                              {-1, STDERR_FILENO, STDERR_FILENO, theirs.get()}});
  theirs.close();
  workspace.store().vault().require_key();
  Transaction transaction(workspace.store());
  require_no_service(workspace.store(), in.settings());

  EventLoop loop;
  Channel channel(loop, std::move(ours));
  bool is_complete = false;
  channel.on_message = [&](Json& message) {
    if (message.contains("cause")) throw Failure(message.get<Diagnostic>());
    is_complete = message.contains("end");
    if (!is_complete) records.take(message);
  };
  channel.send(request);
  loop.run_until([&] { return !channel.is_open(); });
  int status = 0;
  waitpid(reader, &status, 0);
  if (!is_complete)
    throw Failure(fmt::format("the reader of Airflow's database {}; nothing was imported", describe_exit(status)));
  records.pin_dialects();
  transaction.commit();
  records.compare_dialects(in.settings());
  workspace.wiring().airflow_history.refresh();
}

int import_from_airflow(const Invocation& in) {
  Json request = {
      {"database", airflow_database_for(in)},
      {"fernet_key", in.has("--fernet-key") ? in.find("--fernet-key") : in.settings().find("core", "fernet_key")},
      {"keeps_pickles", in.settings().flag("core", "enable_xcom_pickling")},
      {"chosen", in.list("--dag-id")},
      {"only_dags", false}};
  Workspace workspace(in.settings());
  request["dag_ids"] = active_dag_ids(workspace);
  AirflowImport records(workspace.store());
  read_airflow(in, workspace, request, records);

  // A file that reads a Variable or a Connection may give its DAGs only now that those are here.
  Names late = active_dag_ids(workspace);
  std::erase_if(late, [&](const std::string& dag_id) { return !records.left_out().contains(dag_id); });
  if (!late.empty()) {
    request.update({{"dag_ids", late}, {"chosen", late}, {"only_dags", true}});
    read_airflow(in, workspace, request, records);
    workspace.load_dags();
  }
  records.pause_those_with_other_intervals();
  for (const std::string& line : records.summary()) fmt::print("{}\n", line);
  for (const std::string& dag_id : in.list("--dag-id")) workspace.require_dag(dag_id);
  return 0;
}

}  // namespace

void add_moving_commands(Subcommands& commands) {
  commands.push_back({"db copy",
                      "Copy this home's SQLite database into PostgreSQL",
                      {optional_argument("url", "The PostgreSQL database; [database] sql_alchemy_conn if left out")},
                      copy_database});
  commands.push_back(
      {"db import-airflow",
       "Take over runs, XComs, pools, Variables and Connections from Airflow 2.11 or 3",
       {optional_argument("url", "Airflow's sql_alchemy_conn, if it isn't ours; that database is only read"),
        option("--fernet-key", "Airflow's key; [core] fernet_key if left out"),
        list_option("--dag-id", "Take only these DAGs, with commas between them")},
       import_from_airflow});
}

}  // namespace etesian::cli
