#pragma once

#include "config/secrets.hpp"
#include "process/event_loop.hpp"

namespace etesian {

/// "[2024-03-05 06:30:00,123] INFO - text", as Python's lines in the same log look.
[[nodiscard]] std::string log_line(std::string_view level, std::string_view text);

/// Prints a line of the service's own log.
void log_event(std::string_view level, std::string_view text);

/// Gives the logs that this process makes from now on the permissions that the settings ask for, whatever the umask.
/// Call it before any thread starts.
void set_log_modes(const Settings& settings);

/// Opens a log to append to, making its folders. Throws a Failure if it cannot.
[[nodiscard]] Descriptor open_log(const Path& file);

/// Drops the text if it cannot be written.
void append_to_log(const Path& file, std::string_view text);

/// Where a job's output goes, masked: to a file, a listener, and a short tail for error messages.
class Log {
 public:
  Descriptor file;
  /// In place of `file`, opened for each write: there can be more triggers than descriptors.
  std::optional<Path> path;
  /// Gets whole lines.
  std::function<void(const std::string&)> echo;
  Masker masker;

  void write(std::string_view bytes) { emit(masker.feed(bytes)); }
  /// Adds a line of our own.
  void say(std::string_view level, std::string_view text);
  void flush();
  [[nodiscard]] const std::string& tail() const { return tail_; }

 private:
  void emit(const std::string& text);

  std::string tail_, unechoed_;
};

/// The pipe that a process prints to. It is read until every writer has gone, even after its owner lets go, so that a
/// process left in the background is not killed by its next line.
class Output {
 public:
  /// Takes the end to read.
  [[nodiscard]] static std::shared_ptr<Output> follow(EventLoop& loop, Descriptor pipe);

  std::shared_ptr<Log> log = std::make_shared<Log>();
  /// Both are optional. `on_data` gets the bytes unmasked.
  std::function<void(std::string_view)> on_data;
  std::function<void()> on_end;

  /// Reads what is in the pipe now.
  void drain();
  [[nodiscard]] bool has_ended() const { return reading_ == nullptr; }

 private:
  bool read_once();

  Descriptor pipe_;
  Subscription reading_;
};

}  // namespace etesian
