#include "ops/checking.hpp"

#include <set>

#include "base/text.hpp"
#include "config/database_url.hpp"
#include "loader/recording.hpp"
#include "loader/survey.hpp"
#include "ops/opening.hpp"
#include "ops/wiring.hpp"
#include "runner/output.hpp"
#include "store/findings.hpp"

namespace etesian {
namespace {

bool lies_in(const Path& path, const Path& folder) {
  return path == folder || path.string().starts_with((folder / "").string());
}

Names declared_external_dags(const Path& folder) {
  const Result<std::string> text = read_text_file(folder / check::external_dags_file);
  return text ? check::read_external_dags(*text) : Names{};
}

/// Spelt as the dags folder's own files are, if it is one of them behind a link.
Path normal_path(const Path& typed, const Path& dags_folder) {
  if (!exists(typed)) throw Failure(fmt::format("there is no file or folder {}", typed.string()));
  Path path = absolute(typed).lexically_normal();
  if (!path.has_filename()) path = path.parent_path();
  if (lies_in(path, dags_folder) || !exists(dags_folder)) return path;
  const Path real = canonical(path), real_folder = canonical(dags_folder);
  if (real == real_folder) return dags_folder;
  return lies_in(real, real_folder) ? dags_folder / real.lexically_relative(real_folder) : path;
}

/// Stands in for the home's cache of compiled DAG files, starting as a copy of it.
class ScratchCache {
 public:
  ScratchCache() : path_(std::filesystem::temp_directory_path() / ("etesian-check-" + random_id())) {}
  ScratchCache(const ScratchCache&) = delete;
  ScratchCache& operator=(const ScratchCache&) = delete;
  ~ScratchCache() {
    std::error_code ignored;
    remove_all(path_, ignored);
  }

  [[nodiscard]] const Path& path() const { return path_; }
  void fill_from(const Path& cache) const {
    // What is not copied is compiled.
    std::error_code ignored;
    if (exists(cache, ignored)) copy(cache, path_, std::filesystem::copy_options::recursive, ignored);
  }

 private:
  Path path_;
};

Settings settings_for_check(const Settings& settings, const Path& dags_folder, const ScratchCache& cache) {
  Environment environment = settings.environment();
  if (const auto usual = settings.find("etesian", "cpp_cache"); usual && !settings.is_set("etesian", "cpp_cache")) {
    cache.fill_from(settings.path("etesian", "cpp_cache"));
    environment["AIRFLOW__ETESIAN__CPP_CACHE"] = cache.path();
  }
  environment["AIRFLOW__CORE__DAGS_FOLDER"] = dags_folder;
  if (!settings.is_set("dag_processor", "parsing_processes")) {
    environment["AIRFLOW__DAG_PROCESSOR__PARSING_PROCESSES"] =
        std::to_string(std::max(2U, std::thread::hardware_concurrency()));
  }
  return Settings(std::move(environment));
}

/// False if the home has no database yet, or one that is refused.
bool borrow_from_home(Store& scratch, const Settings& settings) {
  if (settings.database_refusal()) return false;
  if (const auto url = postgres_url(settings)) {
    return borrow_definitions(scratch, ServerAddress{*url, settings.text("etesian", "database_schema")});
  }
  if (!exists(settings.database_file())) return false;
  borrow_definitions(scratch, settings.database_file());
  return true;
}

/// What is found in the files at `path` and in their DAGs, although the line itself may be in a helper elsewhere.
CheckResult report_on(const check::Project& project, const Path& path) {
  CheckResult result{check::check_project(project)};
  std::set<std::string> dag_ids, causes;
  for (const check::SourceFile& file : project.files) {
    if (!lies_in(file.path, path)) continue;
    result.files.push_back(file);
    dag_ids.insert(file.dag_ids.begin(), file.dag_ids.end());
    for (const Diagnostic& error : file.errors) causes.insert(to_string(error.where) + error.cause);
  }
  result.dags = static_cast<int>(dag_ids.size());
  std::erase_if(result.report.findings, [&](const check::Finding& one) {
    return !lies_in(one.file, path) && !dag_ids.contains(one.dag_id.value_or("")) &&
           !causes.contains(to_string(Location{one.file, one.line}) + one.message);
  });
  return result;
}

/// The Python files of the DAGs that have errors, and of the DAGs that those refer to. A file that failed to load has
/// been tried alone already.
std::set<std::string> files_in_question(const check::Project& project, const check::Findings& findings) {
  std::set<std::string> faulty, dag_ids, files;
  for (const check::Finding& one : findings) {
    const check::Subject* subject = project.find(one.dag_id.value_or(""));
    if (one.severity != check::Severity::Error || subject == nullptr || !faulty.insert(subject->dag->dag_id).second)
      continue;
    dag_ids.insert(subject->dag->dag_id);
    for (const check::TaskFacts& facts : subject->facts.tasks) {
      if (facts.external) dag_ids.insert(facts.external->dag_id);
    }
  }
  for (const check::SourceFile& file : project.files) {
    const auto is_in_question = [&](const std::string& dag_id) { return dag_ids.contains(dag_id); };
    if (file.path.ends_with(".py") && std::ranges::any_of(file.dag_ids, is_in_question)) files.insert(file.path);
  }
  return files;
}

bool is_as_stored(const LoadedFile& loaded, Store& store) {
  const DagFile stored = store.dag_file(loaded.record.path).value();
  return stored.news() == loaded.record.news() && std::ranges::all_of(loaded.dags, [&](const auto& one) {
           const auto& [dag, document] = one;
           return stored_document(store, store.dag_status(dag->dag_id).value()) == Json::parse(document);
         });
}

/// Loading has logged its own already.
void log_new_findings(const check::Findings& before, const check::Findings& after) {
  std::set<std::string> known;
  for (const check::Finding& one : before) known.insert(one.file + one.message);
  for (const check::Finding& one : after) {
    if (one.severity != check::Severity::Error || known.contains(one.file + one.message)) continue;
    using enum check::Code;
    if (one.code == ImportError || one.code == DuplicateDagId || one.code == UnsupportedFeature) continue;
    log_event("WARNING", to_string(Diagnostic{{one.file, one.line}, one.message, one.fix}, name_of(one.code)));
  }
}

/// The active DAGs, the files and the pools. The other members keep their defaults.
check::Project stored_project(Store& store) {
  check::Project project;
  for (const DagStatus& status : store.dag_statuses()) {
    if (!status.is_active) continue;
    project.dags[status.dag_id] = {store.dag(status.dag_id), check::read_facts(stored_document(store, status))};
  }
  for (DagFile& file : store.dag_files()) {
    project.files.push_back({file.path, std::move(file.dag_ids), std::move(file.errors), std::move(file.warnings)});
  }
  for (const Pool& pool : store.pools()) project.pools[pool.name] = pool.slots;
  return project;
}

void refresh_findings(const Settings& settings) {
  // A store of its own each time, so that the DAGs that it parses are not kept.
  Store store = open_store(settings, Sees::RealRuns);
  const std::unique_ptr<DagSource> source = open_dag_source(settings, store);
  const Discovery discovery = source->list();
  std::optional<Snapshot> snapshot(std::in_place, store);
  check::Project project = stored_project(store);
  const check::Findings before = stored_findings(store, all_dags);
  snapshot.reset();

  std::set<std::string> pending(discovery.files.begin(), discovery.files.end());
  for (const check::SourceFile& file : project.files) pending.erase(file.path);
  for (const std::string& path : pending) project.files.push_back({.path = path, .is_pending = true});
  project.knows_every_pool = true;
  project.external_dags = declared_external_dags(source->root());
  project.now = clock_now();
  const check::Findings after = check::check_project(project).findings;
  if (after == before) return;
  Transaction transaction(store);
  replace_findings(store, after);
  transaction.commit();
  log_new_findings(before, after);
}

}  // namespace

CheckResult check_path(const Settings& settings, const std::optional<Path>& typed, const Names& external_dags) {
  Path folder = settings.path("core", "dags_folder");
  if (!typed && !exists(folder)) {
    throw Failure(fmt::format("there is no dags folder {}", folder.string()), "name one: etesian check PATH");
  }
  const Path path = typed ? normal_path(*typed, folder) : folder;
  const bool is_folder = is_directory(path);
  // Its neighbours may be anything, and are not to be run unasked.
  const bool is_lone_file = !is_folder && !lies_in(path, folder);
  if (!lies_in(path, folder)) folder = is_folder ? path : path.parent_path();
  const ScratchCache cache;
  const Settings own_settings = settings_for_check(settings, folder, cache);
  Discovery discovery = is_lone_file ? Discovery{} : discover_dag_files(folder, own_settings);
  if (!is_folder && std::ranges::count(discovery.files, path) == 0) discovery.files.push_back(path);

  Store store(":memory:", Sees::RealRuns, static_cast<int>(settings.integer("core", "default_pool_task_slot_count")));
  // An import may set a Variable. With a key of this check's own to seal it, no key file is made.
  const std::string own_key = random_secret();
  store.vault() = Vault(settings.database_file().parent_path() / "etesian.key",
                        [&] { return own_key + "," + settings.find("core", "fernet_key").value_or(""); });
  const bool has_home = borrow_from_home(store, settings);
  record_discovery(discovery, store);
  Wiring wiring(own_settings, store);
  // What an import writes must stay in this copy, and not go to the service.
  wiring.requests.submit = [&](const Command& command, const auto& then) { then(carry_out_in_place(command, store)); };
  survey_files(wiring.loop, own_settings, wiring.runners, wiring.loader, wiring.airflow_history, discovery.files,
               [&](const LoadedFile& file) { record_file(file, store, own_settings); });

  const auto read_project = [&] {
    check::Project project = stored_project(store);
    project.knows_every_pool = has_home;
    project.is_whole_folder = !is_lone_file;
    project.external_dags = declared_external_dags(folder);
    project.external_dags.insert(project.external_dags.end(), external_dags.begin(), external_dags.end());
    project.now = clock_now();
    return project;
  };
  const check::Project project = read_project();
  CheckResult result = report_on(project, path);
  if (discovery.files.size() < fewest_files_to_share) return result;

  // An error may come of what an earlier file in the same process did to a library.
  const std::set<std::string> doubtful = files_in_question(project, result.report.findings);
  if (doubtful.empty()) return result;
  size_t loaded = 0;
  bool has_news = false;
  for (const std::string& file : doubtful) {
    wiring.loader.load(file, [&](const LoadedFile& alone) {
      has_news = has_news || !is_as_stored(alone, store);
      record_file(alone, store, own_settings);
      ++loaded;
    });
  }
  wiring.loop.run_until([&] { return loaded == doubtful.size(); });
  return has_news ? report_on(read_project(), path) : result;
}

BackgroundChecker::BackgroundChecker(const Settings& settings) : settings_(settings), thread_([this] { work(); }) {}

BackgroundChecker::~BackgroundChecker() {
  {
    const std::scoped_lock lock(mutex_);
    is_stopping_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

void BackgroundChecker::request() {
  const std::scoped_lock lock(mutex_);
  if (!std::exchange(is_requested_, true)) changed_.notify_one();
}

BackgroundChecker::Waking BackgroundChecker::rest(Duration pause) {
  std::unique_lock lock(mutex_);
  // Subcommands change pools without telling us, and no load follows an edit of the list of external DAGs.
  changed_.wait_for(lock, std::chrono::seconds(2), [&] { return is_requested_ || is_stopping_; });
  changed_.wait_for(lock, pause, [&] { return is_stopping_; });
  if (is_stopping_) return Waking::Stopped;
  return std::exchange(is_requested_, false) ? Waking::Requested : Waking::TimedOut;
}

void BackgroundChecker::work() {
  constexpr Duration shortest_pause = std::chrono::milliseconds(100);
  std::unique_ptr<Store> store;
  std::string surroundings, stamp, trouble;
  for (Duration pause = shortest_pause;;) {
    const Waking waking = rest(pause);
    if (waking == Waking::Stopped) return;
    const auto began = std::chrono::steady_clock::now();
    try {
      if (!store) store.reset(new Store(open_store(settings_, Sees::RealRuns)));
      const std::string new_surroundings =
          to_text(Json::array({store->pools(), declared_external_dags(settings_.path("core", "dags_folder")),
                               std::chrono::floor<std::chrono::days>(clock_now()).time_since_epoch().count()}));
      if (waking == Waking::Requested || new_surroundings != surroundings) {
        const std::string new_stamp = project_stamp(*store);
        if (new_stamp != stamp || new_surroundings != surroundings) refresh_findings(settings_);
        stamp = new_stamp;
      }
      surroundings = new_surroundings;
      trouble.clear();
    } catch (const std::exception& error) {
      surroundings.clear();
      if (trouble != error.what()) log_event("WARNING", fmt::format("The checks could not run: {}", error.what()));
      trouble = error.what();
    }
    // At most a fifth of one processor, however often files change.
    pause = std::clamp<Duration>(4 * std::chrono::duration_cast<Duration>(std::chrono::steady_clock::now() - began),
                                 shortest_pause, std::chrono::seconds(30));
  }
}

}  // namespace etesian
