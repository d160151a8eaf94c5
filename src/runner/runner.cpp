#include "runner/runner.hpp"

#include <fmt/format.h>
#include <malloc.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <thread>

#include "process/airflow_command.hpp"
#include "protocol/methods.hpp"
#include "protocol/runner_message.hpp"
#include "runner/bash_job.hpp"
#include "runner/interpreter_pool.hpp"
#include "runner/journal.hpp"
#include "runner/program.hpp"
#include "runner/subprocess_link.hpp"
#include "runner/triggerer.hpp"

namespace etesian {
namespace {

constexpr int engine_descriptor = 3;
constexpr int listener_descriptor = 4;

/// Enough to start one more job, and still to look for the processes of those that have started.
bool has_spare_descriptors() {
  std::array<Descriptor, 16> spares;
  return std::ranges::all_of(
      spares, [](Descriptor& spare) { return static_cast<bool>(spare = Descriptor(dup(STDIN_FILENO))); });
}

Duration time_until(Duration kill_at) {
  return kill_at - std::chrono::floor<Duration>(std::chrono::steady_clock::now().time_since_epoch());
}

std::optional<std::string> lack_of_airflow_command(const Settings& settings, const JobSpec& spec) {
  const Path folder = airflow_command_folder(settings.environment());
  try {
    install_airflow_command(folder);
    return std::nullopt;
  } catch (const std::exception& error) {
    // Files can still be loaded and checked where nothing can be written.
    const bool is_task = !spec.log.empty() || spec.bash;
    if (std::error_code absent; !is_task && !exists(symlink_status(folder, absent))) return std::nullopt;
    return fmt::format("{}; set TMPDIR to a folder that this user can write in", error.what());
  }
}

/// Throws a Shortage, unless the fault lies in the task's own name.
Descriptor open_log_or_wait(const Path& file) {
  try {
    return open_log(file);
  } catch (const Failure& failure) {
    std::error_code error;
    std::ignore = status(file, error);
    if (error == std::errc::filename_too_long) throw;
    throw Shortage(failure.diagnostic().cause, "make room for [logging] base_log_folder, and let etesian write there");
  }
}

class Runner {
 public:
  Runner(const Settings& settings, const std::optional<Path>& folder)
      : context_{loop_, settings, [this](Job& job) { report(job); },
                 [this](Job& job) { ask(job.id(), job.request()); }},
        interpreters_(context_, [this](const JobPayload& job) { return warm_up(job); }),
        triggerers_(context_),
        subprocesses_(
            loop_, settings, [this](const std::string& id, const Secrets& secrets) { mask_for(id, secrets); },
            [this](pid_t pid) { return limit_for(pid); }),
        reaping_(loop_.on_signal(SIGCHLD, [this] { reap(); })),
        terminating_(loop_.on_signal(SIGTERM, [this] { shut_down(); })),
        // Gives back what a large document or XCom left on the heap.
        trimming_(loop_.every(std::chrono::seconds(1), [] { malloc_trim(0); })),
        showing_(loop_.every(std::chrono::seconds(1), [this] { show_progress(); })) {
    // Orphans become our children, so we learn of their exits and none is left a zombie.
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    ProcessMark::of_runner(context_.name()).put_on(0);
    context_.on_start = [this](Job& job, pid_t pid) { note_start(job, pid); };
    if (folder) {
      journal_.emplace(*folder, settings);
      listening_ = loop_.on_readable(listener_descriptor, [this] { accept_engine(); });
    }
    connect(Descriptor(engine_descriptor));
    tell({.op = RunnerOp::Hello, .jobs = Names{}});
  }

  void run() {
    const auto is_needed = [](const auto& entry) { return !entry.second.job->result() || !entry.second.is_safe; };
    const auto is_running = [](const auto& entry) { return !entry.second.job->result(); };
    loop_.run_until([&] {
      if (shutting_down_) return is_out_of_time_ || std::ranges::none_of(jobs_, is_running);
      return !engine_->is_open() && std::ranges::none_of(jobs_, is_needed);
    });
    // The journal has any job that is left as started, so the scheduler takes it as interrupted.
    if (shutting_down_) Family(ProcessMark::of_runner(context_.name())).destroy();
    interpreters_.clear();
    jobs_.clear();
    triggerers_.clear();
    wait_for_pythons();
  }

 private:
  struct Entry {
    std::shared_ptr<Job> job;
    /// Jobs on the same line can share a Python child: a try, and its callbacks.
    std::string line;
    /// Its result is of use only to the engine that asked.
    bool is_transient = true;
    /// False if only our memory has its result, so that we must not exit before an engine has collected it.
    bool is_safe = true;
    Subscription lease;
    /// The engine wants to hear when it has a process.
    bool confirms_start = false;
    /// The last Job::obstacle that the engine was told of.
    std::string obstacle;
  };

  /// On SIGTERM, jobs get time to clean up. A second SIGTERM ends that time.
  void shut_down() {
    is_out_of_time_ = shutting_down_ != nullptr;
    shutting_down_ = loop_.after(context_.grace() + Family::longest_death, [this] { is_out_of_time_ = true; });
    for (const auto& [id, entry] : jobs_) entry.job->shut_down();
  }

  void note_start(const Job& job, pid_t pid) {
    const Entry& entry = jobs_.at(job.id());
    if (entry.is_transient && !entry.confirms_start) return;
    const SessionLeader leader = SessionLeader::of(pid);
    if (!entry.is_transient) journal_->record_session(job.id(), leader, context_.name());
    if (entry.confirms_start) tell({.op = RunnerOp::Started, .id = job.id(), .pid = leader.pid, .began = leader.began});
  }

  /// A subprocess that cannot name its attempt may belong to any job, so all of them mask its secrets.
  void mask_for(const std::string& asker, const Secrets& secrets) {
    for (const auto& [id, entry] : jobs_) {
      if (id == asker || !jobs_.contains(asker)) entry.job->learn(secrets);
    }
  }

  TimeLimit* limit_for(pid_t pid) {
    for (const auto& [id, entry] : jobs_) {
      if (TimeLimit* limit = entry.job->limit_for(pid)) return limit;
    }
    return nullptr;
  }

  void connect(Descriptor socket) {
    engine_ = std::make_unique<Channel>(loop_, std::move(socket));
    engine_->on_message = [this](Json& message) { handle(read_message<RunnerMessage>(std::move(message))); };
    engine_->on_close = [this] {
      for (const auto& [id, entry] : jobs_) {
        entry.job->lose_engine();
        if (entry.is_transient && !(journal_ && id.starts_with("warm-"))) entry.job->stop();
      }
    };
  }

  void accept_engine() {
    Descriptor socket(accept4(listener_descriptor, nullptr, nullptr, SOCK_CLOEXEC));
    if (!socket) return;
    // The last engine's final messages come first, since the new one takes a job that we don't list as never started.
    engine_->drain();
    connect(std::move(socket));
    Names ids;
    for (auto& [id, entry] : jobs_) {
      entry.obstacle.clear();
      if (!entry.is_transient) ids.push_back(id);
    }
    for (const auto& [id, entry] : jobs_) {
      if (entry.job->result()) send_result(id, *entry.job->result());
      if (!entry.job->request().is_null()) ask(id, entry.job->request());
    }
    // Last, so that the engine has every result before it judges any timeout.
    tell({.op = RunnerOp::Hello, .jobs = ids});
  }

  void handle(const RunnerMessage& message) {
    const auto found = jobs_.find(message.id);
    if (found == jobs_.end()) {
      if (message.op == RunnerOp::Start) start(message.id, read_message<JobSpec>(message));
      return;
    }
    Job& job = *found->second.job;
    if (message.op == RunnerOp::Stop) {
      message.shuts_down == true ? job.shut_down() : job.stop();
    } else if (message.op == RunnerOp::Renew) {
      lease(found->second, message.kill_at.value());
    } else if (message.op == RunnerOp::Reply) {
      job.learn(message.mask.value_or(Secrets{}));
      if (job.awaits(message.number.value_or(0))) job.reply(message.message);
    } else if (message.op == RunnerOp::Ack && job.result()) {
      if (journal_) journal_->forget(message.id);
      jobs_.erase(found);
    }
  }

  /// Why the job cannot start now. If nothing is in its way, the journal has it as started.
  std::optional<std::string> admit(const std::string& id, const JobSpec& spec) {
    // A task that is cleaning up may need a secrets backend's answer, which is a transient job.
    if (shutting_down_ && (spec.trigger || !spec.transient)) return "the runner is stopping";
    if (!has_spare_descriptors()) return "too many files are open; raise `ulimit -n`, or lower [core] parallelism";
    if (auto fault = lack_of_airflow_command(context_.settings, spec)) return fault;
    if (!journal_ || spec.transient || journal_->record(id, std::nullopt)) return std::nullopt;
    journal_->forget(id);
    return "the runner's journal cannot be written; the disk may be full";
  }

  void start(const std::string& id, JobSpec spec) {
    if (spec.kill_at && time_until(*spec.kill_at) <= Duration::zero()) return send_result(id, {Ending::NotStarted});
    if (const auto obstacle = admit(id, spec)) return send_result(id, not_started_for_now(*obstacle));
    Entry& entry =
        jobs_[id] = {.line = spec.line, .is_transient = !journal_ || spec.transient, .confirms_start = spec.confirm};
    const Secrets secrets = spec.mask.value_or(Secrets{});
    const auto log = std::make_shared<Log>();
    log->masker.add(secrets);
    if (spec.echo == true) log->echo = [this, id](const std::string& text) { echo(id, text); };
    if (spec.trigger) {
      if (!spec.log.empty()) log->path = spec.log;
      const auto trigger = std::make_shared<TriggerJob>(context_, id, log, std::move(*spec.trigger));
      entry.job = trigger;
      triggerers_.serve(*trigger);
      return trigger->learn(secrets);
    }
    std::shared_ptr<BashJob> bash;
    std::shared_ptr<PythonJob> python;
    if (spec.bash) {
      entry.job = bash = std::make_shared<BashJob>(context_, id, log);
    } else {
      entry.job = python = std::make_shared<PythonJob>(context_, id, log, std::move(spec.python.value()),
                                                       spec.limit.value_or(std::nullopt));
    }
    if (spec.kill_at) lease(entry, *spec.kill_at);
    try {
      if (!spec.log.empty()) log->file = open_log_or_wait(spec.log);
      if (spec.rendered) entry.job->keep_rendered(*spec.rendered);
      if (bash) return bash->start(*spec.bash);
      if (spec.joins && reuse_child(*python, spec.line)) return;
      if (!spec.program.empty()) return python->start(start_program(context_, id, spec));
      const bool is_task = !spec.line.empty();
      interpreters_.serve(
          python, spec.warm,
          is_task ? context_.settings.seconds("etesian", "idle_interpreter_timeout") : std::chrono::seconds(2));
    } catch (const Shortage& shortage) {
      entry.job->decline(not_started_for_now(in_one_line(shortage.diagnostic())));
    } catch (const std::exception& error) {
      entry.job->abandon(error.what());
    }
  }

  /// Kept here, so that a worker's task ends in time even if the worker's main process is frozen.
  void lease(Entry& entry, Duration kill_at) {
    entry.lease = loop_.after(time_until(kill_at), [job = entry.job.get()] { job->kill_now("its lease ran out"); });
  }

  /// Lets a callback run in the process that has the task's exception, with the secrets that it has learnt.
  bool reuse_child(PythonJob& job, const std::string& line) {
    for (const auto& [id, entry] : jobs_) {
      auto* earlier = dynamic_cast<PythonJob*>(entry.job.get());
      if (line.empty() || entry.line != line || earlier == nullptr || !earlier->result()) continue;
      PythonChild child = earlier->release_child();
      if (child.channel) child.channel->drain();
      if (!child.channel || !child.channel->is_open()) continue;
      job.log().masker = earlier->log().masker;
      job.start(std::move(child));
      return true;
    }
    return false;
  }

  std::weak_ptr<PythonJob> warm_up(const JobPayload& payload) {
    const std::string id = fmt::format("warm-{}-{}", context_.name(), ++warm_jobs_);
    const auto job = std::make_shared<PythonJob>(context_, id, std::make_shared<Log>(), payload,
                                                 payload.others.get<WarmDetails>().limit);
    jobs_[id].job = job;
    interpreters_.serve(job, std::nullopt, {});
    return job;
  }

  /// A slow reader slows the tasks, as a pipe would.
  void echo(const std::string& id, const std::string& lines) {
    tell({.op = RunnerOp::Output, .id = id, .text = lines});
    engine_->wait_for_room();
  }

  void tell(const RunnerMessage& message) { engine_->send(message); }
  void ask(const std::string& id, const Json& request) {
    tell({.op = RunnerOp::Request, .id = id, .message = request});
  }
  void send_result(const std::string& id, const JobResult& result) {
    tell({.op = RunnerOp::Ended, .id = id, .result = result});
  }

  /// Tells of obstacles and rendered fields, once a second. A shorter task's fields go with its result, in one commit.
  void show_progress() {
    for (auto& [id, entry] : jobs_) {
      if (const std::string& obstacle = entry.job->obstacle(); !obstacle.empty() && obstacle != entry.obstacle) {
        entry.obstacle = obstacle;
        ask(id, request::to_message(request::TaskObstacle{id, obstacle}));
      }
      const Json rendered = entry.job->take_early_rendered();
      if (!rendered.is_null()) ask(id, request::to_message(request::RenderedSet{rendered}));
    }
  }

  void report(Job& job) {
    if (interpreters_.warmed(job)) return loop_.post([this, id = job.id()] { jobs_.erase(id); });
    Entry& entry = jobs_.at(job.id());
    if (!entry.is_transient) entry.is_safe = journal_->record(job.id(), job.result());
    send_result(job.id(), *job.result());
  }

  void reap() {
    int status = 0;
    for (pid_t pid = 0; (pid = waitpid(-1, &status, WNOHANG)) > 0;) context_.report_exit(pid, status);
  }

  /// They exit when their channels close, after any handlers that users' code left for that.
  void wait_for_pythons() {
    const auto began = std::chrono::steady_clock::now();
    while (!context_.pythons.empty()) {
      const auto waited = std::chrono::floor<Duration>(std::chrono::steady_clock::now() - began);
      if (waited >= context_.grace()) return;
      std::this_thread::sleep_for(std::clamp<Duration>(waited / 8, Duration(200), std::chrono::milliseconds(100)));
      reap();
      std::erase_if(context_.pythons, [](pid_t pid) { return pid <= 0 || kill(pid, 0) != 0; });
    }
  }

  EventLoop loop_;
  RunnerContext context_;
  InterpreterPool interpreters_;
  Triggerers triggerers_;
  SubprocessLink subprocesses_;
  std::optional<Journal> journal_;
  std::unique_ptr<Channel> engine_;
  std::map<std::string, Entry> jobs_;
  Subscription reaping_, terminating_, trimming_, showing_, listening_, shutting_down_;
  int warm_jobs_ = 0;
  bool is_out_of_time_ = false;
};

}  // namespace

int run_runner(const Settings& settings, const std::optional<Path>& folder) {
  if (!settings.environment().contains(runner_mark))
    throw Failure("the runner is started by etesian itself, not by hand");
  // One task's log passing a limit on file sizes must not end the others.
  for (const int signal : {SIGPIPE, SIGXFSZ}) std::ignore = std::signal(signal, SIG_IGN);
  mask_configuration(settings);
  Runner(settings, folder).run();
  return 0;
}

}  // namespace etesian
