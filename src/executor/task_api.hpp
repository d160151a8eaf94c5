#pragma once

#include "core/commands.hpp"
#include "loader/helper_jobs.hpp"

namespace etesian {

/// The attempt that makes a request. A DAG's callback may have no task.
struct Asker {
  Run run;
  std::optional<TaskInstance> task;
};

/// The API that tasks call: it answers an attempt's requests (docs/protocol.md), from this machine or from a worker.
class TaskApi {
 public:
  /// With `is_task_test`, XComs and the task's state are kept in memory, and nothing else about the attempt is stored.
  TaskApi(EventLoop& loop, const Settings& settings, Store& store, Requests& requests, DagSource& source,
          HelperJobs& helpers, SubmitCommand submit, bool is_task_test = false)
      : loop_(loop),
        settings_(settings),
        store_(store),
        requests_(requests),
        source_(source),
        helpers_(helpers),
        submit_(std::move(submit)),
        is_task_test_(is_task_test) {}

  /// A bad request gets an error reply. A StoreFailure is thrown, since asking again may work.
  void answer(const Asker& asker, const Json& message, const Respond& respond);
  /// Makes one run, however often an attempt repeats the request with this number.
  void trigger(const Asker& asker, int request_number, TriggerRun command, std::function<void(const Answer&)> then);

 private:
  // One for each request that needs an attempt.
  void handle(const Asker& asker, const request::XComSet& asked, const Respond& respond);
  void handle(const Asker& asker, const request::XComDelete& asked, const Respond& respond);
  void handle(const Asker& asker, const request::TaskStateGet& asked, const Respond& respond);
  void handle(const Asker& asker, const request::TaskStateSet& asked, const Respond& respond);
  void handle(const Asker& asker, const request::TaskStateDelete& asked, const Respond& respond);
  void handle(const Asker& asker, const request::RunIsLatest& asked, const Respond& respond);
  void handle(const Asker& asker, const request::ApprovalAsk& asked, const Respond& respond);
  void handle(const Asker& asker, const request::ApprovalGet& asked, const Respond& respond);
  void handle(const Asker& asker, const request::ApprovalAnswer& asked, const Respond& respond);
  void handle(const Asker& asker, const request::TaskObstacle& asked, const Respond& respond);
  void handle(const Asker& asker, const request::RenderedSet& asked, const Respond& respond);
  void handle(const Asker& asker, const request::RunTrigger& asked, const Respond& respond);

  void add_test_xcom(const Asker& asker, const XComQuery& query, Reply& reply) const;
  /// Starts over while the target's file is loading again, since `conf` must fit the params that it has then.
  void submit_once_loaded(const TriggerRun& command, std::function<void(const Answer&)> then);

  EventLoop& loop_;
  const Settings& settings_;
  Store& store_;
  Requests& requests_;
  DagSource& source_;
  HelperJobs& helpers_;
  SubmitCommand submit_;
  bool is_task_test_;
  std::map<std::string, XCom> test_xcoms_;
  std::map<std::string, std::string> test_state_;
};

}  // namespace etesian
