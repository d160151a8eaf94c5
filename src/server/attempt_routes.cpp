// What workers ask of the server. Each request carries the token of one attempt, which is good for nothing else.
#include "base/text.hpp"
#include "executor/task_api.hpp"
#include "executor/worker_inputs.hpp"
#include "jobs/log_store.hpp"
#include "ops/command_queue.hpp"
#include "ops/wiring.hpp"
#include "protocol/methods.hpp"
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
  if (const auto name = message.get<SentInParts>().parts)
    message = Json::parse(whole_message(in.store(), attempt.id, *name), nullptr, false);
  if (!message.is_object()) throw HttpError(400, "the body is no JSON object");
  return message;
}

Assignment assignment_for(const Exchange& in, const RemoteAttempt& attempt) {
  std::optional<Assignment> assignment = assignment_of(in.store(), attempt.id);
  if (!assignment) throw attempt_is_over();
  return std::move(*assignment);
}

/// Unmasked, unlike any other reply: a task needs its secrets.
Response to_worker(const Json& value) { return {200, "application/json", to_text(value)}; }

Response claim_for_worker(Exchange& in) {
  const RemoteAttempt attempt = admitted_attempt(in);
  const auto worker = worker_message(in, attempt).get<WorkerClaim>().worker;
  // Read first, so that a server that lacks the key refuses without taking the attempt.
  WorkerJob job = assignment_for(in, attempt).job;
  // The attempt may have waited for hours since the scheduler looked.
  job.is_stale = job.inputs && !stored_inputs_hold(*job.inputs, in.context.service_wiring().inputs);
  if (!claim_attempt(in.store(), attempt.id, worker, in.path("claim"))) throw attempt_is_over();
  return to_worker(job);
}

Response take_report(Exchange& in) {
  const RemoteAttempt attempt = claimed_attempt(in);
  const auto report = read_message<WorkerReport>(worker_message(in, attempt));
  // A repeated report has the same `log_end`, so its piece of the log is not appended twice.
  if (report.log_end > attempt.log_bytes)
    LogStore(in.settings()).append(assignment_for(in, attempt).log, report.log.value_or(""));
  const auto result = report.result.is_null() ? std::nullopt : std::optional(to_text(report.result));
  if (!renew_lease(in.store(), attempt.id, in.path("claim"), std::max(report.log_end, attempt.log_bytes), result))
    throw attempt_is_over();
  if (result) wake_service(in.store(), in.settings(), WakeReason::Result);
  return to_worker(ReportReply{attempt.is_stopped});
}

Response answer_worker(Exchange& in) {
  const RemoteAttempt attempt = claimed_attempt(in);
  const Json request = worker_message(in, attempt);
  if (const auto method = request::method_of(request); !method.name.empty() && !method.has(request::Forwarded))
    throw HttpError(403, "a worker has its own settings and files");
  const Assignment assignment = assignment_for(in, attempt);

  Wiring& wiring = in.context.service_wiring();
  Store& store = in.context.service_store();
  TaskApi api(wiring.loop, in.settings(), store, wiring.requests, *wiring.source, wiring.helpers,
              wiring.requests.submit);
  const auto reply = wiring.helpers.wait_for<Reply>([&](auto then) {
    api.answer({assignment.run, assignment.task}, request, then);
  });
  return to_worker(reply);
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
