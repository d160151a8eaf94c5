#include "runner/job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <iterator>

#include "config/redaction.hpp"
#include "protocol/methods.hpp"

namespace etesian {
namespace {

/// At the end of a word, and so never inside a character. Mask it first, or half of a secret could be left.
void shorten_error(std::string& error) {
  constexpr size_t longest = 2000;
  if (error.size() <= longest) return;
  const size_t space = error.rfind(' ', longest);
  error.replace(space == std::string::npos ? 0 : space, std::string::npos, " ...");
}

}  // namespace

JobResult abandoned_result(const std::string& error) {
  return {.outcome = Ending::Failed, .error = error, .abandoned = true};
}

std::string describe_wait_for(const Survivors& survivors) {
  if (survivors.beyond_reach.empty()) return {};
  return "waits for the processes of its last try to end: " + survivors.beyond_reach;
}

std::string RunnerContext::name() const {
  const auto found = settings.environment().find(runner_mark);
  return found == settings.environment().end() ? "" : found->second;
}

pid_t RunnerContext::spawn_in(const Family& family, const Program& program) const {
  // posix_spawn cannot set a limit, so the child inherits it from us.
  family.mark().put_on(0);
  const std::shared_ptr<void> afterwards(nullptr, [this](void*) { ProcessMark::of_runner(name()).put_on(0); });
  return spawn(program);
}

void RunnerContext::report_exit(pid_t pid, int status) {
  pythons.erase(pid);
  if (const auto waiting = exits.extract(pid)) waiting.mapped()(status);
}

Job::Job(RunnerContext& context, std::string id, std::shared_ptr<Log> log)
    : context_(context),
      id_(std::move(id)),
      log_(std::move(log)),
      family_(ProcessMark::of_attempt(context.name(), id_)) {}

Job::~Job() {
  if (!result_) context_.exits.erase(pid_);
}

void Job::adopt(pid_t pid, std::function<void(int status)> on_exit) {
  pid_ = pid;
  family_.add_session(pid);
  context_.exits[pid] = std::move(on_exit);
  context_.on_start(*this, pid);
}

void Job::shut_down() {
  if (is_ending()) return;
  is_shut_down_ = true;
  stop();
}

void Job::ask(Json request) {
  if (!request["method"].is_string()) throw Failure("the request has no method");
  request.erase("secrets");
  if (request::method_of(request).has(request::StoresText)) {
    const Secrets secrets = secrets_within(request, log_->masker);
    if (!secrets.empty()) request["secrets"] = secrets;
    passed_on_.insert(passed_on_.end(), secrets.begin(), secrets.end());
  }
  request_ = std::move(request);
  request_["number"] = ++asked_;
  context_.on_request(*this);
}

void Job::abandon(const std::string& error) {
  if (!is_ending()) finish_when_gone(abandoned_result(error));
}

void Job::kill_now(const std::string& error) {
  abandon(error);
  if (!ending_ || ending_->kill_at <= Clock::now()) return;
  ending_->kill_at = Clock::now();
  sweep();
}

void Job::decline(JobResult result) {
  if (is_ending()) return;
  deadline_.reset();
  sweep_ = context_.loop.after({}, [this, result = std::move(result)] { finish(result); });
}

void Job::keep_rendered(RenderedTemplates more) {
  if (!rendered_) rendered_.emplace();
  if (!more.fields.is_null()) rendered_->fields = std::move(more.fields.get_ref<Json::object_t&>());
  if (more.map_label) rendered_->map_label = more.map_label;
}

Json Job::take_early_rendered() {
  if (is_ending() || !rendered_ || std::exchange(is_rendered_told_, true)) return nullptr;
  return safe_to_show(rendered_, log_->masker, context_.settings);
}

Duration Job::grace_left() {
  if (!grace_end_) grace_end_ = Clock::now() + std::min<Duration>(context_.grace(), std::chrono::years(1));
  return std::chrono::floor<Duration>(*grace_end_ - Clock::now());
}

bool Job::terminate_family(const Spared& spared) {
  return family_.signal(std::exchange(is_terminated_, true) ? 0 : SIGTERM, spared).any();
}

void Job::finish_when_gone(JobResult result, Duration patience, Spared spared) {
  deadline_.reset();
  const Clock::time_point now = Clock::now();
  ending_ = Sweep{std::move(result), std::move(spared), now, now + std::max(patience, Duration::zero())};
  sweep_ = context_.loop.after(std::chrono::milliseconds(2), [this] { sweep(); });
}

void Job::sweep() {
  const Clock::time_point now = Clock::now();
  const bool kills = now >= ending_->kill_at;
  // Reading /proc is dear, and there is nothing to learn while the first process lives.
  if (kills || !context_.exits.contains(pid_) || ending_->spared.processes.contains(pid_)) {
    const Survivors left = family_.signal(kills ? SIGKILL : 0, ending_->spared);
    const bool are_stuck = left.beyond_reach.empty() && now > ending_->kill_at + Family::longest_death;
    if (!left.any() || are_stuck) return finish(std::move(ending_->result));
    if (const std::string wait = describe_wait_for(left); kills && std::exchange(obstacle_, wait).empty()) {
      if (!wait.empty()) log_->say("WARNING", "The task " + wait);
    }
  }
  // Most processes end at once. The longer these have lasted, the less often we look.
  const auto lasted = std::chrono::floor<Duration>(now - (kills ? ending_->kill_at : ending_->began));
  Duration pause = std::clamp<Duration>(lasted / 8, std::chrono::milliseconds(5), std::chrono::milliseconds(500));
  if (!kills) pause = std::min(pause, std::chrono::ceil<Duration>(ending_->kill_at - now));
  sweep_ = context_.loop.after(pause, [this] { sweep(); });
}

void Job::mask_texts(JobResult& result) const {
  const auto mask = [&](std::string& text) { text = log_->masker.mask(text); };
  if (result.error) {
    mask(*result.error);
    shorten_error(*result.error);
  }
  if (result.fields) {
    for (auto& [name, text] : *result.fields) mask(text);
  }
  for (auto* faults : {&result.errors, &result.warnings}) {
    for (Diagnostic& fault : *faults) {
      for (std::string* text : {&fault.where.file, &fault.cause, &fault.fix, &fault.detail}) mask(*text);
    }
  }
}

/// Tells the engine which secrets the result carries, since only we know all that the job has learnt. Those of a
/// deferral are listed apart: they are encrypted along with it, and are needed only as long as it is.
void Job::note_secrets(JobResult& result) {
  result.secrets.clear();
  std::optional<PassedDeferral> deferral = result.wait ? std::exchange(result.wait->deferral, {}) : std::nullopt;
  std::ranges::move(secrets_within(result, log_->masker), std::back_inserter(passed_on_));
  result.secrets = std::exchange(passed_on_, {});
  if (!deferral) return;
  Secrets carried = secrets_within(deferral, log_->masker);
  std::ranges::move(SecretRules(context_.settings).in_value(deferral, ""), std::back_inserter(carried));
  if (!carried.empty()) deferral->secrets = to_text(carried);
  result.wait->deferral = std::move(deferral);
}

void Job::finish(JobResult result) {
  sweep_.reset();
  ending_.reset();
  obstacle_.clear();
  deadline_.reset();
  if (is_shut_down_ && result.outcome == Ending::Failed) {
    result.outcome = Ending::Interrupted;
    result.error = "the try was interrupted: etesian was told to stop";
  }
  result.timed_out |= has_timed_out_;
  context_.exits.erase(pid_);
  request_ = nullptr;
  if (output_) {
    output_->on_data = nullptr;
    output_->on_end = nullptr;
    output_->drain();
  }
  log_->flush();
  if (result.abandoned) {
    result.output = log_->tail();
    log_->say("ERROR", result.error.value());
  }
  mask_texts(result);
  note_secrets(result);
  if (rendered_) result.rendered = safe_to_show(rendered_, log_->masker, context_.settings);
  result.ended_at = clock_now();
  result_ = std::move(result);
  context_.on_result(*this);
}

}  // namespace etesian
