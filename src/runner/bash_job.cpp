#include "runner/bash_job.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <boost/locale/utf.hpp>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "process/airflow_command.hpp"

namespace etesian {
namespace {

constexpr size_t largest_xcom = size_t{64} << 20;

bool is_python_space(char32_t letter) {
  return (letter >= 0x09 && letter <= 0x0D) || (letter >= 0x1C && letter <= 0x20) ||
         (letter >= 0x2000 && letter <= 0x200A) ||
         std::u32string_view(U"\x85\xA0\u1680\u2028\u2029\u202F\u205F\u3000").find(letter) != std::u32string_view::npos;
}

/// Python's `line.decode(errors="backslashreplace").rstrip()`, which is what Airflow pushes.
std::string as_pushed(std::string_view line) {
  namespace utf = boost::locale::utf;
  std::string text;
  size_t kept = 0;
  for (const char* at = line.begin(); at != line.end();) {
    const char* start = at;
    const utf::code_point letter = utf::utf_traits<char>::decode(at, line.end());
    if (letter == utf::illegal || letter == utf::incomplete) {
      text += fmt::format("\\x{:02x}", static_cast<unsigned char>(*start));
      at = start + 1;
    } else {
      text.append(start, at);
    }
    if (!is_python_space(letter)) kept = text.size();
  }
  text.resize(kept);
  return text;
}

/// Whatever keeps us from making our own files is our trouble, and not the task's.
[[noreturn]] void fail_to_make(std::string_view what, const Path& folder) {
  const std::string reason = std::generic_category().message(errno);
  throw Shortage(fmt::format("cannot make {} in {}: {}", what, folder.string(), reason));
}

}  // namespace

BashJob::~BashJob() {
  if (scratch_) context_.cleaner.remove(std::move(*scratch_));
}

Path BashJob::working_folder() {
  if (command_.cwd) {
    std::error_code ignored;
    if (std::filesystem::is_directory(*command_.cwd, ignored)) return *command_.cwd;
    throw Failure(fmt::format("cwd '{}' is not a folder", *command_.cwd));
  }
  const Path parent = temporary_folder(context_.settings.environment());
  std::string name = parent / "airflowtmpXXXXXX";
  if (mkdtemp(name.data()) == nullptr) fail_to_make("a folder for the command", parent);
  return scratch_.emplace(name);
}

std::string BashJob::write_script(const Path& folder) {
  const bool is_in_cwd = command_.script_is_in_cwd && access(folder.c_str(), W_OK) == 0;
  const Path place = is_in_cwd ? folder : absolute(temporary_folder(context_.settings.environment()));
  std::string name = place / "tmpXXXXXX.sh";
  const Descriptor file(mkostemps(name.data(), 3, O_CLOEXEC));
  if (file) script_ = name;
  if (!file || !write_all(file.get(), command_.command)) fail_to_make("a file for the script", place);
  return is_in_cwd ? script_->filename() : *script_;
}

void BashJob::finish(JobResult result) {
  // The script goes before the result does, since the next task may list the same folder.
  if (script_) unlink(script_->c_str());
  Job::finish(std::move(result));
}

void BashJob::start(BashCommand command) {
  command_ = std::move(command);
  const Environment& own = context_.settings.environment();
  Environment environment = command_.inherits_env ? own : Environment{*own.find(runner_mark)};
  for (const auto& [name, value] : command_.env) environment[name] = value;
  environment[attempt_mark] = id_;
  put_airflow_command_first(environment, airflow_command_folder(own));

  auto [to_read, to_write] = make_pipe();
  Program bash{
      {"bash", "-c", command_.command}, std::move(environment), working_folder(), {-1, to_write.get(), to_write.get()}};
  if (command_.is_script) bash.words = {"bash", write_script(*bash.folder)};
  const pid_t pid = context_.spawn_in(family_, bash);
  log_->say("INFO", "Running command: " + command_.command);
  adopt(pid, [this](int status) {
    status_ = status;
    conclude();
  });
  output_ = Output::follow(context_.loop, std::move(to_read));
  output_->log = log_;
  output_->on_end = [this] { conclude(); };
  if (command_.pushes_xcom) output_->on_data = [this](std::string_view bytes) { keep_last_line(bytes); };
  if (const std::optional<Duration> limit = command_.timeout) {
    task_limit_.start(*limit, [this, limit] {
      has_timed_out_ = !is_ending();
      terminate("AirflowTaskTimeout: timed out after " + describe(*limit));
    });
  }
}

void BashJob::keep_last_line(std::string_view bytes) {
  const size_t newline = bytes.substr(0, bytes.size() - 1).rfind('\n');
  if (newline != std::string_view::npos || last_line_.ends_with('\n')) last_line_.clear();
  if (last_line_.size() > largest_xcom) {
    last_line_.back() = bytes.back();
  } else {
    last_line_ += bytes.substr(newline + 1);
  }
}

void BashJob::conclude() {
  if (!status_ || is_ending()) return;
  const std::string ending = "the command " + describe_exit(*status_);
  // What it had started would otherwise overlap the next try.
  if (WIFSIGNALED(*status_)) return abandon(ending);
  if (!output_->has_ended()) return;

  JobResult result{Ending::Failed, ending};
  if (std::ranges::count(command_.skip_exit_codes, WEXITSTATUS(*status_)) > 0) {
    result.outcome = Ending::Skipped;
  } else if (*status_ == 0 && last_line_.size() > largest_xcom) {
    result.error = "the last line of output is over the XCom size limit of 64 MiB; set do_xcom_push=False";
  } else if (*status_ == 0) {
    result = {Ending::Success};
    if (command_.pushes_xcom) result.xcoms.emplace_back("return_value", to_text(as_pushed(last_line_)));
  }
  const bool has_failed = result.outcome == Ending::Failed;
  log_->say(has_failed ? "ERROR" : "INFO", result.error.value_or(ending));
  if (has_failed && terminate_family()) return finish_when_gone(std::move(result), grace_left());
  finish(std::move(result));
}

void BashJob::terminate(const std::string& why) {
  if (is_ending()) return;
  terminate_family();
  finish_when_gone(abandoned_result(why), grace_left());
}

}  // namespace etesian
