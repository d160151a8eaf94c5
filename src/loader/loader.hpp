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
  /// Whether a load now could give something else. With time alone, that is so only for a volatile or broken file.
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
  /// Loads that count against `parsing_processes`, which each does for its first 2 s; and all that have started.
  int running_ = 0, in_flight_ = 0;
  /// Those that the first imports asked for, by their inputs' names. Later ones are told them, to spare the requests.
  std::map<std::string, KnownSetting> usual_settings_;
};

}  // namespace etesian
