#pragma once

#include <memory>

#include "config/settings.hpp"
#include "core/records.hpp"
#include "dag/dag.hpp"

namespace etesian {

/// A log to read. It may still be growing, or not be there yet.
class LogReader {
 public:
  virtual ~LogReader() = default;

  /// Where it is, for people.
  [[nodiscard]] virtual std::string location() const = 0;
  /// In bytes; 0 if it is not there.
  [[nodiscard]] virtual long long size() const = 0;
  /// Up to `limit` bytes, and fewer only at the end. Nothing if the log is not there.
  [[nodiscard]] virtual std::optional<std::string> read(long long offset, long long limit) const = 0;
};

/// The last `count` lines, or as many as fit in `most_bytes`.
[[nodiscard]] Names last_lines(const LogReader& log, std::ptrdiff_t count, long long most_bytes);

/// The logs of tasks and callbacks. They are written as files under `[logging] base_log_folder`, but are read only
/// through `open`, so another place to read them from needs only another LogReader.
class LogStore {
 public:
  explicit LogStore(const Settings& settings) : settings_(settings) {}

  /// The file for a runner to write. Every try of a callback appends to the same one.
  [[nodiscard]] Path file_for(const TaskInstance& task, int try_number) const;
  [[nodiscard]] Path file_for(const Callback& callback) const;
  /// What one of those files is called on every machine: its path in the logs folder.
  [[nodiscard]] Path name_of(const Path& file) const;
  /// Takes a file or its name. Drops the text if it cannot be written.
  void append(const Path& log, std::string_view text) const;
  void remove_run(const RunKey& run, const std::vector<TaskInstance>& tasks) const;

  /// These also find a log from before the home was shared with Airflow, or one that Airflow wrote for an imported run.
  [[nodiscard]] std::shared_ptr<const LogReader> open(const TaskInstance& task, int try_number) const;
  [[nodiscard]] std::shared_ptr<const LogReader> open(const Callback& callback) const;

 private:
  const Settings& settings_;
};

}  // namespace etesian
