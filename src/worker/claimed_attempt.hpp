#pragma once

#include "executor/dispatcher.hpp"
#include "loader/helper_jobs.hpp"
#include "loader/loader.hpp"
#include "process/file_digests.hpp"
#include "protocol/assignment.hpp"
#include "worker/api_client.hpp"

namespace etesian {

struct WorkerContext {
  EventLoop& loop;
  const Settings& settings;
  std::string worker_name;
  /// Where logs wait to be sent.
  Path spool;
  ApiClient& api;
  Runners& runners;
  /// These know this machine's settings, environment and files, and have nothing stored.
  Requests& requests;
  DagSource& source;
  Inputs& inputs;
  HelperJobs& helpers;
  Loader& loader;
  FileDigests digests;
  std::map<Path, DagFile> programs;
};

/// One attempt on a worker, from its claim until the server has its result or no longer wants it.
class ClaimedAttempt : public std::enable_shared_from_this<ClaimedAttempt> {
 public:
  /// `on_over` is called once. `stays` says that a process is waiting for the try's callbacks.
  ClaimedAttempt(WorkerContext& context, WorkItem item, std::function<void(bool stays)> on_over);
  ClaimedAttempt(const ClaimedAttempt&) = delete;
  ClaimedAttempt& operator=(const ClaimedAttempt&) = delete;
  ~ClaimedAttempt();

  void claim();
  [[nodiscard]] bool is_running() const { return is_running_; }
  [[nodiscard]] bool has_started() const { return has_started_; }
  [[nodiscard]] const std::string& attempt_id() const { return item_.attempt_id; }
  /// There is no answer once the attempt is over.
  void ask(const Json& request, const Respond& respond);

 private:
  using Clock = std::chrono::steady_clock;
  using Then = std::function<void(const Json&)>;

  /// Tries until the server accepts it, or says that the attempt is no longer ours.
  void send(const std::string& tail, const std::shared_ptr<const std::string>& body, Duration patience,
            const Then& then);
  void send_message(const std::string& tail, const Json& message, Duration patience, const Then& then);
  void send_parts(const std::string& name, const std::shared_ptr<const std::string>& text, size_t number, size_t from,
                  const std::function<void()>& then);
  void later(Duration pause, const std::function<void()>& work);

  void start(WorkerJob job);
  void drop_unfit_shortcuts(WorkerJob& job);
  void run(JobSpec spec);
  /// The result that gives the attempt back, if one of the DAG's files here is not the scheduler's.
  std::optional<JobResult> file_fault();
  void end(JobResult result);
  void report();
  [[nodiscard]] Duration kill_at() const;
  void watch_lease();
  void give_up();

  WorkerContext& context_;
  WorkItem item_;
  std::function<void(bool)> on_over_;
  std::string claim_;
  Path log_;
  long long log_sent_ = 0;
  /// As the answer to the claim gives it.
  Duration lease_ = std::chrono::minutes(1);
  /// When the last request that renewed the lease was sent, which is before the server can have counted it.
  Clock::time_point renewed_, last_sent_;
  /// The digests of the DAG's files, by their names in the dags folder.
  std::map<std::string, std::string> files_;
  std::optional<Instant> started_at_;
  std::optional<JobResult> result_;
  bool has_started_ = false, is_running_ = false;
  bool is_reporting_ = false, is_cut_off_ = false, is_disowned_ = false, is_stopped_ = false;
  std::string last_trouble_;
  Subscription ticks_;
  std::list<Subscription> timers_;
};

}  // namespace etesian
