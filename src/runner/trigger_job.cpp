#include "runner/trigger_job.hpp"

#include "runner/triggerer.hpp"

namespace etesian {
namespace {

JobResult cut_off() { return {Ending::Interrupted, "the trigger was stopped"}; }

}  // namespace

TriggerJob::TriggerJob(RunnerContext& context, std::string id, std::shared_ptr<Log> log, JobPayload payload)
    : Job(context, std::move(id), std::move(log)), payload_(std::move(payload)) {}

TriggerJob::~TriggerJob() {
  if (process_) process_->remove(number_);
}

void TriggerJob::start_in(const std::shared_ptr<Triggerer>& process) {
  process_ = process;
  number_ = process->add(*this, payload_);
}

void TriggerJob::handle(Json& message) {
  const auto op = member_or<std::string>(message, "op");
  if (op == "log") {
    log_->write(process_->mask(member_or<std::string>(message, "text")));
  } else if (op == "request") {
    requests_.push_back(std::move(message));
    has_engine_ ? ask_next() : refuse_requests();
  } else if (op == "fired") {
    fired_ = read_message<JobResult>(std::move(message["result"]));
    end_after_grace();
  } else if (op == "done") {
    end(read_message<JobResult>(std::move(message["result"])));
  }
}

void TriggerJob::ask_next() {
  if (requests_.empty() || !request_.is_null()) return;
  ask(requests_.front());
}

void TriggerJob::reply(const Json& message) {
  if (std::exchange(request_, nullptr).is_null()) return;
  process_->answer(requests_.front(), message);
  requests_.pop_front();
  ask_next();
}

void TriggerJob::learn(const Secrets& secrets) {
  Job::learn(secrets);
  // A hook may keep a secret, and print it for another trigger.
  if (process_) process_->learn(secrets);
}

void TriggerJob::refuse_requests() {
  request_ = nullptr;
  for (const Json& request : std::exchange(requests_, {})) process_->refuse(request);
}

void TriggerJob::stop() {
  if (!process_ || std::exchange(is_stopped_, true)) return;
  process_->cancel(number_, has_engine_ && !is_shut_down());
  end_after_grace();
}

void TriggerJob::lose_engine() {
  has_engine_ = false;
  stop();
  if (process_) refuse_requests();
}

void TriggerJob::end_after_grace() {
  if (deadline_) return;
  deadline_ = context_.loop.after(context_.grace(), [this] {
    log_->say("WARNING", "The trigger has not ended in the time that [core] killed_task_cleanup_time gives it");
    if (process_->blocker() == this) return process_->kill("a trigger that was stopped would not end");
    end(cut_off());
  });
}

bool TriggerJob::lose_process() {
  requests_.clear();
  request_ = nullptr;
  process_.reset();
  if (!is_stopped_ && !fired_) return true;
  end(cut_off());
  return false;
}

void TriggerJob::fail(const std::string& error) {
  log_->say("ERROR", error);
  end({Ending::Failed, error});
}

void TriggerJob::end(JobResult result) {
  if (process_) {
    refuse_requests();
    std::exchange(process_, nullptr)->remove(number_);
  }
  finish(std::move(fired_).value_or(std::move(result)));
}

}  // namespace etesian
