#pragma once

#include "process/channel.hpp"
#include "process/spawn.hpp"
#include "runner/janitor.hpp"
#include "runner/output.hpp"

namespace etesian {

/// The variables by which processes are traced back to their attempt and their runner.
constexpr const char* attempt_mark = "ETESIAN_ATTEMPT";
constexpr const char* runner_mark = "ETESIAN_RUNNER";

class Job;

/// What the jobs of a runner share.
struct Workshop {
  EventLoop& loop;
  const Settings& settings;
  std::function<void(Job&)> on_result, on_request;
  /// What to call when a process exits.
  std::map<pid_t, std::function<void(int status)>> exits;
  /// Python processes that may still be alive.
  std::set<pid_t> pythons;
  Janitor janitor;

  void report_exit(pid_t pid, int status);
  /// How long a process has between being asked to end and being killed.
  [[nodiscard]] Duration grace() const { return settings.seconds("core", "killed_task_cleanup_time"); }
};

/// One piece of users' code in a process of its own. It gives one result.
class Job {
 public:
  Job(Workshop& shop, std::string id, std::shared_ptr<Log> log);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  virtual ~Job();

  /// Ends its processes, gently at first.
  virtual void stop() = 0;
  /// Answers the request that it is waiting on.
  virtual void reply(const Json& /*message*/) {}
  /// Hides these in what it prints from now on.
  virtual void learn(const Secrets& secrets) { log_->masker.add(secrets); }
  virtual void lose_engine() {}
  /// Gives a failure as the result, once all its processes are dead.
  void abandon(const std::string& error);

  void keep_rendered(const Json& members);
  /// What its templates gave, masked, the first time that this is asked while it runs. Otherwise null.
  [[nodiscard]] Json take_early_rendered();

  [[nodiscard]] const std::string& id() const { return id_; }
  [[nodiscard]] Log& log() { return *log_; }
  /// Null until it has ended.
  [[nodiscard]] const Json& result() const { return result_; }
  /// Null unless it waits for an answer.
  [[nodiscard]] const Json& request() const { return request_; }

 protected:
  void adopt(pid_t pid, std::function<void(int status)> on_exit);
  void ask(Json request);
  /// Kills its processes but `spared` after `patience`, and finishes when they are gone.
  void finish_when_gone(Json result, Duration patience = {}, pid_t spared = 0);
  void finish(Json result);
  [[nodiscard]] bool is_ending() const { return sweep_ != nullptr || !result_.is_null(); }

  Workshop& shop_;
  std::string id_;
  std::shared_ptr<Log> log_;
  std::shared_ptr<Output> output_;
  Family family_;
  pid_t pid_ = 0;
  Subscription deadline_;
  Json request_;
  /// What its templates gave. It goes with the result, however the job ends.
  Json rendered_;

 private:
  void note_secrets(Json& result);

  int asked_ = 0;
  bool is_rendered_told_ = false;
  /// The secrets in what it has asked the engine to store.
  Secrets passed_on_;
  Subscription sweep_;
  Json result_;
};

[[nodiscard]] Json failed_result(const std::string& error);

}  // namespace etesian
