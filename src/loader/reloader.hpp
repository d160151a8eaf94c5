#pragma once

#include "loader/dag_source.hpp"
#include "loader/loader.hpp"

namespace etesian {

/// Keeps the service's DAGs in step with their source. A file is read again only when one of its inputs has changed,
/// or on a timer if it is volatile or broken.
class Reloader {
 public:
  /// Runs `write` in a transaction, perhaps more than once, and `then` after it is committed.
  using Commit = std::function<void(std::function<Changes()> write, std::function<void()> then)>;

  Reloader(EventLoop& loop, const Settings& settings, Store& store, DagSource& source, Inputs& inputs,
           AirflowHistory& airflow, Loader& loader, Commit commit, std::function<void(const DagFile&)> on_change);

  /// Schedules a scan of the files. Several calls in a row cause only one.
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

  EventLoop& loop_;
  const Settings& settings_;
  Store& store_;
  DagSource& source_;
  Inputs& inputs_;
  AirflowHistory& airflow_;
  Loader& loader_;
  Commit commit_;
  std::function<void(const DagFile&)> on_change_;
  Subscription ticks_, pending_scan_;
  std::set<std::string> loading_, warned_of_;
  /// By file, how many loads in a row were stale when they ended. After three, only an edit or the timer loads it.
  std::map<std::string, int> restless_;
  /// The Variables and Connections that imports read. Subcommands change them without telling us.
  std::map<std::string, std::string> definitions_;
  Instant next_scan_;
};

}  // namespace etesian
