#pragma once

#include "loader/toolkit.hpp"

namespace etesian {

/// Keeps the service's DAGs in step with the dags folder. A file is read again only when one of its inputs has changed,
/// or on a timer if it is volatile or broken.
class FolderWatcher {
 public:
  /// Runs `write` in a transaction, perhaps more than once, and `then` after it is committed.
  using Commit = std::function<void(std::function<Changes()> write, std::function<void()> then)>;

  FolderWatcher(Toolkit& toolkit, Commit commit, std::function<void(const DagFile&)> on_change);

  /// Looks soon, once for any number of calls.
  void request_scan();

 private:
  void suspend_changed_files();
  void scan();
  void tick();
  void load(const std::string& path, bool urgent);
  /// Follows the commit of a load.
  void review(const std::string& path, const std::optional<DagFile>& before);
  void report(const DagFile& file, bool has_news);
  void remember(const DagFile& file);
  void watch(const Path& folder);
  void read_events();
  [[nodiscard]] std::string root_identity() const;

  Toolkit& kit_;
  Commit commit_;
  std::function<void(const DagFile&)> on_change_;
  Descriptor inotify_;
  Subscription events_, ticks_, pending_scan_;
  std::set<std::string> loading_, warned_of_;
  /// How many loads in a row were out of date on arrival. A file that changes its own input is left to the timer.
  std::map<std::string, int> restless_;
  /// The Variables and Connections that imports read. Commands change them without telling us.
  std::map<std::string, std::string> definitions_;
  std::string root_;
  Instant next_scan_;
};

}  // namespace etesian
