#include <gtest/gtest.h>

#include <set>

#include "base/files.hpp"
#include "base/text.hpp"
#include "protocol/assignment.hpp"
#include "protocol/job_result.hpp"
#include "protocol/runner_message.hpp"

namespace etesian {
namespace {

/// What the engine, runners and workers of an earlier release sent. Only paths have been changed, and lists of inputs
/// shortened. Such processes outlive an upgrade, so add lines and never change one.
std::vector<Json> recorded_with(const char* member) {
  std::vector<Json> found;
  const std::string text = read_file(ETESIAN_SOURCE_DIR "/tests/cpp/protocol/messages.jsonl").value();
  for (const std::string& line : split(trim(text), '\n')) {
    if (Json message = Json::parse(line); message.contains(member)) found.push_back(std::move(message));
  }
  EXPECT_FALSE(found.empty()) << member;
  return found;
}

template <class T>
T read_and_write_back(const Json& json) {
  T value = json.get<T>();
  // Unlike ours, this kind of JSON ignores the order of keys.
  EXPECT_EQ(nlohmann::json::parse(to_text(value)), nlohmann::json::parse(to_text(json)));
  return value;
}

/// A member that its type lacks would be written back too, from `others`. Only empty values and these may be there.
void expect_only(const std::set<std::string>& allowed, const Json& others) {
  for (const auto& member : others.items()) {
    const Json& value = member.value();
    EXPECT_TRUE(allowed.contains(member.key()) || value.empty() || value == false || value.dump() == R"("")")
        << member.key();
  }
}

template <class T>
std::set<std::string> members_of(std::set<std::string> more = {}) {
  const Json blank = T{};
  for (const auto& member : blank.items()) more.insert(member.key());
  return more;
}

void check_details(const JobPayload& payload) {
  const Json& details = payload.others;
  switch (payload.job) {
    case JobKind::Attempt:
    case JobKind::Callback:
    case JobKind::Render:
    case JobKind::Trigger:
      return expect_only(members_of<TaskInstance>(), read_and_write_back<InstanceDetails>(details).others);
    case JobKind::Load:
      return expect_only({}, read_and_write_back<LoadDetails>(details).others);
    case JobKind::Timetable:
      return expect_only(members_of<TimetableQuery>(), read_and_write_back<TimetableDetails>(details).others);
    case JobKind::Warm:
      read_and_write_back<WarmDetails>(details);
      return;
    case JobKind::Watcher:
      read_and_write_back<WatcherDetails>(details);
      return;
    case JobKind::CheckAnswer:
      read_and_write_back<CheckAnswerDetails>(details);
      return;
    case JobKind::CheckConf:
      read_and_write_back<CheckConfDetails>(details);
      return;
    case JobKind::Survey:
      read_and_write_back<SurveyDetails>(details);
      return;
    case JobKind::Secret:
      read_and_write_back<SecretDetails>(details);
      return;
    case JobKind::Listen:
      read_and_write_back<ListenDetails>(details);
      return;
  }
}

TEST(Messages, BetweenTheEngineAndARunnerKeepTheirText) {
  std::set<RunnerOp> seen;
  for (const Json& json : recorded_with("op")) {
    const auto message = read_and_write_back<RunnerMessage>(json);
    seen.insert(message.op);
    if (message.op != RunnerOp::Start) expect_only({}, message.others);
  }
  EXPECT_FALSE(seen.contains(RunnerOp::Unknown));
}

TEST(Messages, JobsOfEveryKindKeepTheirText) {
  std::set<JobKind> seen;
  for (const Json& json : recorded_with("op")) {
    if (json["op"] != "start") continue;
    SCOPED_TRACE(to_text(json));
    const auto spec = read_and_write_back<JobSpec>(json);
    expect_only({"op", "id"}, spec.others);
    for (const auto& payload : {spec.python, spec.trigger, spec.warm ? std::optional(spec.warm->job) : std::nullopt}) {
      if (!payload) continue;
      check_details(*payload);
      seen.insert(payload->job);
    }
  }
  EXPECT_EQ(seen.size(), names_of(JobKind{}).size());
  for (const Json& json : recorded_with("marker")) check_details(read_and_write_back<JobPayload>(json));
}

TEST(Messages, ResultsKeepTheirText) {
  for (const Json& json : recorded_with("result"))
    expect_only({"op", "event"}, read_and_write_back<JobResult>(json["result"]).others);
}

TEST(Messages, BetweenTheServerAndAWorkerKeepTheirText) {
  for (const Json& json : recorded_with("worker")) read_and_write_back<WorkerClaim>(json);
  for (const Json& json : recorded_with("order")) expect_only({}, read_and_write_back<WorkerJob>(json).others);
  for (const Json& json : recorded_with("log_end")) expect_only({}, read_and_write_back<WorkerReport>(json).others);
  for (const Json& json : recorded_with("stop")) read_and_write_back<ReportReply>(json);
}

TEST(Messages, WhatANewerReleaseAddsIsPassedOn) {
  Json job = recorded_with("order").front();
  job["region"] = "north";
  job["order"]["memory"] = 512;
  job["order"]["python"]["commit"] = nullptr;
  read_and_write_back<WorkerJob>(job);
  read_and_write_back<JobResult>(Json::parse(R"({"outcome": "wait", "wait": {"deferral": {"queue": "q"}}, "cpu": 1})"));
  EXPECT_EQ(Json::parse(R"({"op": "pause", "id": "a"})").get<RunnerMessage>().op, RunnerOp::Unknown);
}

TEST(JobResult, IsAFailureIfItCannotBeRead) {
  for (const char* text :
       {R"({"outcome": "paused"})", R"({"outcome": "success", "xcoms": 5})", "[]",
        R"({"outcome": "success", "skip": 5})", R"({"outcome": "wait", "wait": {"kind": "trigger"}})"}) {
    const Outcome outcome = read_outcome(read_result(Json::parse(text)));
    EXPECT_EQ(outcome.outcome, Ending::Failed) << text;
    EXPECT_TRUE(outcome.error.starts_with("the task's result cannot be read")) << text;
  }
}

TEST(JobPayload, GetsANewStartOnlyInTheFirstAttemptOfATry) {
  const Instant launched = parse_instant("2024-01-01").value(), claimed = launched + std::chrono::hours(1);
  const struct {
    JobKind kind;
    TaskInstance task;
    Instant start;
  } cases[] = {
      {JobKind::Attempt, {.start_date = launched}, claimed},
      {JobKind::Attempt, {.start_date = launched, .reschedules = 1}, launched},
      {JobKind::Attempt, {.start_date = launched, .resume = "{}"}, launched},
      {JobKind::Callback, {.start_date = launched}, launched},
  };
  for (const auto& c : cases) {
    JobPayload payload{.job = c.kind, .others = c.task};
    set_start_of_try(payload, claimed);
    EXPECT_EQ(payload.others.get<TaskInstance>().start_date, c.start) << to_text(c.task);
  }
}

}  // namespace
}  // namespace etesian
