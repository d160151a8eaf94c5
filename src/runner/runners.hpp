#pragma once

#include <list>
#include <set>

#include "config/secrets.hpp"
#include "process/channel.hpp"
#include "process/family.hpp"
#include "protocol/job_result.hpp"
#include "protocol/job_spec.hpp"
#include "protocol/requests.hpp"
#include "protocol/runner_message.hpp"

namespace etesian {

struct JobHandlers {
  /// Called once, from the loop. The outcome is Interrupted or NotStarted if its runner died.
  std::function<void(JobResult result)> on_result;
  /// May be left out for a transient job.
  RequestHandler on_request;
  std::function<void(const std::string& lines)> on_output;
};

/// The engine's side of the runners: its own, started on first use, and those that earlier schedulers left working.
class Runners {
 public:
  /// With a `root` to keep their folders in, runners outlive this process. `on_request` answers for warm interpreters,
  /// and for jobs that have no handler of their own.
  Runners(EventLoop& loop, const Settings& settings, std::optional<Path> root, RequestHandler on_request);
  Runners(const Runners&) = delete;
  Runners& operator=(const Runners&) = delete;
  ~Runners();

  /// Commit an attempt before starting it: after a crash we can look for a recorded attempt, but not for an
  /// unrecorded process.
  ///
  /// A job that meets a Shortage waits here for room, and is tried again less and less often.
  void start(const std::string& id, JobSpec spec, JobHandlers handlers);
  /// Starts a job of which nothing is stored, and acknowledges its result. Returns its id, which starts with `purpose`.
  std::string start_transient(std::string_view purpose, JobSpec spec, JobHandlers handlers);
  /// Does nothing for a job that has ended.
  void stop(const std::string& id) { stop(id, false); }
  /// Stops every job but the transient ones, as `Job::shut_down` does, and returns their ids.
  std::vector<std::string> shut_down_attempts();
  [[nodiscard]] bool is_running(const std::string& id) const { return open_.contains(id); }
  /// Whether the job has yet to end, or its result to be acknowledged.
  [[nodiscard]] bool has(const std::string& id) { return open_.contains(id) || link_of(id) != nullptr; }
  /// Moves the `kill_at` that the job was started with.
  void renew(const std::string& id, Duration kill_at);
  /// The result is stored, so the runner can forget it.
  void acknowledge(const std::string& id);

  /// Finds what became of the attempts that the store has as open. Those of a dead runner are reported only once every
  /// process of theirs is dead too.
  void recover(std::map<std::string, JobHandlers> open);
  /// Kills all that our own runner has started, background processes of finished tasks included. It waits for none
  /// that it may not kill.
  void destroy_own();

 private:
  struct Link {
    std::string name;
    /// Null once the runner is known to be dead.
    std::unique_ptr<Channel> channel;
    /// 0 for one that another scheduler started.
    pid_t pid = 0;
    /// Started and not yet acknowledged.
    std::set<std::string> jobs;
    /// False for our own runner until it has spoken. If it dies before that, it has started nothing.
    bool has_greeted = true;

    void send(const RunnerMessage& message) const {
      if (channel) channel->send(message);
    }
  };

  /// A job that has no result yet.
  struct Open {
    JobHandlers handlers;
    bool is_transient = false;
    /// Kept to start it again. Null for a trigger, since there can be thousands; for a recovered job; and after a stop.
    std::unique_ptr<JobSpec> spec;
    /// Set while it waits for room.
    Subscription next_start;
    Duration pause{};
    /// What `why` has been told about its wait, such as "waits for room to start: ...".
    std::string obstacle;
    /// Its first process. We keep this if its runner has no journal, to kill the job should the runner die.
    std::optional<SessionLeader> session;
    /// Set while processes that we cannot kill outlive its runner.
    Subscription next_look;
  };

  void send_start(const std::string& id, JobSpec spec);
  void stop(const std::string& id, bool shuts_down);
  /// Gives the result, unless it tells of a Shortage that the job can wait out.
  void conclude(const std::string& id, JobResult result);
  void tell_obstacle(const std::string& id, const std::string& text);
  void report_when_gone(const std::string& id, Family family);

  Link& own_link();
  void listen_to(Link& link);
  void handle(Link& link, RunnerMessage message);
  /// Kills what a dead runner has left, and reports its jobs' results. False if its journal may have lost entries.
  bool bury(Link& link, const std::map<std::string, JobHandlers>* claimed, bool awaits_survivors = true);
  void deliver(const std::string& id, JobResult result);
  void retire_unused();
  Link* link_of(const std::string& id);

  EventLoop& loop_;
  const Settings& settings_;
  std::optional<Path> root_;
  RequestHandler on_request_;
  std::list<Link> links_;
  Link* own_ = nullptr;
  std::map<std::string, Open> open_;
  /// The last shortage that was logged, and when.
  std::string last_shortage_;
  std::chrono::steady_clock::time_point last_shortage_at_;
};

}  // namespace etesian
