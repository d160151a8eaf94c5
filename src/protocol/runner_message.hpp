#pragma once

#include "config/masker.hpp"
#include "protocol/message.hpp"

namespace etesian {

/// The engine sends those from Start to Ack, and the runner the rest. One from a newer release is Unknown, and ignored.
enum class RunnerOp { Unknown, Start, Renew, Stop, Reply, Ack, Hello, Started, Request, Output, Ended };
NLOHMANN_JSON_SERIALIZE_ENUM(RunnerOp, {{RunnerOp::Unknown, nullptr},
                                        {RunnerOp::Start, "start"},
                                        {RunnerOp::Renew, "renew"},
                                        {RunnerOp::Stop, "stop"},
                                        {RunnerOp::Reply, "reply"},
                                        {RunnerOp::Ack, "ack"},
                                        {RunnerOp::Hello, "hello"},
                                        {RunnerOp::Started, "started"},
                                        {RunnerOp::Request, "request"},
                                        {RunnerOp::Output, "output"},
                                        {RunnerOp::Ended, "ended"}})

/// What the engine and a runner say to each other about the job `id`.
struct RunnerMessage {
  RunnerOp op = RunnerOp::Unknown;
  std::string id;
  /// Renew: the new JobSpec::kill_at.
  std::optional<Duration> kill_at;
  /// Stop: it is etesian that must stop, so a failure counts as an interruption.
  std::optional<bool> shuts_down;
  /// Request: the job's request. Reply: its answer, with the request's `number` and the secrets that it reveals.
  Json message;
  std::optional<int> number;
  std::optional<Secrets> mask;
  /// Hello: the attempts that the runner has.
  std::optional<std::vector<std::string>> jobs;
  /// Started: the job's first process, as a SessionLeader.
  std::optional<long long> pid, began;
  /// Output: whole lines, masked.
  std::string text;
  /// Ended: a JobResult. The runner keeps it until the Ack.
  Json result;
  /// Start: a JobSpec.
  Json others;
};
BOOST_DESCRIBE_STRUCT(RunnerMessage, (),
                      (op, id, kill_at, shuts_down, message, number, mask, jobs, pid, began, text, result))

/// Between a runner and a process of one of its tasks, on a connection of its own.
struct SubprocessMessage {
  /// Secrets to hide in the log of this attempt, or of every attempt if it is "".
  std::optional<std::string> id;
  Secrets mask;
  /// The process waits for the service until it closes the connection.
  bool waits = false;
  /// The runner's answer to any other message: how much time the task's `execution_timeout` has not counted.
  std::optional<Duration> lost;
  Json others;
};
BOOST_DESCRIBE_STRUCT(SubprocessMessage, (), (id, mask, waits, lost))

}  // namespace etesian
