#include "runner/output.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "config/known_settings.hpp"

namespace etesian {
namespace {

/// Without a mode, the umask decides.
struct LogModes {
  std::optional<int> file, folder;
};

LogModes& log_modes() {
  static LogModes modes;
  return modes;
}

/// If this fails, opening the log says why.
void make_log_folder(const Path& folder) {
  if (access(folder.c_str(), F_OK) == 0 || errno != ENOENT || !folder.has_relative_path()) return;
  make_log_folder(folder.parent_path());
  const std::optional<int> mode = log_modes().folder;
  if (mkdir(folder.c_str(), mode.value_or(0777)) == 0 && mode) chmod(folder.c_str(), *mode);
}

}  // namespace

std::string log_line(std::string_view level, std::string_view text) {
  const Instant now = clock_now();
  static const TimeZone local = cctz::local_time_zone();
  return fmt::format("[{},{}] {} - {}\n", cctz::format("%Y-%m-%d %H:%M:%S", now, local),
                     cctz::format("%E3f", now, local), level, text);
}

void log_event(std::string_view level, std::string_view text) {
  std::ignore = write_all(STDOUT_FILENO, log_line(level, Masker().mask(text)));
}

void set_log_modes(const Settings& settings) {
  log_modes() = {parse_mode(settings.text("logging", "file_task_handler_new_file_permissions")),
                 parse_mode(settings.text("logging", "file_task_handler_new_folder_permissions"))};
}

Descriptor open_log(const Path& file) {
  make_log_folder(file.parent_path());
  const std::optional<int> mode = log_modes().file;
  Descriptor log = open_file(file, O_WRONLY | O_CREAT | O_APPEND, mode.value_or(0666));
  if (mode) fchmod(log.get(), *mode);
  return log;
}

void append_to_log(const Path& file, std::string_view text) {
  try {
    std::ignore = write_all(open_log(file).get(), text);
  } catch (const Failure&) {
    // A full disk costs lines of the log, not the task.
    return;
  }
}

void Log::say(std::string_view level, std::string_view text) {
  flush();
  emit(masker.mask(log_line(level, text)));
}

void Log::flush() {
  emit(masker.finish());
  if (!tail_.empty() && tail_.back() != '\n') emit("\n");
}

void Log::emit(const std::string& text) {
  if (text.empty()) return;
  // A full disk costs lines of the log, not the task.
  if (file) std::ignore = write_all(file.get(), text);
  if (path) append_to_log(*path, text);
  if (echo) {
    unechoed_ += text;
    if (unechoed_.size() > size_t{1} << 20) unechoed_ += '\n';
    if (const size_t end = unechoed_.rfind('\n') + 1; end > 0) {
      echo(unechoed_.substr(0, end));
      unechoed_.erase(0, end);
    }
  }
  constexpr size_t kept = 16384;
  tail_ += text;
  if (tail_.size() > 2 * kept) tail_.erase(0, tail_.size() - kept);
}

std::shared_ptr<Output> Output::follow(EventLoop& loop, Descriptor pipe) {
  auto output = std::make_shared<Output>();
  fcntl(pipe.get(), F_SETFL, O_NONBLOCK);
  output->pipe_ = std::move(pipe);
  output->reading_ = loop.on_readable(output->pipe_.get(), [output] { output->read_once(); });
  return output;
}

void Output::drain() {
  // Bounded, since a process in the background may never stop writing. No pipe holds more.
  for (int reads = 0; reads < 32 && read_once(); ++reads) {
  }
}

bool Output::read_once() {
  if (has_ended()) return false;
  std::array<char, 65536> buffer;
  const ssize_t count = read(pipe_.get(), buffer.data(), buffer.size());
  if (count > 0) {
    const std::string_view bytes(buffer.data(), count);
    if (on_data) on_data(bytes);
    log->write(bytes);
    return true;
  }
  if (count < 0 && errno == EAGAIN) return false;
  reading_.reset();
  pipe_.close();
  log->flush();
  if (const auto handler = std::exchange(on_end, nullptr)) handler();
  return false;
}

}  // namespace etesian
