#pragma once

#include "ops/workspace.hpp"

namespace etesian {

struct WhyQuestion {
  std::string dag_id;
  /// Without one: the latest unfinished run, else the latest; or the schedule, if all is well with that.
  std::optional<std::string> run_id;
  std::optional<std::string> task_id;
  int map_index = -1;
};

struct Link {
  std::string dag_id;
  std::optional<std::string> run_id, task_id;
  int map_index = -1;
  std::optional<Instant> logical_date;
  std::optional<std::string> state;
  std::string code, text;
};
BOOST_DESCRIBE_STRUCT(Link, (), (dag_id, run_id, task_id, map_index, logical_date, state, code, text))

struct Explanation {
  /// The chain as one sentence.
  std::string summary;
  bool deadlock = false;
  /// From what was asked about to the root of the matter.
  std::vector<Link> chain;
  /// The last lines of the root's log, if it failed.
  Names log;
  /// What else a reader should know, such as that the service is down.
  Names notes;
  /// To be run in order. There are none if time will do.
  Names commands;
};
BOOST_DESCRIBE_STRUCT(Explanation, (), (summary, deadlock, chain, log, notes, commands))

/// Starts a core on what is stored and asks it. The DAG, and the run if one is named, must exist. Nothing is changed.
[[nodiscard]] Explanation why(Workspace& workspace, const WhyQuestion& question);

}  // namespace etesian
