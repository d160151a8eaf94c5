#pragma once

#include "loader/dag_source.hpp"
#include "loader/inputs.hpp"

namespace etesian {

/// Python jobs that belong to no run. They are not stored, so after a crash whoever needs an answer asks again.
class HelperJobs {
 public:
  using Then = std::function<void(const Result<JobResult>&)>;

  HelperJobs(EventLoop& loop, const Settings& settings, Runners& runners, Requests& requests, DagSource& source,
             const Inputs& inputs)
      : loop_(loop), settings_(settings), runners_(runners), requests_(requests), source_(source), inputs_(inputs) {}

  /// Gives the job's result, or why there is none: it raised, crashed or passed `[core] dagbag_import_timeout`. The job
  /// imports the file of `dag`, if there is one. What listeners print when told of events goes to our standard output.
  void run(JobKind kind, const Dag* dag, Json details, Then then);
  /// The same, but it waits for the result, as a subcommand can.
  [[nodiscard]] Result<JobResult> run(JobKind kind, Json details);
  /// Gives why the DAG's params refuse the conf, or nothing if they accept it.
  void check_conf(const Dag& dag, const std::string& conf, std::function<void(std::optional<std::string>)> then);
  /// Gives the answer to an approval with its form's defaults filled in, or throws a Failure that names the bad field.
  [[nodiscard]] std::string checked_input(const std::string& form, const std::string& input);
  /// Has the program of a C++ file build its DAG anew. The result has the document, perhaps with no other task.
  void load_task(const Path& program, const Path& file, const TaskInstance& task, bool after_plugins,
                 std::function<void(JobResult)> then);
  /// Answers a request of a job that is no attempt, however long the store takes to come back.
  void answer(const Json& request, const Respond& respond);

  /// Calls `start(then)`, and runs the loop until `then` has been given a Value.
  template <class Value, class Start>
  [[nodiscard]] Value wait_for(const Start& start) {
    std::optional<Value> value;
    start([&](const Value& given) { value.emplace(given); });
    loop_.run_until([&] { return value.has_value(); });
    return std::move(value).value();
  }

 private:
  void check(JobPayload payload, std::function<void(JobResult)> then);

  EventLoop& loop_;
  const Settings& settings_;
  Runners& runners_;
  Requests& requests_;
  DagSource& source_;
  const Inputs& inputs_;
};

/// `[core] dagbag_import_timeout`, which also limits every helper job. Nothing if it is turned off.
[[nodiscard]] std::optional<Duration> import_time_limit(const Settings& settings);

}  // namespace etesian
