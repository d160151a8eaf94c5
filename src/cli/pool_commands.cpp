#include "base/text.hpp"
#include "cli/common.hpp"
#include "cli/exchange_file.hpp"
#include "cli/output.hpp"
#include "config/user_json.hpp"

namespace etesian::cli {
namespace {

Json pool_row(const Pool& pool) {
  return {{"pool", pool.name},
          {"slots", pool.slots},
          {"description", pool.description},
          {"include_deferred", pool.include_deferred}};
}

Pool require_pool(Store& store, const std::string& name) {
  Names known;
  for (const Pool& pool : store.pools()) {
    if (pool.name == name) return pool;
    known.push_back(pool.name);
  }
  fail_unknown("pool", name, known, "see 'etesian pools list'");
}

int list_pools(const Invocation& in) {
  Workspace workspace(in.settings());
  std::vector<Json> rows;
  for (const Pool& pool : workspace.store().pools()) rows.push_back(pool_row(pool));
  print_rows(in, rows);
  return 0;
}

int get_pool(const Invocation& in) {
  Workspace workspace(in.settings());
  print_rows(in, {pool_row(require_pool(workspace.store(), in.text("pool")))});
  return 0;
}

void report_pool(const Invocation& in, const Pool& pool, std::string_view event) {
  if (wants_data(in)) {
    print_rows(in, {pool_row(pool)});
  } else {
    fmt::print("Pool {} {}\n", pool.name, event);
  }
}

int set_pool(const Invocation& in) {
  const Pool pool{in.text("pool"), static_cast<int>(in.integer("slots", -1).value_or(0)),
                  in.find("description").value_or(""), in.has("--include-deferred")};
  Workspace(in.settings()).submit(SetPools{{pool}});
  report_pool(in, pool, "created");
  return 0;
}

int remove_pool(const Invocation& in) {
  Workspace workspace(in.settings());
  const Pool pool = require_pool(workspace.store(), in.text("pool"));
  workspace.submit(DeletePool{pool.name});
  report_pool(in, pool, "deleted");
  return 0;
}

Pool pool_from_entry(const std::string& file, const std::string& name, const Json& entry) {
  const auto member = [&](const char* key) { return entry.is_object() ? entry.value(key, Json()) : Json(); };
  const std::optional<long long> slots = parse_integer(python_str(member("slots")));
  const Json deferred = member("include_deferred");
  if (!slots || *slots < -1 || *slots > std::numeric_limits<int>::max() ||
      !(deferred.is_null() || deferred.is_boolean())) {
    throw Failure(Diagnostic{{file},
                             fmt::format("pool '{}' is not written as a pool, so none was imported", name),
                             R"(write it as {"slots": 4, "description": "text", "include_deferred": false})"});
  }
  const Json description = member("description");
  return {name, static_cast<int>(*slots), description.is_null() ? "" : python_str(description), deferred == true};
}

int import_pools(const Invocation& in) {
  const Json entries = read_exchange_file(in.text("file"));
  SetPools command;
  for (const auto& [name, entry] : entries.items())
    command.pools.push_back(pool_from_entry(in.text("file"), name, entry));
  Workspace(in.settings()).submit(command);
  fmt::print("Uploaded {} pool(s)\n", command.pools.size());
  return 0;
}

int export_pools(const Invocation& in) {
  Workspace workspace(in.settings());
  const std::string file = in.text("file");
  Json entries = Json::object();
  for (const Pool& pool : workspace.store().pools()) (entries[pool.name] = pool_row(pool)).erase("pool");
  write_exchange_file(file, to_python_text(entries, 4) + "\n");
  report_export(file, fmt::format("Exported {} pools to {}", entries.size(), file));
  return 0;
}

}  // namespace

void add_pool_commands(Subcommands& commands) {
  const Parameter name = argument("pool", "The pool's name");
  commands.push_back({"pools list", "List the pools", {output_option()}, list_pools});
  commands.push_back({"pools get", "Print a pool", {name, output_option()}, get_pool});
  commands.push_back(
      {"pools set",
       "Create or change a pool",
       {name, argument("slots", "How many; -1 for no limit"), optional_argument("description", "A note for people"),
        flag("--include-deferred", "Deferred tasks take slots too"), output_option()},
       set_pool});
  commands.push_back({"pools delete", "Delete a pool", {name, output_option()}, remove_pool});
  commands.push_back({"pools import",
                      "Create or change the pools in a file, all or none",
                      {argument("file", "A .json or .yaml file, or - for standard input")},
                      import_pools});
  commands.push_back({"pools export",
                      "Write every pool as JSON",
                      {argument("file", "A path, or - for standard output")},
                      export_pools});
}

}  // namespace etesian::cli
