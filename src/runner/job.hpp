#pragma once

#include "process/channel.hpp"
#include "process/family.hpp"
#include "process/shortage.hpp"
#include "process/spawn.hpp"
#include "protocol/job_result.hpp"
#include "protocol/job_spec.hpp"
#include "runner/output.hpp"
#include "runner/temp_dir_cleaner.hpp"
#include "runner/time_limit.hpp"

namespace etesian {

class Job;

struct RunnerContext {
  EventLoop& loop;
  const Settings& settings;
  std::function<void(Job&)> on_result, on_request;
  /// What to call when a process exits.
  std::map<pid_t, std::function<void(int status)>> exits;
  /// Python processes that may still be alive.
  std::set<pid_t> pythons;
  TempDirCleaner cleaner;
  /// Told when a job has got its process.
  std::function<void(Job&, pid_t)> on_start = [](Job&, pid_t) {};

  /// The value of this runner's mark.
  [[nodiscard]] std::string name() const;
  /// Starts a program that has the family's mark from its first instruction on.
  pid_t spawn_in(const Family& family, const Program& program) const;
  void report_exit(pid_t pid, int status);
  /// How long a process has between being asked to end and being killed.
  [[nodiscard]] Duration grace() const { return settings.seconds("core", "killed_task_cleanup_time"); }
};

/// One piece of users' code in a process of its own. It gives one result.
class Job {
 public:
  Job(RunnerContext& context, std::string id, std::shared_ptr<Log> log);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  virtual ~Job();

  /// Ends its processes, gently at first.
  virtual void stop() = 0;
  /// The same, when it is etesian that must stop: a failure then counts as an interruption.
  void shut_down();
  [[nodiscard]] bool is_shut_down() const { return is_shut_down_; }
  /// Answers the request that it is waiting on.
  virtual void reply(const Json& /*message*/) {}
  /// Hides these in what it prints from now on.
  virtual void learn(const Secrets& secrets) { log_->masker.add(secrets); }
  virtual void lose_engine() {}
  /// Gives a failure as the result, once all its processes are dead.
  void abandon(const std::string& error);
  /// The same, but processes that are still cleaning up are killed at once.
  void kill_now(const std::string& error);
  /// Ends the job with a `not_started_for_now` result. Call it only if none of the user's code has run.
  void decline(JobResult result);

  void keep_rendered(RenderedTemplates more);
  /// The masked template fields of a job that is still running. It gives them only once, and null after that.
  [[nodiscard]] Json take_early_rendered();

  [[nodiscard]] const std::string& id() const { return id_; }
  [[nodiscard]] Log& log() { return *log_; }
  /// Nothing until it has ended.
  [[nodiscard]] const std::optional<JobResult>& result() const { return result_; }
  /// Null unless it waits for an answer.
  [[nodiscard]] const Json& request() const { return request_; }
  /// Whether it waits for the answer to the request with this number.
  [[nodiscard]] bool awaits(int number) const { return !request_.is_null() && number == asked_; }
  /// The job's `execution_timeout`, if it has one and `pid` is one of its processes; else null.
  [[nodiscard]] TimeLimit* limit_for(pid_t pid) {
    return task_limit_.is_started() && family_.mark().is_on(pid) ? &task_limit_ : nullptr;
  }
  /// Why it cannot end, as when a process under `sudo` cannot be killed. Usually empty.
  [[nodiscard]] const std::string& obstacle() const { return obstacle_; }

 protected:
  void adopt(pid_t pid, std::function<void(int status)> on_exit);
  void ask(Json request);
  /// How long its processes still have to clean up. That time starts at the first call.
  Duration grace_left();
  /// Sends SIGTERM, but only once: a second would end the commands that a TERM trap runs. False if nothing is left.
  bool terminate_family(const Spared& spared = {});
  /// Finishes when its processes are gone, and kills those that are left after `patience`.
  void finish_when_gone(JobResult result, Duration patience = {}, Spared spared = {});
  virtual void finish(JobResult result);
  [[nodiscard]] bool is_ending() const { return sweep_ != nullptr || result_.has_value(); }

  RunnerContext& context_;
  std::string id_;
  std::shared_ptr<Log> log_;
  std::shared_ptr<Output> output_;
  Family family_;
  pid_t pid_ = 0;
  Subscription deadline_;
  /// `execution_timeout`. A wait of over 2 s for an answer of ours is not the task's fault, so it doesn't count.
  /// python/etesian/client/engine.py has the same figure.
  TimeLimit task_limit_{context_.loop, std::chrono::seconds(2)};
  Json request_;
  /// The runner has found it past its time limit, which the result is to say.
  bool has_timed_out_ = false;
  /// What its templates gave. It goes with the result, however the job ends.
  std::optional<RenderedTemplates> rendered_;

 private:
  using Clock = std::chrono::steady_clock;

  /// A result that is held back until the job's processes have gone.
  struct Sweep {
    JobResult result;
    Spared spared;
    Clock::time_point began, kill_at;
  };

  void sweep();
  void mask_texts(JobResult& result) const;
  void note_secrets(JobResult& result);

  std::optional<Sweep> ending_;
  std::optional<Clock::time_point> grace_end_;
  bool is_terminated_ = false, is_shut_down_ = false;
  std::string obstacle_;
  int asked_ = 0;
  bool is_rendered_told_ = false;
  /// The secrets in what it has asked the engine to store.
  Secrets passed_on_;
  Subscription sweep_;
  std::optional<JobResult> result_;
};

/// A failure that the runner has decided on, which the log has yet to tell of.
[[nodiscard]] JobResult abandoned_result(const std::string& error);
/// What `why` and the log say while a try is kept open for processes that cannot be killed.
[[nodiscard]] std::string describe_wait_for(const Survivors& survivors);

}  // namespace etesian
