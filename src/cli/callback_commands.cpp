#include "cli/common.hpp"
#include "cli/output.hpp"
#include "jobs/log_store.hpp"
#include "ops/runs.hpp"
#include "store/callbacks.hpp"

namespace etesian::cli {
namespace {

Callback require_callback(Store& store, const std::string& id) {
  if (std::optional<Callback> callback = store.callback(id)) return *callback;
  Names known;
  for (const Callback& callback : latest_callbacks(store, all_dags, {}, 1000)) known.push_back(callback.id);
  fail_unknown("callback with the id", id, known, "see 'etesian callbacks list'");
}

int list_callbacks(const Invocation& in) {
  Workspace workspace(in.settings());
  const auto limit = static_cast<int>(in.integer("--limit", 1).value_or(-1));
  CallbackFilter filter;
  if (in.has("dag_id")) filter.dag_id = workspace.known_dag(in.text("dag_id"))->dag_id;
  if (in.has("run")) filter.run_id = workspace.require_run(in.text("dag_id"), in.text("run")).run_id;
  if (in.has("--state")) filter.state = parse_name<CallbackState>(in.text("--state")).value();
  std::vector<Json> rows;
  for (const Callback& callback : latest_callbacks(workspace.store(), all_dags, filter, limit)) {
    const bool is_mapped = callback.task_id && callback.subject && callback.subject->map_index >= 0;
    rows.push_back({{"id", callback.id},
                    {"dag_id", callback.dag_id},
                    {"run_id", callback.run_id},
                    {"task_id", callback.task_id},
                    {"map_index", is_mapped ? std::to_string(callback.subject->map_index) : ""},
                    {"event", callback.event},
                    {"name", callback.name},
                    {"state", callback.state},
                    {"tries", callback.tries},
                    {"end_date", iso_or_empty(callback.end_date)},
                    {"error", callback.error}});
  }
  print_rows(in, rows);
  return 0;
}

int retry(const Invocation& in) {
  Workspace workspace(in.settings());
  const Callback callback = require_callback(workspace.store(), in.text("id"));
  retry_callback(workspace.store(), submitter(workspace), callback);
  fmt::print("{} will be called again\n", callback.name);
  warn_if_service_is_down(workspace);
  return 0;
}

int print_callback_log(const Invocation& in) {
  Workspace workspace(in.settings());
  const Callback callback = require_callback(workspace.store(), in.text("id"));
  const auto log = LogStore(in.settings()).open(callback);
  if (long long offset = 0; print_log(*log, offset)) return 0;
  throw Failure(callback.tries == 0 ? fmt::format("{} has not been called yet", callback.name)
                                    : fmt::format("the log {} is not there", log->location()));
}

}  // namespace

void add_callback_commands(Subcommands& commands) {
  const Parameter id = argument("id", "The callback's id, from 'callbacks list'");
  commands.push_back({"callbacks list",
                      "List callbacks and how each went, the latest first",
                      {optional_argument("dag_id", "Only this DAG's"),
                       optional_argument("run", "Only this run's: its id, or its logical date"),
                       choice("--state", "Only those in this state", {"pending", "running", "success", "failed"}),
                       option("--limit", "At most this many"), output_option()},
                      list_callbacks});
  commands.push_back({"callbacks retry", "Make a failed callback again", {id}, retry});
  commands.push_back({"callbacks logs", "Print what a callback wrote, in every try", {id}, print_callback_log});
}

}  // namespace etesian::cli
