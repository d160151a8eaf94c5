#include "base/text.hpp"
#include "cli/common.hpp"
#include "cli/exchange_file.hpp"
#include "cli/output.hpp"
#include "cli/yaml.hpp"
#include "config/user_json.hpp"
#include "ops/backend_values.hpp"
#include "ops/definitions.hpp"
#include "runner/subprocess_link.hpp"
#include "worker/worker_link.hpp"

namespace etesian::cli {
namespace {

[[noreturn]] void fail_no_connection(Store& store, const std::string& conn_id) {
  fail_unknown("Connection", conn_id, connection_ids(store), "see 'etesian connections list'");
}

Json connection_row(const Connection& connection) {
  const Result<Json> extra = parse_user_json(connection.extra.value_or(""));
  return {{"id", nullptr},
          {"conn_id", connection.conn_id},
          {"conn_type", connection.conn_type},
          {"description", connection.description},
          {"host", connection.host},
          {"schema", connection.schema},
          {"login", connection.login},
          {"password", connection.password},
          {"port", connection.port},
          {"is_encrypted", false},
          {"is_extra_encrypted", false},
          {"extra_dejson", extra ? *extra : Json::object()},
          {"get_uri", to_uri(connection)}};
}

int list_connections(const Invocation& in) {
  Workspace workspace(in.settings());
  std::vector<Json> rows;
  for (const Connection& connection : all_connections(workspace.store())) {
    if (!in.has("--conn-id") || in.text("--conn-id") == connection.conn_id) rows.push_back(connection_row(connection));
  }
  print_rows(in, rows);
  return 0;
}

Connection look_up_connection(const Invocation& in, const std::string& id) {
  const Descriptor waiting = tell_runner_of_wait(in.settings());
  if (WorkerLink* worker = in.worker()) {
    const Json found = worker->ask(request::ConnectionGet{id});
    if (found.is_null()) fail_unknown("Connection", id, {});
    return found.get<Connection>();
  }
  Workspace workspace(in.settings());
  if (const Json found = look_in_backend(workspace, "connection", id); !found.is_null())
    return connection_from_json(id, found).value();
  const Environment& environment = in.settings().environment();
  const auto given = environment.find("AIRFLOW_CONN_" + upper(id));
  const std::optional<Connection> connection = given != environment.end() && !given->second.empty()
                                                   ? parse_connection(id, given->second).value()
                                                   : workspace.store().connection(id);
  if (!connection) fail_no_connection(workspace.store(), id);
  return *connection;
}

int get_connection(const Invocation& in) {
  const Connection connection = look_up_connection(in, in.text("conn_id"));
  tell_runner_of_secrets(in.settings(), SecretRules(in.settings()).in_connection(connection));
  print_rows(in, {connection_row(connection)});
  return 0;
}

Connection typed_connection(const Invocation& in) {
  const std::string whole = in.has("--conn-json") ? "--conn-json" : "--conn-uri";
  Connection connection{.conn_id = in.text("conn_id"),
                        .conn_type = in.find("--conn-type"),
                        .host = in.find("--conn-host"),
                        .login = in.find("--conn-login"),
                        .password = in.find("--conn-password"),
                        .schema = in.find("--conn-schema"),
                        .port = in.integer("--conn-port", 0)};
  if (connection.port > 65535) throw UsageError("--conn-port must be from 0 to 65535");
  if (in.has(whole)) {
    for (const std::string part :
         {"--conn-type", "--conn-host", "--conn-login", "--conn-password", "--conn-schema", "--conn-port",
          whole == "--conn-json" ? "--conn-extra" : "--conn-json", "--conn-uri"}) {
      if (part != whole && in.has(part)) throw Failure(fmt::format("{} cannot be combined with {}", part, whole));
    }
    connection = parse_connection(connection.conn_id, in.text(whole)).value();
  }
  if (in.has("--conn-description")) connection.description = in.text("--conn-description");
  if (in.has("--conn-extra")) connection.extra = in.text("--conn-extra");
  return connection;
}

int add_connection(const Invocation& in) {
  const Connection connection = typed_connection(in);
  check_for_storing(connection);
  if (!store_connections(Workspace(in.settings()).store(), {connection}, IfExists::Fail).empty()) {
    throw Failure(fmt::format("A connection with `conn_id`={} already exists.", connection.conn_id),
                  fmt::format("run 'etesian connections delete {}' first", connection.conn_id));
  }
  Connection shown = connection;
  shown.password = shown.extra = std::nullopt;
  fmt::print("Successfully added `conn_id`={} : {}\n", connection.conn_id, to_uri(shown));
  return 0;
}

int remove_connection(const Invocation& in) {
  Workspace workspace(in.settings());
  const std::string id = in.text("conn_id");
  if (!workspace.store().delete_connection(id)) fail_no_connection(workspace.store(), id);
  fmt::print("Successfully deleted connection with `conn_id`={}\n", id);
  return 0;
}

std::vector<Connection> connections_in_file(const std::string& file) {
  const Json entries = read_exchange_file(file);
  std::vector<Connection> connections;
  try {
    for (const auto& [id, listed] : entries.items()) {
      const Json& entry = listed.is_array() && listed.size() == 1 ? listed[0] : listed;
      connections.push_back(entry.is_string() ? parse_connection(id, entry.get<std::string>()).value()
                                              : connection_from_json(id, entry).value());
      check_for_storing(connections.back());
    }
  } catch (const Failure& failure) {
    throw Failure(Diagnostic{{file}, failure.diagnostic().cause, failure.diagnostic().fix});
  }
  return connections;
}

int import_connections(const Invocation& in) {
  const std::vector<Connection> connections = connections_in_file(in.text("file"));
  const IfExists if_exists = in.has("--overwrite") ? IfExists::Overwrite : IfExists::Skip;
  const Names existing = store_connections(Workspace(in.settings()).store(), connections, if_exists);
  for (const Connection& connection : connections) {
    if (std::ranges::count(existing, connection.conn_id) > 0) {
      fmt::print("Could not import connection {}: connection already exists.\n", connection.conn_id);
    } else {
      fmt::print("Imported connection {}\n", connection.conn_id);
    }
  }
  return 0;
}

std::string export_format(const Invocation& in) {
  if (in.has("--file-format")) return in.text("--file-format");
  const std::string file = lower(in.text("file"));
  if (file == "-" || file == "/dev/stdout" || file.ends_with(".json")) return "json";
  if (file.ends_with(".yaml") || file.ends_with(".yml")) return "yaml";
  if (file.ends_with(".env")) return "env";
  throw Failure(fmt::format("the name {} doesn't say which format to write", in.text("file")),
                "end it in .json, .yaml or .env, or pass --file-format");
}

int export_connections(const Invocation& in) {
  const std::string format = export_format(in);
  if (in.has("--serialization-format") && format != "env")
    throw Failure("--serialization-format is only for env files");
  Workspace workspace(in.settings());
  Json entries = Json::object();
  std::string lines;
  for (const Connection& connection : all_connections(workspace.store())) {
    Json& entry = entries[connection.conn_id] = connection;
    entry.erase("conn_id");
    const bool as_json = in.find("--serialization-format") == "json";
    lines += fmt::format("{}={}\n", connection.conn_id, as_json ? to_python_text(entry) : to_uri(connection));
  }
  const std::string file = in.text("file");
  write_exchange_file(
      file, format == "env" ? lines : (format == "yaml" ? to_yaml(entries) : to_python_text(entries, 2)) + "\n");
  report_export(file, fmt::format("{} connections successfully exported to {}", entries.size(), file));
  return 0;
}

}  // namespace

void add_connection_commands(Subcommands& commands) {
  const Parameter id = argument("conn_id", "The Connection's id");
  const Parameter colour = choice("--color", "Accepted as in Airflow; there is no colour", {"auto", "on", "off"});
  commands.push_back({"connections list",
                      "List the stored Connections, with their passwords",
                      {option("--conn-id", "Only this one"), output_option()},
                      list_connections});
  commands.push_back(
      {"connections get", "Print a Connection, with its password", {id, colour, output_option()}, get_connection});
  commands.push_back({"connections add",
                      "Store a Connection, given as a URI, as JSON or field by field",
                      {id, option("--conn-uri", "type://login:password@host:port/schema?key=value"),
                       option("--conn-json", "An object with conn_type, host, login and so on"),
                       option("--conn-type", "Such as postgres"), option("--conn-host", "The host"),
                       option("--conn-port", "The port"), option("--conn-login", "The user's name"),
                       option("--conn-password", "The password"), option("--conn-schema", "The schema or database"),
                       option("--conn-extra", "A JSON object"), option("--conn-description", "A note for people")},
                      add_connection});
  commands.push_back({"connections delete", "Delete a Connection", {id, colour}, remove_connection});
  commands.push_back({"connections import",
                      "Store the Connections in a file; if one is faulty, none is stored",
                      {argument("file", "A .json, .yaml or .env file, or - for standard input"),
                       flag("--overwrite", "Replace those that exist")},
                      import_connections});
  commands.push_back({"connections export",
                      "Write every stored Connection, with its password",
                      {argument("file", "A .json, .yaml or .env file, or - for standard output"),
                       choice("--file-format,--format", "Whatever the file's name", {"json", "yaml", "env"}),
                       choice("--serialization-format", "Each line of an env file", {"uri", "json"})},
                      export_connections});
}

}  // namespace etesian::cli
