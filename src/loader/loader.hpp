#pragma once

#include <deque>

#include "loader/inputs.hpp"

namespace etesian {

struct LoadedDag {
  DagPtr dag;
  std::string document;
};

struct LoadedFile {
  DagFile record;
  std::vector<LoadedDag> dags;
  /// The texts of the files that make those DAGs, by path. They are read now, since storing them must touch no file.
  std::map<std::string, std::string> sources;
  /// The import hung or was killed, and none of the inputs of the stored load has changed, so that one stays in use.
  bool keeps_last_load = false;
};

/// Imports DAG files, each in a process of its own, so that one that raises, hangs or crashes hides no other.
class Loader {
 public:
  using Done = std::function<void(LoadedFile)>;

  Loader(EventLoop& loop, const Settings& settings, Store& store, Requests& requests, Runners& runners, Inputs& inputs)
      : loop_(loop), settings_(settings), store_(store), requests_(requests), runners_(runners), inputs_(inputs) {}

  /// A file's faults are in its record. `urgent` puts it ahead of those that wait.
  void load(const Path& file, Done done, bool urgent = false);

  /// Whether another load could give another result although no input has changed.
  [[nodiscard]] bool may_vary(const DagFile& file) const;
  /// Whether to load the file again: an input has changed, or it `may_vary` and `min_file_process_interval` has passed.
  [[nodiscard]] bool is_due(const DagFile& file, Inputs::Memo& memo);

 private:
  struct Load;
  struct KnownSetting {
    std::string stamp;
    /// [section, key, value]
    Json answer;
  };

  void start_next();
  void start(const std::shared_ptr<Load>& load);
  void note_request(Load& load, const Json& request, const Reply& reply);
  LoadedFile read_result(Load& load, JobResult& result);

  EventLoop& loop_;
  const Settings& settings_;
  Store& store_;
  Requests& requests_;
  Runners& runners_;
  Inputs& inputs_;
  std::deque<std::shared_ptr<Load>> waiting_;
  /// `in_flight_` counts the loads under way; `running_` those in their first 2 s, which `parsing_processes` limits.
  int running_ = 0, in_flight_ = 0;
  /// The settings that the first imports asked for, by input name. Later imports get them up front, and need not ask.
  std::map<std::string, KnownSetting> usual_settings_;
};

}  // namespace etesian
