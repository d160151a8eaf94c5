#include "ops/workspace.hpp"

#include <thread>

#include "base/text.hpp"
#include "config/user_json.hpp"
#include "loader/recording.hpp"
#include "loader/yaml_front_end.hpp"
#include "ops/command_queue.hpp"
#include "ops/opening.hpp"
#include "ops/wiring.hpp"

namespace etesian {
namespace {

bool mentions(const Path& file, const std::string& text) {
  const Result<std::string> content = read_text_file(file);
  return content && content->find(text) != std::string::npos;
}

/// The files most likely to define the DAG come first, so that one DAG can be had without loading a whole folder.
std::array<std::vector<Path>, 3> by_likelihood(const std::vector<Path>& files, const std::string& dag_id,
                                               Store& store) {
  const std::optional<std::string> owner = owner_of(dag_id, store);
  std::array<std::vector<Path>, 3> tiers;
  for (const Path& file : files) tiers.at(file == owner ? 0 : mentions(file, dag_id) ? 1 : 2).push_back(file);
  return tiers;
}

}  // namespace

Workspace::Workspace(Settings settings)
    : settings_(std::move(settings)), store_(open_store(settings_, Sees::AllRuns)) {}

Workspace::~Workspace() = default;

bool Workspace::service_is_up() { return service_holds_lock(store_, settings_); }

Wiring& Workspace::wiring() {
  if (!wiring_) wiring_ = std::make_unique<Wiring>(settings_, store_);
  return *wiring_;
}

HelperJobs& Workspace::helpers() { return wiring().helpers; }

/// In the order of `files`, so that which of two files gets a contested id does not depend on timing.
std::vector<LoadedFile> Workspace::load_all(const std::vector<Path>& files) {
  std::vector<LoadedFile> loaded(files.size());
  size_t left = files.size();
  for (size_t at = 0; at < files.size(); ++at) {
    wiring().loader.load(files[at], [&, at](LoadedFile file) {
      loaded[at] = std::move(file);
      --left;
    });
  }
  wiring().loop.run_until([&] { return left == 0; });
  return loaded;
}

/// While a service is up, what is stored about DAGs is its alone to write: its settings may differ from ours.
bool Workspace::record_unless_served(const Discovery* discovery, const std::vector<LoadedFile>& files) {
  Transaction transaction(store_);
  if (service_holds_lock(store_, settings_)) return false;
  if (discovery != nullptr) record_discovery(*discovery, store_);
  for (const LoadedFile& file : files) record_file(file, store_, settings_);
  transaction.commit();
  return true;
}

std::vector<Path> Workspace::due_among(std::vector<Path> files) {
  Inputs::Memo memo;
  std::erase_if(files, [&](const Path& path) {
    const std::optional<DagFile> known = store_.dag_file(path);
    return known && !wiring().loader.is_due(*known, memo);
  });
  return files;
}

/// Someone who saves a file and at once runs a subcommand expects the service to have seen it. Unless the files are
/// `needed`, a slow one holds the subcommand up only briefly.
void Workspace::wait_for_service(std::vector<Path> files, bool needed) {
  using namespace std::chrono_literals;
  if (folder_in_service(store_, settings_) != wiring().source->root()) return;
  const std::set<std::string> present(files.begin(), files.end());
  const auto is_gone = [&](const DagStatus& dag) {
    return dag.is_active && !present.contains(dag.file) && !exists(Path(dag.file));
  };
  const auto give_up =
      std::chrono::steady_clock::now() + 5s + (needed ? import_time_limit(settings_).value_or(1h) : 0s);
  while (std::chrono::steady_clock::now() < give_up && service_holds_lock(store_, settings_)) {
    std::erase_if(files, [&](const Path& path) {
      std::optional<DagFile> known = store_.dag_file(path);
      const std::string own = Inputs::for_path(path);
      return known && known->inputs[own] == wiring().inputs.stamp(own);
    });
    if (files.empty() && std::ranges::none_of(store_.dag_statuses(), is_gone)) return;
    std::this_thread::sleep_for(10ms);
  }
  if (files.empty()) return;
  fmt::print(stderr, "note: the service has yet to load {}, such as {}\n", counted(std::ssize(files), "file"),
             files.front().string());
}

void Workspace::load_dags(bool force) {
  const Discovery discovery = wiring().source->list();
  if (!record_unless_served(&discovery, {})) {
    if (force) request_reload(discovery.files);
    return wait_for_service(discovery.files, force);
  }
  record_unless_served(nullptr, load_all(force ? discovery.files : due_among(discovery.files)));
  // A DAG that moved to a file that sorts earlier was refused there, as its old file still had it.
  std::vector<Path> contenders;
  for (const DagFile& file : store_.dag_files()) {
    const auto is_settled = [&](const auto& input) {
      return !input.first.starts_with("owner:") || wiring().inputs.stamp(input.first) == input.second;
    };
    if (!std::ranges::all_of(file.inputs, is_settled)) contenders.emplace_back(file.path);
  }
  record_unless_served(nullptr, load_all(contenders));
}

void Workspace::request_reload(const std::vector<Path>& files) {
  Transaction transaction(store_);
  for (const Path& path : files) {
    std::optional<DagFile> file = store_.dag_file(path);
    if (!file) continue;
    file->inputs[Inputs::for_path(path)] = "changed";
    store_.put_dag_file(*file);
  }
  transaction.commit();
  wake_service(store_, settings_, WakeReason::Rescan);
}

DagPtr Workspace::require_dag(const std::string& dag_id) {
  const auto is_loaded = [&] {
    const std::optional<DagStatus> status = store_.dag_status(dag_id);
    return status && status->is_active;
  };
  const Discovery discovery = wiring().source->list();
  const bool is_served = !record_unless_served(&discovery, {});
  const auto tiers = by_likelihood(discovery.files, dag_id, store_);
  for (const std::vector<Path>& files : tiers) {
    if (is_served) {
      wait_for_service(files, &files != &tiers.back());
    } else {
      record_unless_served(nullptr, load_all(due_among(files)));
    }
    if (is_loaded()) return store_.dag(dag_id);
  }
  refuse_unknown(dag_id, store_.dag_files());
}

DagPtr Workspace::known_dag(const std::string& dag_id) {
  const DagPtr stored = store_.dag(dag_id);
  return stored ? stored : require_dag(dag_id);
}

DagPtr Workspace::import_dag(const std::string& dag_id, const std::optional<Path>& folder) {
  if (folder && !exists(*folder)) throw Failure(fmt::format("there is no file or folder {}", folder->string()));
  const Discovery discovery =
      folder ? discover_dag_files(absolute(*folder).lexically_normal(), settings_) : wiring().source->list();
  if (!folder) record_unless_served(&discovery, {});
  const auto pin = [&](const DagPtr& dag, const DagFile& file) {
    wiring().source->pin({dag, file});
    return dag;
  };
  if (const auto owner = folder ? std::nullopt : owner_of(dag_id, store_);
      owner && std::ranges::count(discovery.files, Path(*owner)) > 0) {
    // As in the service, the stored DAG is used without an import only if a new import would give the same.
    DagPtr dag = store_.dag(dag_id);
    const DagFile file = wiring().source->file_of(*dag);
    Inputs::Memo memo;
    if (!wiring().loader.may_vary(file) && wiring().inputs.still_hold(file, memo)) return pin(dag, file);
  }
  std::vector<DagFile> seen;
  for (const std::vector<Path>& files : by_likelihood(discovery.files, dag_id, store_)) {
    const std::vector<LoadedFile> loaded = load_all(files);
    if (!folder) record_unless_served(nullptr, loaded);
    for (const LoadedFile& file : loaded) {
      seen.push_back(file.record);
      const auto found = std::ranges::find(file.dags, dag_id, [](const LoadedDag& one) { return one.dag->dag_id; });
      if (found != file.dags.end()) return pin(found->dag, file.record);
    }
    // If the file that owns the id is broken, report that, and don't use another file's DAG with the same id.
    if (!seen.empty() && !seen.front().errors.empty() && seen.front().path == owner_of(dag_id, store_)) break;
  }
  refuse_unknown(dag_id, seen);
}

void Workspace::refuse_unknown(const std::string& dag_id, const std::vector<DagFile>& files) {
  const std::optional<std::string> owner = owner_of(dag_id, store_);
  Names known;
  int broken = 0;
  for (const DagFile& file : files) {
    const std::optional<Diagnostic> in_yaml = yaml_error_of(dag_id, file.path, file.errors);
    if (!file.errors.empty() && (in_yaml || file.path == owner || mentions(file.path, "'" + dag_id + "'") ||
                                 mentions(file.path, '"' + dag_id + '"'))) {
      Diagnostic error = in_yaml.value_or(file.errors.front());
      error.cause = fmt::format("DAG '{}' cannot be loaded: {}", dag_id, error.cause);
      throw Failure(error);
    }
    broken += file.errors.empty() ? 0 : 1;
    known.insert(known.end(), file.dag_ids.begin(), file.dag_ids.end());
  }
  std::string fix = suggest(dag_id, known);
  if (fix.empty() && broken > 0)
    fix = counted(broken, "file") + " failed to load: see `etesian dags list-import-errors`";
  if (fix.empty())
    fix = fmt::format("see `etesian dags list`; the dags folder is {}", wiring().source->root().string());
  throw Failure(fmt::format("there is no DAG '{}'", dag_id), fix);
}

std::optional<Run> Workspace::find_run(const std::string& dag_id, const std::string& id_or_date) {
  if (std::optional<Run> run = store_.run({dag_id, id_or_date})) return run;
  const Result<Instant> date = parse_instant(id_or_date, settings_.default_time_zone());
  return date ? run_of_date(dag_id, *date) : std::nullopt;
}

std::optional<Run> Workspace::run_of_date(const std::string& dag_id, Instant logical_date) {
  const std::vector<Run> runs = store_.find_runs({.dag_id = dag_id, .logical_dates = std::vector{logical_date}});
  if (runs.empty()) return std::nullopt;
  return *std::ranges::min_element(runs, {}, &Run::is_test);
}

Run Workspace::require_run(const std::string& dag_id, const std::string& id_or_date) {
  if (std::optional<Run> run = find_run(dag_id, id_or_date)) return *run;
  Names known;
  for (const Run& run : store_.latest_runs(dag_id, 1000)) known.push_back(run.run_id);
  const std::string nearest = suggest(id_or_date, known);
  throw Failure(fmt::format("DAG '{}' has no run with the id or logical date '{}'", dag_id, id_or_date),
                nearest.empty() ? fmt::format("see `etesian dags list-runs {}`", dag_id) : nearest);
}

void Workspace::check_conf(const Dag& dag, const std::string& conf) {
  if (!parse_user_json(conf).value().is_object()) throw Failure("the conf must be a JSON object");
  const auto fault =
      helpers().wait_for<std::optional<std::string>>([&](auto then) { helpers().check_conf(dag, conf, then); });
  if (fault)
    throw Failure(Diagnostic{{dag.file, dag.line},
                             fmt::format("the params of DAG '{}' refuse the conf: {}", dag.dag_id, *fault)});
}

Json Workspace::submit(const Command& command) {
  Answer answer = post_command(command, store_, settings_);
  if (answer.refusal) throw Failure(*answer.refusal);
  return std::move(answer.value);
}

}  // namespace etesian
