#pragma once

#include "core/watch_rules.hpp"
#include "loader/helper_jobs.hpp"

namespace etesian {

/// Keeps running the triggers that watch assets, and turns their events into commands.
///
/// A trigger saves each event as a file before it goes on. The file's name becomes the id of a queued command,
/// and only then is it removed, so a crash neither loses an event nor repeats one.
class Watchers {
 public:
  /// `on_queued` is called when there are new commands in the queue.
  Watchers(EventLoop& loop, const Settings& settings, Store& store, DagSource& source, Inputs& inputs, Runners& runners,
           HelperJobs& helpers, std::function<void()> on_queued);

  /// Starts and stops triggers to match the DAGs. Call it every second.
  void tend();

 private:
  struct State {
    /// Empty between runs.
    std::string job_id;
    Duration pause{};
    std::chrono::steady_clock::time_point not_before;
  };

  void start(const std::string& key, const Watch& watch);
  void end(const std::string& key, const std::string& name, const JobResult& result);
  void post_events();

  EventLoop& loop_;
  const Settings& settings_;
  Store& store_;
  DagSource& source_;
  Inputs& inputs_;
  Runners& runners_;
  HelperJobs& helpers_;
  std::function<void()> on_queued_;
  Path spool_;
  std::map<std::string, State> states_;
};

}  // namespace etesian
