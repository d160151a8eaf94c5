#include "loader/reloader.hpp"

#include "jobs/persist.hpp"
#include "loader/recording.hpp"

namespace etesian {

using namespace std::chrono_literals;

Reloader::Reloader(EventLoop& loop, const Settings& settings, Store& store, DagSource& source, Inputs& inputs,
                   AirflowHistory& airflow, Loader& loader, Commit commit,
                   std::function<void(const DagFile&)> on_change)
    : loop_(loop),
      settings_(settings),
      store_(store),
      source_(source),
      inputs_(inputs),
      airflow_(airflow),
      loader_(loader),
      commit_(std::move(commit)),
      on_change_(std::move(on_change)),
      ticks_(loop_.every(500ms, [this] { tick(); })) {
  source_.watch(loop_, [this] { request_scan(); });
  suspend_changed_files();
  scan();
}

/// A file edited while the service was down must not make runs by its old schedule before it is read again.
void Reloader::suspend_changed_files() {
  std::vector<DagFile> files = store_.dag_files();
  Inputs::Memo memo;
  std::erase_if(files, [&](const DagFile& file) { return inputs_.still_hold(file, memo); });
  commit_([this, files = std::move(files)] { return suspend_files(files, store_); }, [] {});
}

void Reloader::request_scan() {
  if (pending_scan_) return;
  // Long enough for an editor to finish saving.
  pending_scan_ = loop_.after(50ms, [this] {
    pending_scan_.reset();
    persist(loop_, [this] { scan(); });
  });
}

void Reloader::scan() {
  // The timer also covers what the source cannot see: network file systems, and inputs outside the watched folders.
  const Duration interval = std::max<Duration>(settings_.seconds("dag_processor", "min_file_process_interval"), 1s);
  next_scan_ = clock_now() + interval;
  airflow_.refresh();
  const Discovery discovery = source_.list();

  std::map<std::string, DagFile> known;
  for (DagFile& file : store_.dag_files()) known.emplace(std::string(file.path), std::move(file));
  Inputs::Memo memo;
  definitions_.clear();
  for (const Path& path : discovery.files) {
    const auto file = known.extract(path);
    if (file && !loader_.is_due(file.mapped(), memo)) {
      report(file.mapped(), false);
      remember(file.mapped());
    } else {
      const std::string own = Inputs::for_path(path);
      const bool is_edited = file && file.mapped().inputs[own] != inputs_.stamp(own);
      const bool must_rest = file && restless_.contains(path) && restless_[path] >= 3 &&
                             std::chrono::abs(clock_now() - file.mapped().loaded_at) < interval;
      if (is_edited || !must_rest) load(path, is_edited);
    }
  }
  if (known.empty() && discovery.errors.empty()) return;
  const bool frees_ids = std::ranges::any_of(known, [](const auto& gone) { return !gone.second.dag_ids.empty(); });
  commit_([this, discovery] { return record_discovery(discovery, store_); },
          [this, frees_ids] {
            if (frees_ids) request_scan();
          });
}

void Reloader::load(const std::string& path, bool urgent) {
  if (!loading_.insert(path).second) return;
  const auto store_it = [this, path](LoadedFile result) {
    const auto loaded = std::make_shared<LoadedFile>(std::move(result));
    const auto before = std::make_shared<std::optional<DagFile>>();
    const auto write = [this, loaded, before] {
      *before = store_.dag_file(loaded->record.path);
      return record_file(*loaded, store_, settings_);
    };
    commit_(write, [this, path, before] {
      loading_.erase(path);
      persist(loop_, [this, path, before] { review(path, *before); });
    });
  };
  loader_.load(path, store_it, urgent);
}

void Reloader::review(const std::string& path, const std::optional<DagFile>& before) {
  const std::optional<DagFile> file = store_.dag_file(path);
  if (!file) return;
  // It may have been saved again while it loaded, or have given up an id that another file wants.
  Inputs::Memo memo;
  const bool is_stale = !inputs_.still_hold(*file, memo);
  report(*file, !before || before->news() != file->news());
  remember(*file);
  if (is_stale) {
    ++restless_[path];
  } else {
    restless_.erase(path);
  }
  if (is_stale || (before && before->dag_ids != file->dag_ids)) request_scan();
}

/// A warning may say why a DAG gets no run, so it is told even if the load that found it was before this service began.
void Reloader::report(const DagFile& file, bool has_news) {
  const bool is_first_warning = !file.warnings.empty() && warned_of_.insert(file.path).second;
  if (has_news || is_first_warning) on_change_(file);
}

void Reloader::remember(const DagFile& file) {
  for (const auto& [name, stamp] : file.inputs) {
    const bool is_definition =
        name.find("\"variable.get\"") != std::string::npos || name.find("\"connection.get\"") != std::string::npos;
    if (is_definition) definitions_[name] = stamp;
  }
  if (!file.volatility.empty() || !file.errors.empty()) {
    // Rounded up, so that files loaded together are read again in one scan.
    const Instant due = file.loaded_at + settings_.seconds("dag_processor", "min_file_process_interval");
    next_scan_ = std::min<Instant>(next_scan_, std::chrono::ceil<std::chrono::duration<long long, std::ratio<5>>>(due));
  }
}

void Reloader::tick() {
  const auto has_changed = [&](const auto& input) { return inputs_.stamp(input.first) != input.second; };
  const Duration left = next_scan_ - clock_now();
  const bool clock_went_back = left > settings_.seconds("dag_processor", "min_file_process_interval") + 1s;
  try {
    if (left <= 0s || clock_went_back || std::ranges::any_of(definitions_, has_changed)) request_scan();
  } catch (const StoreFailure&) {
    request_scan();
  }
}

}  // namespace etesian
