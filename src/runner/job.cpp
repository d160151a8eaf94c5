#include "runner/job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <iterator>

#include "config/redaction.hpp"

namespace etesian {

Json failed_result(const std::string& error) { return {{"outcome", "failed"}, {"error", error}}; }

void Workshop::report_exit(pid_t pid, int status) {
  pythons.erase(pid);
  if (const auto waiting = exits.extract(pid)) waiting.mapped()(status);
}

Job::Job(Workshop& shop, std::string id, std::shared_ptr<Log> log)
    : shop_(shop), id_(std::move(id)), log_(std::move(log)), family_(fmt::format("{}={}", attempt_mark, id_)) {}

Job::~Job() {
  if (result_.is_null()) shop_.exits.erase(pid_);
}

void Job::adopt(pid_t pid, std::function<void(int status)> on_exit) {
  pid_ = pid;
  family_.add_session(pid);
  shop_.exits[pid] = std::move(on_exit);
}

void Job::ask(Json request) {
  if (!request["method"].is_string()) throw Failure("the request has no method");
  request.erase("secrets");
  constexpr std::array stores{"xcom.set", "variable.set", "run.trigger", "approval.ask"};
  if (std::ranges::count(stores, request["method"].get<std::string>()) > 0) {
    const Secrets secrets = secrets_within(request, log_->masker);
    if (!secrets.empty()) request["secrets"] = secrets;
    passed_on_.insert(passed_on_.end(), secrets.begin(), secrets.end());
  }
  request_ = std::move(request);
  request_["number"] = ++asked_;
  shop_.on_request(*this);
}

void Job::abandon(const std::string& error) {
  if (is_ending()) return;
  Json result = failed_result(error);
  result["abandoned"] = true;
  finish_when_gone(std::move(result));
}

void Job::keep_rendered(const Json& members) {
  if (members.contains("fields")) rendered_["fields"] = Json(members["fields"].get_ref<const Json::object_t&>());
  if (members.contains("map_label")) rendered_["map_label"] = members["map_label"].get<std::string>();
}

Json Job::take_early_rendered() {
  if (is_ending() || rendered_.is_null() || std::exchange(is_rendered_told_, true)) return nullptr;
  return safe_to_show(rendered_, log_->masker, shop_.settings);
}

void Job::finish_when_gone(Json result, Duration patience, pid_t spared) {
  deadline_.reset();
  const auto kill_at = std::chrono::steady_clock::now() + patience;
  sweep_ = shop_.loop.every(std::chrono::milliseconds(10), [this, result = std::move(result), kill_at, spared] {
    const auto now = std::chrono::steady_clock::now();
    // Reading /proc is dear, and there is nothing to learn while the first process lives.
    if (now < kill_at && shop_.exits.contains(pid_)) return;
    if (family_.signal(now < kill_at ? 0 : SIGKILL, spared) == 0 || now > kill_at + Family::longest_death)
      finish(result);
  });
}

/// Tells the engine which secrets the result carries, since only we know all that the job has learnt. Those of a
/// deferral are listed apart: they are encrypted along with it, and are needed only as long as it is.
void Job::note_secrets(Json& result) {
  result.erase("secrets");
  const Json::json_pointer at("/wait/deferral");
  Json deferral = result.contains(at) && result[at].is_object() ? std::exchange(result[at], nullptr) : Json();
  std::ranges::move(secrets_within(result, log_->masker), std::back_inserter(passed_on_));
  if (!passed_on_.empty()) result["secrets"] = std::exchange(passed_on_, {});
  if (deferral.is_null()) return;
  Secrets carried = secrets_within(deferral, log_->masker);
  std::ranges::move(SecretRules(shop_.settings).in_value(deferral, ""), std::back_inserter(carried));
  if (!carried.empty()) deferral["secrets"] = to_text(carried);
  result[at] = std::move(deferral);
}

void Job::finish(Json result) {
  sweep_.reset();
  deadline_.reset();
  shop_.exits.erase(pid_);
  request_ = nullptr;
  if (output_) {
    output_->on_data = nullptr;
    output_->on_end = nullptr;
    output_->drain();
  }
  log_->flush();
  if (result.contains("abandoned")) {
    result["output"] = log_->tail();
    log_->say("ERROR", result["error"].get<std::string>());
  }
  const auto mask = [&](Json& text) {
    if (text.is_string()) text = log_->masker.mask(text.get_ref<const std::string&>());
  };
  if (result.contains("error")) mask(result["error"]);
  if (result.contains("fields")) {
    for (Json& field : result["fields"]) {
      if (field.is_array()) mask(field[1]);
    }
  }
  for (const char* kind : {"errors", "warnings"}) {
    if (!result.contains(kind)) continue;
    for (Json& diagnostic : result[kind]) std::ranges::for_each(diagnostic, mask);
  }
  note_secrets(result);
  if (!rendered_.is_null()) result["rendered"] = safe_to_show(std::move(rendered_), log_->masker, shop_.settings);
  result["ended_at"] = clock_now();
  result_ = std::move(result);
  shop_.on_result(*this);
}

}  // namespace etesian
