#include "loader/folder_watcher.hpp"

#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

#include "jobs/persist.hpp"
#include "loader/recording.hpp"

namespace etesian {

using namespace std::chrono_literals;

FolderWatcher::FolderWatcher(Toolkit& toolkit, Commit commit, std::function<void(const DagFile&)> on_change)
    : kit_(toolkit),
      commit_(std::move(commit)),
      on_change_(std::move(on_change)),
      inotify_(inotify_init1(IN_CLOEXEC | IN_NONBLOCK)),
      ticks_(kit_.loop.every(500ms, [this] { tick(); })) {
  if (!inotify_) fail_with_errno("watch the dags folder");
  events_ = kit_.loop.on_readable(inotify_.get(), [this] { read_events(); });
  suspend_changed_files();
  scan();
}

/// A file edited while the service was down must not make runs by its old schedule before it is read again.
void FolderWatcher::suspend_changed_files() {
  std::vector<DagFile> files = kit_.store.dag_files();
  Inputs::Memo memo;
  std::erase_if(files, [&](const DagFile& file) { return kit_.loader.inputs().still_hold(file, memo); });
  commit_([this, files = std::move(files)] { return suspend_files(files, kit_.store); }, [] {});
}

void FolderWatcher::request_scan() {
  if (pending_scan_) return;
  // Long enough for an editor to finish saving.
  pending_scan_ = kit_.loop.after(50ms, [this] {
    pending_scan_.reset();
    persist(kit_.loop, [this] { scan(); });
  });
}

void FolderWatcher::scan() {
  // The timer also covers what inotify cannot see: network file systems, and inputs outside the watched folders.
  const Duration interval = std::max<Duration>(kit_.settings.seconds("dag_processor", "min_file_process_interval"), 1s);
  next_scan_ = clock_now() + interval;
  root_ = root_identity();
  kit_.loader.inputs().airflow_history().refresh();
  const Path dags_folder = kit_.settings.path("core", "dags_folder");
  Discovery discovery = discover(dags_folder, kit_.settings);
  refuse_unstorable_names(discovery, dags_folder, kit_.store);
  for (const Path& folder : discovery.folders) watch(folder);
  watch(kit_.settings.path("core", "plugins_folder"));

  std::map<std::string, DagFile> known;
  for (DagFile& file : kit_.store.dag_files()) known.emplace(std::string(file.path), std::move(file));
  Inputs::Memo memo;
  definitions_.clear();
  for (const Path& path : discovery.files) {
    const auto file = known.extract(path);
    if (file && !kit_.loader.is_due(file.mapped(), memo)) {
      report(file.mapped(), false);
      remember(file.mapped());
    } else {
      const std::string own = Inputs::for_path(path);
      const bool is_edited = file && file.mapped().inputs[own] != kit_.loader.inputs().stamp(own);
      const bool must_rest = file && restless_.contains(path) && restless_[path] >= 3 &&
                             std::chrono::abs(clock_now() - file.mapped().loaded_at) < interval;
      if (is_edited || !must_rest) load(path, is_edited);
    }
  }
  if (known.empty() && discovery.errors.empty()) return;
  const bool frees_ids = std::ranges::any_of(known, [](const auto& gone) { return !gone.second.dag_ids.empty(); });
  commit_([this, discovery] { return record_discovery(discovery, kit_.store); },
          [this, frees_ids] {
            if (frees_ids) request_scan();
          });
}

void FolderWatcher::load(const std::string& path, bool urgent) {
  if (!loading_.insert(path).second) return;
  const auto store_it = [this, path](LoadedFile result) {
    const auto loaded = std::make_shared<LoadedFile>(std::move(result));
    const auto before = std::make_shared<std::optional<DagFile>>();
    const auto write = [this, loaded, before] {
      *before = kit_.store.dag_file(loaded->record.path);
      return record_file(*loaded, kit_.store, kit_.settings);
    };
    commit_(write, [this, path, before] {
      loading_.erase(path);
      persist(kit_.loop, [this, path, before] { review(path, *before); });
    });
  };
  kit_.loader.load(path, store_it, urgent);
}

void FolderWatcher::review(const std::string& path, const std::optional<DagFile>& before) {
  const std::optional<DagFile> file = kit_.store.dag_file(path);
  if (!file) return;
  // It may have been saved again while it loaded, or have given up an id that another file wants.
  Inputs::Memo memo;
  const bool is_stale = !kit_.loader.inputs().still_hold(*file, memo);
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
void FolderWatcher::report(const DagFile& file, bool has_news) {
  const bool is_first_warning = !file.warnings.empty() && warned_of_.insert(file.path).second;
  if (has_news || is_first_warning) on_change_(file);
}

void FolderWatcher::remember(const DagFile& file) {
  for (const auto& [name, stamp] : file.inputs) {
    const bool is_definition =
        name.find("\"variable.get\"") != std::string::npos || name.find("\"connection.get\"") != std::string::npos;
    if (is_definition) definitions_[name] = stamp;
  }
  if (!file.volatility.empty() || !file.errors.empty()) {
    // Rounded up, so that files loaded together are read again in one scan.
    const Instant due = file.loaded_at + kit_.settings.seconds("dag_processor", "min_file_process_interval");
    next_scan_ = std::min<Instant>(next_scan_, std::chrono::ceil<std::chrono::duration<long long, std::ratio<5>>>(due));
  }
}

void FolderWatcher::tick() {
  const auto has_changed = [&](const auto& input) { return kit_.loader.inputs().stamp(input.first) != input.second; };
  const Duration left = next_scan_ - clock_now();
  const bool clock_went_back = left > kit_.settings.seconds("dag_processor", "min_file_process_interval") + 1s;
  try {
    if (left <= 0s || clock_went_back || root_identity() != root_ || std::ranges::any_of(definitions_, has_changed))
      request_scan();
  } catch (const StoreFailure&) {
    request_scan();
  }
}

/// Changes when the folder appears, or when a deployment swaps the link that leads to it.
std::string FolderWatcher::root_identity() const {
  struct stat status {};
  stat(kit_.settings.path("core", "dags_folder").c_str(), &status);
  return fmt::format("{} {}", status.st_dev, status.st_ino);
}

void FolderWatcher::watch(const Path& folder) {
  inotify_add_watch(inotify_.get(), folder.c_str(), IN_CLOSE_WRITE | IN_CREATE | IN_DELETE | IN_MOVE | IN_ATTRIB);
}

void FolderWatcher::read_events() {
  std::array<char, 16384> buffer;
  for (ssize_t size = 0; (size = read(inotify_.get(), buffer.data(), buffer.size())) > 0;) {
    inotify_event event{};
    for (size_t at = 0; at < static_cast<size_t>(size); at += sizeof event + event.len) {
      std::memcpy(&event, &buffer.at(at), sizeof event);
      if (event.len == 0 || std::string_view(&buffer.at(at + sizeof event)) != "__pycache__") request_scan();
    }
  }
}

}  // namespace etesian
