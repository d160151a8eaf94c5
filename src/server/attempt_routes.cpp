// What workers ask of the server. Each request carries the token of one attempt, which is good for nothing else.
#include "base/text.hpp"
#include "executor/dispatcher.hpp"
#include "executor/task_api.hpp"
#include "executor/worker_inputs.hpp"
#include "jobs/log_store.hpp"
#include "loader/toolkit.hpp"
#include "ops/command_queue.hpp"
#include "server/route.hpp"
#include "store/remote_attempts.hpp"

namespace etesian::api {
namespace {

HttpError attempt_is_over() { return {410, "the attempt is over, or another worker has it"}; }

RemoteAttempt admitted_attempt(const Exchange& in) {
  constexpr std::string_view scheme = "Bearer ";
  const std::string_view header = in.request.header("authorization");
  const std::optional<RemoteAttempt> attempt = remote_attempt(in.store(), in.path("attempt_id"));
  if (!header.starts_with(scheme)) throw HttpError(401, "this needs an attempt's token");
  if (!attempt || attempt->has_ended) throw attempt_is_over();
  if (digest(header.substr(scheme.size())) != attempt->token_digest)
    throw HttpError(401, "this is not the attempt's token");
  return *attempt;
}

RemoteAttempt claimed_attempt(const Exchange& in) {
  RemoteAttempt attempt = admitted_attempt(in);
  if (attempt.claim != in.path("claim")) throw attempt_is_over();
  return attempt;
}

Json worker_message(const Exchange& in, const RemoteAttempt& attempt) {
  Json message = Json::parse(in.request.body, nullptr, false);
  if (message.contains("parts"))
    message = Json::parse(whole_message(in.store(), attempt.id, message["parts"]), nullptr, false);
  if (!message.is_object()) throw HttpError(400, "the body is no JSON object");
  return message;
}

/// Unmasked, unlike any other reply: a task needs its secrets.
Response to_worker(const Json& value) { return {200, "application/json", to_text(value)}; }

Response claim_for_worker(Exchange& in) {
  const RemoteAttempt attempt = admitted_attempt(in);
  const auto worker = member_or<std::string>(worker_message(in, attempt), "worker");
  // Read first, so that a server that lacks the key refuses without taking the attempt.
  Json assignment = assignment_of(in.store(), attempt.id);
  Json& job = assignment["job"];
  // The attempt may have waited for hours since the scheduler looked.
  if (job.contains("inputs") &&
      !stored_inputs_hold(job["inputs"].get<WorkerInputs>(), in.workspace().toolkit().loader.inputs())) {
    job["is_stale"] = true;
  }
  if (!claim_attempt(in.store(), attempt.id, worker, in.path("claim"))) throw attempt_is_over();
  return to_worker(job);
}

Response take_report(Exchange& in) {
  const RemoteAttempt attempt = claimed_attempt(in);
  const Json report = worker_message(in, attempt);
  const auto log_end = member_or<long long>(report, "log_end");
  // A report that is repeated has the same end.
  if (log_end > attempt.log_bytes) {
    const Json assignment = assignment_of(in.store(), attempt.id);
    if (assignment.is_null()) throw attempt_is_over();
    LogStore(in.settings()).append(assignment.at("log").get<std::string>(), member_or<std::string>(report, "log"));
  }
  const auto result = report.contains("result") ? std::optional(to_text(report["result"])) : std::nullopt;
  if (!renew_lease(in.store(), attempt.id, in.path("claim"), std::max(log_end, attempt.log_bytes), result))
    throw attempt_is_over();
  if (result) wake_service(in.store(), in.settings(), WakeReason::Result);
  return to_worker({{"stop", attempt.is_stopped}});
}

Response answer_worker(Exchange& in) {
  const RemoteAttempt attempt = claimed_attempt(in);
  const Json request = worker_message(in, attempt);
  if (!is_about_the_store(member_or<std::string>(request, "method")))
    throw HttpError(403, "a worker has its own settings and files");
  const Json assignment = assignment_of(in.store(), attempt.id);
  if (assignment.is_null()) throw attempt_is_over();

  Toolkit& kit = in.workspace().toolkit();
  const auto submit = [&](const Command& command, const auto& then) {
    then(post_command(command, kit.store, kit.settings));
  };
  std::optional<Reply> reply;
  kit.store.see(Sees::RealRuns);
  const std::shared_ptr<void> afterwards(nullptr, [&](void*) { kit.store.see(Sees::AllRuns); });
  TaskApi api(kit.loop, kit.settings, kit.store, kit.requests, kit.loader, kit.runners, submit);
  api.answer({assignment.at("run").get<Run>(), optional_member<TaskInstance>(assignment, "task")}, request,
             [&](const Reply& given) { reply = given; });
  kit.loop.run_until([&] { return reply.has_value(); });
  return to_worker({{"message", reply->message}, {"secrets", reply->secrets}});
}

Response take_part(Exchange& in) {
  constexpr int most_parts = 1024;
  const RemoteAttempt attempt = claimed_attempt(in);
  const int number = in.path_integer("number");
  if (number < 0 || number >= most_parts) throw HttpError(413, "the message has too many parts");
  put_message_part(in.store(), attempt.id, in.path("message"), number, in.request.body);
  return to_worker(Json::object());
}

}  // namespace

void add_attempt_routes(Routes& routes) {
  const auto add = [&](const char* tail, const char* name, const char* summary, Response (*handler)(Exchange&)) {
    routes.push_back({.method = "POST",
                      .path = std::string("/api/v2/etesian/attempts/{attempt_id}/claims/{claim}") + tail,
                      .name = name,
                      .role = Role::Anyone,
                      .summary = fmt::format("For workers, with the attempt's token: {}", summary),
                      .handler = handler});
  };
  add("", "claim_attempt", "claim it", claim_for_worker);
  add("/reports", "report_attempt", "renew its lease, and give its log and result", take_report);
  add("/requests", "ask_for_attempt", "make a request of the task protocol", answer_worker);
  add("/parts/{message}/{number}", "put_attempt_part", "give part of a large message", take_part);
}

}  // namespace etesian::api
