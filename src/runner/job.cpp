#include "runner/job.hpp"

#include <fmt/format.h>

#include <csignal>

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
  if (const Json::json_pointer at("/wait/deferral/arguments"); result.contains(at) && result[at].is_string()) {
    const Secrets passed_on = log_->masker.found_in(result[at].get_ref<const std::string&>());
    if (!passed_on.empty()) result[at.parent_pointer()]["secrets"] = to_text(passed_on);
  }
  if (!rendered_.is_null()) result["rendered"] = safe_to_show(std::move(rendered_), log_->masker, shop_.settings);
  result["ended_at"] = clock_now();
  result_ = std::move(result);
  shop_.on_result(*this);
}

}  // namespace etesian
