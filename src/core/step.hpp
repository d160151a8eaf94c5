#pragma once

#include "core/verdict.hpp"

// What the core is set up with, and what it gives out.
namespace etesian {

/// An attempt to start: of a task, or of a callback if `callback` is set.
struct Launch {
  std::string attempt_id;
  DagPtr dag;
  Run run;
  /// Absent only for the callback of a run that has no tasks.
  std::optional<TaskInstance> task;
  std::optional<Callback> callback;
  /// The last try's XComs, for an XCom backend to purge. The scheduler adds them before they are deleted.
  std::vector<XCom> discarded_xcoms;
};

/// A line for a task's log, about something that no process of the task could say.
struct TaskLogLine {
  TaskInstance task;
  std::string text;
  /// Someone must act, so it belongs in the service's own log too.
  bool needs_attention = false;
};

/// For a DAG's custom timetable. It is not stored: a new core asks again.
struct TimetableQuestion {
  std::string id;
  DagPtr dag;
  TimetableQuery query;
};

/// For a file sensor. A search can take any time, so it is made outside. It is not stored: a new core asks again.
struct FileSearch {
  std::string id;
  TaskRef ref;
  std::string pattern;
  bool recursive = false;
};

/// Apply `changes` before calling the core again, and commit them before acting on the rest.
struct Step {
  Changes changes;
  std::vector<Launch> launches;
  /// Attempts to end. Each is still to be reported as ended.
  Names stops;
  std::vector<TaskLogLine> notes;
  /// Each is to be answered through `timetable_answered`.
  std::vector<TimetableQuestion> questions;
  /// Each is to be answered through `search_ended`.
  std::vector<FileSearch> searches;
};

struct CoreOptions {
  /// Starts every id that this core makes, so no other core may have had it.
  std::string nonce;
  int parallelism = 32;
  Duration max_retry_delay = std::chrono::hours(24);
  /// How long a task's dependents and its next try wait for its callbacks.
  Duration callback_patience = std::chrono::seconds(2);
  /// For `dags test`: drive this one run, whatever the schedule and the paused flag say.
  std::optional<RunKey> test_run;
  /// How long a custom timetable's answer is trusted, since it may depend on anything. A deleted run stays away for
  /// no longer than this.
  Duration timetable_refresh = std::chrono::seconds(30);
  /// The hooks that plugins' listeners have.
  Names listeners;
};

}  // namespace etesian
