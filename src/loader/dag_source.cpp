#include "loader/dag_source.hpp"

#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

namespace etesian {
namespace {

class FolderSource final : public DagSource {
 public:
  FolderSource(const Settings& settings, Store& store) : settings_(settings), store_(store) {}

  Path root() const override { return settings_.path("core", "dags_folder"); }

  Discovery list() override {
    listed_root_ = root_identity();
    Discovery discovery = discover_dag_files(root(), settings_);
    if (store_.server()) refuse_unstorable_names(discovery);
    for (const Path& folder : discovery.folders) add_watch(folder);
    add_watch(settings_.path("core", "plugins_folder"));
    return discovery;
  }

  void watch(EventLoop& loop, std::function<void()> on_change) override {
    inotify_ = Descriptor(inotify_init1(IN_CLOEXEC | IN_NONBLOCK));
    if (!inotify_) fail_with_errno("watch the dags folder");
    on_change_ = std::move(on_change);
    events_ = loop.on_readable(inotify_.get(), [this] { read_events(); });
    ticks_ = loop.every(std::chrono::milliseconds(500), [this] {
      if (root_identity() != listed_root_) on_change_();
    });
  }

  DagFile file_of(const Dag& dag) override {
    if (const auto pinned = pinned_.find(dag.dag_id); pinned != pinned_.end()) return pinned->second;
    const std::optional<DagStatus> status = store_.dag_status(dag.dag_id);
    const std::string path = status ? status->file : dag.file;
    std::optional<DagFile> file =
        status && status->is_current() && status->version == dag.version ? store_.dag_file(path) : std::nullopt;
    return file ? std::move(*file) : DagFile{.path = path, .volatility = {"unknown"}};
  }

  DagCode dag_for(const Run& run, DagPtr planned) override {
    const DagPtr dag = planned ? std::move(planned) : store_.dag(run.dag_id);
    return {dag, file_of(*dag)};
  }

  void pin(const DagCode& code) override {
    pinned_[code.dag->dag_id] = code.file;
    store_.pin_dag(code.dag);
  }

 private:
  /// PostgreSQL refuses text that its encoding lacks. Such a file becomes an error of the folder.
  void refuse_unstorable_names(Discovery& discovery) {
    std::erase_if(discovery.files, [&](const Path& file) {
      if (std::ranges::all_of(file.native(), [](unsigned char byte) { return byte < 0x80; })) return false;
      try {
        std::ignore = store_.dag_file(file);
        return false;
      } catch (const ValueRefused& refusal) {
        discovery.errors.push_back(
            {{root()},
             fmt::format("the file name {} cannot be stored: {}",
                         Json(file).dump(-1, ' ', true, Json::error_handler_t::replace), refusal.diagnostic().cause),
             refusal.diagnostic().fix});
        return true;
      }
    });
  }

  /// Changes when the folder appears, or when a deployment swaps the link that leads to it.
  std::string root_identity() const {
    struct stat status {};
    stat(root().c_str(), &status);
    return fmt::format("{} {}", status.st_dev, status.st_ino);
  }

  void add_watch(const Path& folder) {
    if (!inotify_) return;
    inotify_add_watch(inotify_.get(), folder.c_str(), IN_CLOSE_WRITE | IN_CREATE | IN_DELETE | IN_MOVE | IN_ATTRIB);
  }

  void read_events() {
    std::array<char, 16384> buffer;
    for (ssize_t size = 0; (size = read(inotify_.get(), buffer.data(), buffer.size())) > 0;) {
      inotify_event event{};
      for (size_t at = 0; at < static_cast<size_t>(size); at += sizeof event + event.len) {
        std::memcpy(&event, &buffer.at(at), sizeof event);
        if (event.len == 0 || std::string_view(&buffer.at(at + sizeof event)) != "__pycache__") on_change_();
      }
    }
  }

  const Settings& settings_;
  Store& store_;
  std::map<std::string, DagFile> pinned_;
  std::string listed_root_;
  std::function<void()> on_change_;
  Descriptor inotify_;
  Subscription events_, ticks_;
};

}  // namespace

std::unique_ptr<DagSource> open_dag_source(const Settings& settings, Store& store) {
  return std::make_unique<FolderSource>(settings, store);
}

}  // namespace etesian
