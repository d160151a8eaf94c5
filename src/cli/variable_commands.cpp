#include "base/text.hpp"
#include "cli/common.hpp"
#include "cli/exchange_file.hpp"
#include "cli/output.hpp"
#include "config/user_json.hpp"
#include "ops/backend_values.hpp"
#include "ops/definitions.hpp"
#include "runner/subprocess_link.hpp"
#include "store/kept_secrets.hpp"
#include "worker/worker_link.hpp"

namespace etesian::cli {
namespace {

std::string variable_override(const std::string& key) { return "AIRFLOW_VAR_" + upper(key); }

void warn_if_outranked(const Settings& settings, const std::string& key) {
  if (const std::string name = variable_override(key); settings.environment().contains(name))
    tell(fmt::format("warning: {} is set, and outranks the stored value", name));
}

int list_variables(const Invocation& in) {
  Workspace workspace(in.settings());
  std::vector<Json> rows;
  for (const std::string& key : variable_keys(workspace.store())) rows.push_back({{"key", key}});
  print_rows(in, rows);
  return 0;
}

Result<std::string> look_up_variable(const Invocation& in, const std::string& key) {
  const Descriptor waiting = tell_runner_of_wait(in.settings());
  const std::string absent = fmt::format("Variable {} does not exist", key);
  if (WorkerLink* worker = in.worker()) {
    const Json found = worker->ask(request::VariableGet{key});
    if (found.is_null()) return Diagnostic{.cause = absent};
    return found.get<std::string>();
  }
  Workspace workspace(in.settings());
  if (const Json found = look_in_backend(workspace, "variable", key); !found.is_null()) return found.get<std::string>();
  const Environment& environment = in.settings().environment();
  if (const auto given = environment.find(variable_override(key)); given != environment.end()) return given->second;
  if (const std::optional<Variable> stored = workspace.store().variable(key)) return stored->value;
  return Diagnostic{.cause = absent, .fix = suggest(key, variable_keys(workspace.store()))};
}

int get_variable(const Invocation& in) {
  const std::string key = in.text("key");
  const Result<std::string> found = look_up_variable(in, key);
  if (!found && in.has("--default")) {
    fmt::print("{}\n", in.text("--default"));
    return 0;
  }
  std::string value = found.value();
  tell_runner_of_secrets(in.settings(), SecretRules(in.settings()).in_variable(key, value));
  if (in.has("--json")) {
    const Result<Json> parsed = parse_user_json(value);
    if (!parsed) throw Failure(fmt::format("Variable {} is {}", key, parsed.error().cause), "leave out --json");
    value = python_str(*parsed);
  }
  fmt::print("{}\n", value);
  return 0;
}

int set_variable(const Invocation& in) {
  const std::string value = in.has("--json") ? to_python_text(in.text("value")) : in.text("value");
  const Variable variable{in.text("key"), value, in.find("--description")};
  warn_if_outranked(in.settings(), variable.key);
  if (WorkerLink* worker = in.worker()) {
    check_for_storing(variable);
    worker->ask(request::VariableSet{variable});
  } else {
    store_variables(Workspace(in.settings()).store(), {variable}, IfExists::Overwrite);
  }
  fmt::print("Variable {} created\n", in.text("key"));
  return 0;
}

int remove_variable(const Invocation& in) {
  const std::string key = in.text("key");
  if (WorkerLink* worker = in.worker()) {
    worker->ask(request::VariableDelete{key});
    fmt::print("Variable {} deleted\n", key);
    return 0;
  }
  Workspace workspace(in.settings());
  if (workspace.store().delete_variable(key)) {
    fmt::print("Variable {} deleted\n", key);
  } else {
    // Airflow succeeds here, and scripts that clean up rely on it.
    const Diagnostic absent{.cause = fmt::format("Variable {} does not exist", key),
                            .fix = suggest(key, variable_keys(workspace.store()))};
    tell(to_string(absent, "warning"));
  }
  return 0;
}

/// Whether an entry of a file is {"value": ..., "description": ...}, as against the value itself.
bool is_described_entry(const Json& entry) {
  return entry.is_object() && entry.contains("value") && entry.size() == 1 + entry.count("description");
}

/// Airflow 2's files have no descriptions, so there such an entry is a value.
bool files_have_descriptions(const Settings& settings) { return settings.text("etesian", "dialect") != "2"; }

std::string stored_form(const Json& value) {
  return value.is_string() ? value.get<std::string>() : to_python_text(value, 2);
}

int import_variables(const Invocation& in) {
  const Json entries = read_exchange_file(in.text("file"));
  std::vector<Variable> variables;
  for (const auto& [key, entry] : entries.items()) {
    const bool is_described = files_have_descriptions(in.settings()) && is_described_entry(entry);
    variables.push_back({key, stored_form(is_described ? entry["value"] : entry)});
    if (is_described && !entry.value("description", Json()).is_null())
      variables.back().description = stored_form(entry["description"]);
  }
  const IfExists if_exists = parse_name<IfExists>(in.text("--action-on-existing-key")).value();
  const Names existing = store_variables(Workspace(in.settings()).store(), variables, if_exists);
  for (const Variable& variable : variables) {
    if (std::ranges::count(existing, variable.key) == 0) warn_if_outranked(in.settings(), variable.key);
  }
  if (if_exists == IfExists::Fail && !existing.empty()) {
    throw Failure(fmt::format("nothing was imported, because these exist already: {}", fmt::join(existing, ", ")),
                  "pass --action-on-existing-key overwrite or skip");
  }
  fmt::print("{} of {} variables successfully updated.\n", entries.size() - existing.size(), entries.size());
  if (!existing.empty()) fmt::print("Skipped, because they exist already: {}\n", fmt::join(existing, ", "));
  return 0;
}

/// As in Airflow a JSON value is written as JSON, but not where importing it would then give another value.
Json exported_entry(const Variable& variable, const Settings& settings) {
  const Result<Json> parsed = parse_user_json(variable.value);
  const bool as_json = parsed && (parsed->is_structured() || stored_form(*parsed) == variable.value);
  Json value = as_json ? *parsed : Json(variable.value);
  if (!files_have_descriptions(settings)) return value;
  if (variable.description.value_or("").empty() && !(value.is_object() && value.contains("value"))) return value;
  return {{"description", variable.description}, {"value", std::move(value)}};
}

int export_variables(const Invocation& in) {
  Workspace workspace(in.settings());
  const std::string file = in.text("file");
  Json entries = Json::object();
  for (const Variable& variable : all_variables(workspace.store()))
    entries[variable.key] = exported_entry(variable, in.settings());
  write_exchange_file(file, to_python_text(entries, 4) + "\n");
  report_export(file, fmt::format("{} variables successfully exported to {}", entries.size(), file));
  return 0;
}

int rotate_fernet_key(const Invocation& in) {
  const Reencrypted done = rotate_key(Workspace(in.settings()).store(), in.settings());
  fmt::print("Encrypted {}, {} and {} again\n", counted(done.variables, "Variable"),
             counted(done.connections, "Connection"), counted(done.waiting_triggers, "waiting trigger"));
  return 0;
}

int forget_secrets(const Invocation& in) {
  Workspace workspace(in.settings());
  Transaction transaction(workspace.store());
  forget_kept_secrets(workspace.store());
  transaction.commit();
  fmt::print("Only the secrets that exist now are masked in replies\n");
  return 0;
}

}  // namespace

void add_variable_commands(Subcommands& commands) {
  const Parameter key = argument("key", "The Variable's key");
  commands.push_back({"variables list", "List the stored Variables' keys", {output_option()}, list_variables});
  commands.push_back({"variables get",
                      "Print a Variable",
                      {key, flag("-j,--json", "Parse it as JSON, and print it as Python would"),
                       option("-d,--default", "What to print if there is no such Variable")},
                      get_variable});
  commands.push_back({"variables set",
                      "Store a Variable",
                      {key, argument("value", "Stored as it is typed"), option("--description", "A note for people"),
                       flag("-j,--json", "Store the text as a JSON string, in quotes")},
                      set_variable});
  commands.push_back({"variables delete", "Delete a Variable", {key}, remove_variable});
  commands.push_back(
      {"variables import",
       "Store the Variables in a file, all or none",
       {argument("file", "A .json, .yaml or .env file, or - for standard input"),
        choice("-a,--action-on-existing-key", "For a key that exists", {"overwrite", "fail", "skip"}, "overwrite")},
       import_variables});
  commands.push_back({"variables export",
                      "Write every stored Variable as JSON",
                      {argument("file", "A path, or - for standard output")},
                      export_variables});
  commands.push_back({"rotate-fernet-key",
                      "Encrypt stored secrets again, with the first key of [core] fernet_key",
                      {},
                      rotate_fernet_key});
  commands.push_back({"forget-secrets",
                      "Erase the old secrets that are kept for masking, and so stop masking them",
                      {},
                      forget_secrets});
}

}  // namespace etesian::cli
