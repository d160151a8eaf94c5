#include "base/text.hpp"
#include "cli/common.hpp"
#include "cli/dag_views.hpp"
#include "cli/output.hpp"
#include "cli/selection.hpp"
#include "executor/timetables.hpp"
#include "ops/dags.hpp"
#include "store/dags.hpp"

namespace etesian::cli {
namespace {

void tell_of_faulty_files(Store& store, size_t most_warnings) {
  long long faulty = 0;
  size_t warnings = 0;
  for (const DagFile& file : store.dag_files()) {
    faulty += file.errors.empty() ? 0 : 1;
    for (const Diagnostic& warning : file.warnings) {
      if (++warnings <= most_warnings) tell(to_string(warning, "warning"));
    }
  }
  if (warnings > most_warnings) tell(fmt::format("'etesian dags reserialize' shows all {} warnings", warnings));
  if (faulty > 0)
    tell(fmt::format("{} failed to load; see 'etesian dags list-import-errors'", counted(faulty, "file")));
}

Json with_columns(const Json& details, const Names& columns) {
  Json row = Json::object();
  for (const std::string& column : columns) {
    if (!details.contains(column)) {
      Names known;
      for (const auto& [name, value] : details.items()) known.push_back(name);
      const std::string nearest = suggest(column, known);
      throw UsageError(fmt::format("there is no column '{}'", column),
                       nearest.empty() ? fmt::format("choose from {}", fmt::join(known, ", ")) : nearest);
    }
    row[column] = details[column];
  }
  return row;
}

int list_dags(const Invocation& in) {
  const Names usual{"dag_id", "fileloc", "owners", "is_paused", "bundle_name", "bundle_version"};
  Workspace workspace(in.settings());
  Store& store = workspace.store();
  std::vector<Json> rows;
  for (const std::string& id : active_dag_ids(workspace)) {
    const Json details = dag_details(store, *store.dag(id), in.settings().path("core", "dags_folder"));
    rows.push_back(with_columns(details, in.has("--columns") ? in.list("--columns") : usual));
  }
  print_rows(in, rows);
  tell_of_faulty_files(store, 3);
  if (const Path folder = in.settings().path("core", "dags_folder"); !std::filesystem::exists(folder)) {
    tell(fmt::format("note: the dags folder {} does not exist; see [core] dags_folder", folder.string()));
  }
  return 0;
}

int list_import_errors(const Invocation& in) {
  Workspace workspace(in.settings());
  workspace.load_dags();
  std::vector<Json> rows;
  for (const DagFile& file : workspace.store().dag_files()) {
    Names errors;
    for (const Diagnostic& error : file.errors) errors.emplace_back(trim(to_string(error)));
    if (errors.empty()) continue;
    rows.push_back(
        {{"bundle_name", only_bundle}, {"filepath", file.path}, {"error", fmt::format("{}", fmt::join(errors, "\n"))}});
  }
  print_rows(in, rows);
  return rows.empty() ? 0 : 1;
}

int reserialize_dags(const Invocation& in) {
  Workspace workspace(in.settings());
  workspace.load_dags(true);
  const auto count = std::ranges::count(workspace.store().dag_statuses(), true, &DagStatus::is_active);
  fmt::print("Loaded {}\n", counted(count, "DAG"));
  tell_of_faulty_files(workspace.store(), std::numeric_limits<size_t>::max());
  return 0;
}

int print_dag_details(const Invocation& in) {
  Workspace workspace(in.settings());
  workspace.load_dags();
  const DagPtr dag = workspace.known_dag(in.text("dag_id"));
  const Json details = dag_details(workspace.store(), *dag, in.settings().path("core", "dags_folder"));
  std::vector<Json> properties;
  for (const auto& [name, value] : details.items())
    properties.push_back({{"property_name", name}, {"property_value", value}});
  print_rows(in, wants_data(in) ? std::vector<Json>(1, details) : properties);
  return 0;
}

int show_dag(const Invocation& in) {
  const std::optional<std::string> file = in.find("--save");
  if (file && !file->ends_with(".dot") && !file->ends_with(".gv")) {
    throw UsageError(
        "--save writes only .dot and .gv files",
        fmt::format("for a picture, run 'etesian dags show {} | dot -Tpng -o graph.png'", in.text("dag_id")));
  }
  Workspace workspace(in.settings());
  const std::string dot = to_dot(*dag_to_read(workspace, in));
  if (file) write_file(*file, dot);
  fmt::print("{}", file ? fmt::format("File {} saved\n", *file) : dot);
  return 0;
}

int print_next_executions(const Invocation& in) {
  constexpr long long most = 100'000;
  const long long count = in.integer("--num-executions", 1).value_or(1);
  if (count > most) throw UsageError(fmt::format("--num-executions can be at most {}", most));
  const Instant now = in.instant("--now").value_or(clock_now());
  Workspace workspace(in.settings());
  const DagPtr dag = workspace.require_dag(in.text("dag_id"));
  if (dag->schedule_hold) throw Failure(*dag->schedule_hold);
  std::vector<Json> rows;
  const bool is_opaque = dag->timetable->is_opaque();
  if (is_opaque && in.has("--now")) throw UsageError("a custom timetable reads the real clock", "leave out --now");
  const DagStatus status = workspace.store().dag_status(dag->dag_id).value_or(DagStatus{});
  const auto wanted = static_cast<size_t>(count);
  for (const ScheduledRun& run : is_opaque ? ask_next_runs(workspace.helpers(), workspace.store(), *dag, wanted)
                                           : upcoming_runs(*dag, status, now, wanted)) {
    Json row{{"logical_date", run.logical_date()},
             {"data_interval_start", run.logical_date()},
             {"data_interval_end", run.interval_end()},
             {"run_after", run.run_after}};
    if (run.partition) row.update({{"partition_key", run.partition->key}, {"partition_date", run.partition->date}});
    rows.push_back(in.text("--output") == "table" && !in.has("--field") ? run_in_words(*dag, run, now) : row);
  }
  if (std::optional<std::string> field = in.find("--field")) {
    std::ranges::replace(*field, '.', '_');
    for (const Json& row : rows) fmt::print("{}\n", member_or<std::string>(row, field->c_str(), "None"));
  } else {
    print_rows(in, rows);
  }
  if (std::ssize(rows) < count) tell(fmt::format("note: the schedule ({}) has no more runs", dag->schedule_summary()));
  if (status.is_paused) {
    tell(fmt::format("note: '{}' is paused, so none starts until it is unpaused", dag->dag_id));
  }
  return 0;
}

int pause_or_unpause(const Invocation& in, bool paused) {
  Workspace workspace(in.settings());
  const bool by_pattern = in.has("--treat-dag-id-as-regex");
  Names ids = by_pattern ? matching("DAG", in.text("dag_id"), active_dag_ids(workspace))
                         : Names{workspace.known_dag(in.text("dag_id"))->dag_id};
  std::erase_if(ids, [&](const std::string& id) {
    const std::optional<DagStatus> status = workspace.store().dag_status(id);
    return status && status->is_paused == paused;
  });
  if (ids.empty()) {
    tell(fmt::format("No {}paused DAGs were found", paused ? "un" : ""));
  } else if (by_pattern && !confirm(in, fmt::format("{} {}?", paused ? "Pause" : "Unpause", fmt::join(ids, ", ")))) {
    return 0;
  }
  std::vector<Json> rows;
  for (const std::string& id : ids) {
    set_paused(all_dags, submitter(workspace), id, paused);
    rows.push_back({{"dag_id", id}, {"is_paused", paused}});
    if (const DagPtr dag = workspace.store().dag(id); !paused && dag && dag->schedule_hold)
      tell(to_string(*dag->schedule_hold, "warning"));
  }
  if (!rows.empty() || wants_data(in)) print_rows(in, rows);
  return 0;
}

int remove_dag(const Invocation& in) {
  Workspace workspace(in.settings());
  const std::string id = workspace.known_dag(in.text("dag_id"))->dag_id;
  const DagStatus status = workspace.store().dag_status(id).value_or(DagStatus{});
  if (!confirm(in, fmt::format("Delete '{}' and the history of all its runs?", id))) return 0;
  delete_dag(all_dags, submitter(workspace), id);
  fmt::print("Deleted {} and its history\n", id);
  if (status.is_active && std::filesystem::exists(status.file)) {
    tell(fmt::format("note: {} is still there, so the DAG comes back as a new one", status.file));
  }
  return 0;
}

}  // namespace

void add_dag_commands(Subcommands& commands) {
  const Parameter local = flag("-l,--local", "Accepted as in Airflow; changed files are always read");
  commands.push_back({"dags list",
                      "List the DAGs",
                      {list_option("--columns", "Fields of 'dags details', with commas between them"), local,
                       bundle_option(), no_subdir(), output_option()},
                      list_dags});
  commands.push_back({"dags list-import-errors",
                      "List the files that failed to load; exits with 1 if there are any",
                      {local, bundle_option(), no_subdir(), output_option()},
                      list_import_errors});
  commands.push_back({"dags reserialize",
                      "Load every file again, changed or not",
                      {bundle_option(), no_subdir(), refused("--clear-only", "leave it out")},
                      reserialize_dags});
  commands.push_back(
      {"dags details", "Print a DAG's properties", {dag_argument(), output_option()}, print_dag_details});
  commands.push_back({"dags show",
                      "Print a DAG's graph in the DOT language",
                      {dag_argument(), option("-s,--save", "Write it to this .dot file"), subdir_option(),
                       refused("--imgcat", "pipe the output through 'dot -Tpng | imgcat'")},
                      show_dag});
  commands.push_back({"dags next-execution",
                      "List the next scheduled runs, and the period that each covers",
                      {dag_argument(), option("-n,--num-executions", "How many", "1"),
                       option("--now", "Answer as if it were this time"),
                       choice("--field", "Print only this, a line for each run",
                              {"logical_date", "data_interval.start", "data_interval.end", "partition_key",
                               "partition_date", "run_after"}),
                       flag("--table", "Print a table, which is the default"), no_subdir(), output_option()},
                      print_next_executions});
  const std::vector<Parameter> of_pausing{dag_argument(),
                                          flag("--treat-dag-id-as-regex", "Every DAG whose id has a match"), yes_flag(),
                                          no_subdir(), output_option()};
  commands.push_back({"dags pause", "Start no more of a DAG's runs and tasks", of_pausing,
                      [](const Invocation& in) { return pause_or_unpause(in, true); }});
  commands.push_back(
      {"dags unpause", "Let a DAG run", of_pausing, [](const Invocation& in) { return pause_or_unpause(in, false); }});
  commands.push_back(
      {"dags delete", "Delete a DAG's history, but not its file or logs", {dag_argument(), yes_flag()}, remove_dag});
}

}  // namespace etesian::cli
