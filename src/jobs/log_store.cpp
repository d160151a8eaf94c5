#include "jobs/log_store.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <sstream>

#include "base/text.hpp"
#include "config/known_settings.hpp"
#include "config/log_names.hpp"
#include "config/shared_home.hpp"
#include "runner/output.hpp"

namespace etesian {
namespace {

/// It is opened for each read, so that a slow download holds no descriptor.
class FileReader final : public LogReader {
 public:
  explicit FileReader(Path file) : file_(std::move(file)) {}

  std::string location() const override { return file_; }
  long long size() const override {
    struct stat status {};
    return stat(file_.c_str(), &status) == 0 ? status.st_size : 0;
  }
  std::optional<std::string> read(long long offset, long long limit) const override {
    std::string bytes(static_cast<size_t>(limit), '\0');
    const Descriptor file(::open(file_.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file && errno == ENOENT) return std::nullopt;
    const ssize_t count = file ? TEMP_FAILURE_RETRY(pread(file.get(), bytes.data(), bytes.size(), offset)) : -1;
    if (count < 0) fail_with_errno("read " + location());
    bytes.resize(static_cast<size_t>(count));
    return bytes;
  }

 private:
  Path file_;
};

/// One name in a path, whatever the id holds and however long it is.
std::string segment(std::string_view label, const std::string& id) {
  std::string name = fmt::format("{}=", label);
  append_id(name, id);
  return name;
}

/// Airflow names its logs as we do, so beside it ours go in a folder of their own. Once made, that stays in use.
Path own_log_folder(const Settings& settings) {
  const Path base = settings.path("logging", "base_log_folder");
  std::error_code absent;
  return exists(base / "etesian", absent) || is_shared_with_airflow(settings) ? base / "etesian" : base;
}

Path run_part(const RunKey& run) { return Path(segment("dag_id", run.dag_id)) / segment("run_id", run.run_id); }

Path task_part(std::string_view pattern, const TaskInstance& task, int try_number) {
  const std::optional<std::string> name =
      log_name(pattern, {task.dag_id, task.run_id, task.task_id, task.map_index, try_number});
  if (!name)
    throw Failure("etesian does not support this [logging] log_filename_template", "see 'etesian config lint'");
  return *name;
}

Path callback_part(const Callback& callback) {
  Path folder = run_part({callback.dag_id, callback.run_id});
  if (callback.task_id) folder /= segment("task_id", *callback.task_id);
  return folder / fmt::format("callback={}.log", callback.id);
}

Path find_log(const Settings& settings, const Path& part, Instant written_since) {
  Path own = own_log_folder(settings) / part;
  const Path earlier = settings.path("logging", "base_log_folder") / part;
  struct stat status {};
  if (stat(own.c_str(), &status) == 0 || stat(earlier.c_str(), &status) != 0) return own;
  return Instant(std::chrono::seconds(status.st_mtim.tv_sec + 1)) >= written_since ? earlier : own;
}

}  // namespace

Names last_lines(const LogReader& log, std::ptrdiff_t count, long long most_bytes) {
  const long long skipped = std::max(0LL, log.size() - most_bytes);
  std::istringstream tail;
  try {
    tail.str(log.read(skipped, most_bytes).value_or(""));
  } catch (const Failure&) {
    // The lines only add to an answer, which stands without them.
    return {};
  }
  Names lines;
  for (std::string line; std::getline(tail, line);) lines.push_back(std::move(line));
  if (skipped > 0 && lines.size() > 1) lines.erase(lines.begin());
  return {lines.end() - std::min(std::ssize(lines), count), lines.end()};
}

Path LogStore::file_for(const TaskInstance& task, int try_number) const {
  return own_log_folder(settings_) / task_part(settings_.text("logging", "log_filename_template"), task, try_number);
}

Path LogStore::file_for(const Callback& callback) const { return own_log_folder(settings_) / callback_part(callback); }

Path LogStore::name_of(const Path& file) const {
  return file.lexically_relative(settings_.path("logging", "base_log_folder"));
}

void LogStore::append(const Path& log, std::string_view text) const {
  append_to_log(settings_.path("logging", "base_log_folder") / log, text);
}

void LogStore::remove_run(const RunKey& run, const std::vector<TaskInstance>& tasks) const {
  // `log_filename_template` may put these outside the run's folder.
  for (const TaskInstance& task : tasks) {
    for (int number = 0; number <= task.try_number; ++number) remove(file_for(task, number));
  }
  remove_all(own_log_folder(settings_) / run_part(run));
}

std::shared_ptr<const LogReader> LogStore::open(const TaskInstance& task, int try_number) const {
  // A try that has yet to write anything must not be shown what Airflow wrote under the same name.
  Instant since = Instant::min();
  if (try_number > task.try_number) since = Instant::max();
  if (try_number == task.try_number && task.attempt_id) since = task.start_date.value_or(since);
  const auto named_by = [&](std::string_view pattern) {
    return find_log(settings_, task_part(pattern, task, try_number), since);
  };
  const Path chosen = named_by(settings_.text("logging", "log_filename_template"));
  // It may have been written before the template was set.
  const Path usual = named_by(find_known_setting({"logging", "log_filename_template"})->fallback);
  std::error_code absent;
  return std::make_shared<FileReader>(!exists(chosen, absent) && exists(usual, absent) ? usual : chosen);
}

std::shared_ptr<const LogReader> LogStore::open(const Callback& callback) const {
  return std::make_shared<FileReader>(find_log(settings_, callback_part(callback), Instant::min()));
}

}  // namespace etesian
