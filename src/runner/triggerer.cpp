#include "runner/triggerer.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <sysexits.h>
#include <unistd.h>

#include <csignal>

#include "base/text.hpp"
#include "process/python.hpp"
#include "protocol/methods.hpp"

namespace etesian {

Triggerer::Triggerer(RunnerContext& context, LossHandler on_loss)
    : context_(context),
      on_loss_(std::move(on_loss)),
      mark_("triggerer-" + random_id()),
      family_(ProcessMark::of_attempt(context.name(), mark_)),
      memory_(memfd_create("pulse", MFD_CLOEXEC)) {
  if (!memory_ || ftruncate(memory_.get(), sizeof(Progress)) != 0) fail_to_start("share memory with the triggerer");
  auto [ours, theirs] = socket_pair();
  auto [to_read, to_write] = make_pipe();
  Environment environment = python_environment(context.settings);
  environment[attempt_mark] = mark_;
  pid_ = context.spawn_in(family_, {python_command(context.settings, "etesian.triggerer.main"),
                                    std::move(environment),
                                    std::nullopt,
                                    {-1, to_write.get(), to_write.get(), theirs.get(), memory_.get()}});
  family_.add_session(pid_);
  context.pythons.insert(pid_);
  context.exits[pid_] = [this](int status) { handle_exit(status); };
  output_ = Output::follow(context.loop, std::move(to_read));
  output_->log->path = context.settings.path("logging", "base_log_folder") / "triggerer.log";
  channel_ = std::make_unique<Channel>(context.loop, std::move(ours));
  channel_->on_message = [this](Json& message) {
    try {
      handle(message);
    } catch (const std::exception& error) {
      kill(fmt::format("the triggerer sent a message that cannot be read: {}", error.what()), true);
    }
  };
}

Triggerer::~Triggerer() {
  if (has_exited_) return;
  context_.exits.erase(pid_);
  ::kill(pid_, SIGKILL);
}

long long Triggerer::add(TriggerJob& trigger, Json job) {
  jobs_[++numbers_] = &trigger;
  job.update({{"op", "start"}, {"trigger", numbers_}});
  channel_->send(job);
  return numbers_;
}

void Triggerer::remove(long long number) {
  jobs_.erase(number);
  last_used_ = std::chrono::steady_clock::now();
}

void Triggerer::cancel(long long number, bool is_unwanted) {
  channel_->send({{"op", "cancel"}, {"trigger", number}, {"is_unwanted", is_unwanted}});
}

void Triggerer::answer(const Json& request, Json message) {
  message.update({{"op", "answer"}, {"ticket", member_or(request, "ticket", 0LL)}});
  channel_->send(message);
}

void Triggerer::refuse(const Json& request) {
  answer(request, Json::object({{"error", {{"code", "cancelled"}, {"message", "the trigger has been stopped"}}}}));
}

TriggerJob* Triggerer::find(long long number) const {
  const auto found = jobs_.find(number);
  return found == jobs_.end() ? nullptr : found->second;
}

void Triggerer::handle(Json& message) {
  const auto op = member_or<std::string>(message, "op");
  is_ready_ = true;
  const auto number = member_or(message, "trigger", 0LL);
  TriggerJob* job = find(number);
  // A thread that a trigger has started by hand doesn't know whose it is. Any job will do for a look-up.
  if (op == "request" && number == 0 && !jobs_.empty() && !request::method_of(message).has(request::OwnTask)) {
    job = jobs_.begin()->second;
  }
  if (job != nullptr) return job->handle(message);
  if (op == "request") refuse(message);
}

Triggerer::Progress Triggerer::progress() const {
  Progress now;
  return pread(memory_.get(), &now, sizeof now, 0) == sizeof now ? now : Progress{};
}

TriggerJob* Triggerer::blocker() const {
  const Progress now = progress();
  return now.steps % 2 == 1 && now.steps == steps_seen_ ? find(now.number) : nullptr;
}

void Triggerer::look_for_block() {
  TriggerJob* job = blocker();
  const Progress now = progress();
  steps_seen_ = now.steps;
  if (job == nullptr || jobs_.size() < 2) {
    seconds_blocked_ = 0;
    return;
  }
  // Waiting for the engine is not its fault.
  if (!job->request().is_null()) return;
  if (std::exchange(last_warned_, now.number) != now.number) {
    job->log().say("WARNING", "The trigger has run for a second with no await, and holds up the other triggers");
  }
  const Duration limit = context_.settings.seconds("etesian", "trigger_block_timeout");
  if (std::chrono::seconds(++seconds_blocked_) >= limit) {
    kill(fmt::format("a trigger held up the others for {}", describe(limit)), true);
  }
}

void Triggerer::kill(std::string why, bool blames) {
  if (!takes_work()) return;
  why_killed_ = std::move(why);
  blames_ = blames;
  family_.signal(SIGKILL);
}

bool Triggerer::is_idle_for(Duration time) const {
  return jobs_.empty() && (has_exited_ || std::chrono::steady_clock::now() - last_used_ >= time);
}

void Triggerer::handle_exit(int status) {
  has_exited_ = true;
  channel_->drain();
  output_->drain();
  // What its triggers started must not run beside what they start next time.
  family_.signal(SIGKILL);
  const bool is_from_outside = WIFSIGNALED(status) && (WTERMSIG(status) == SIGKILL || WTERMSIG(status) == SIGTERM);
  // We blame the trigger that ran last. If another's thread caused the crash, a later crash moves that one out too.
  const TriggerJob* culprit = blames_ || !is_from_outside ? find(progress().number) : nullptr;
  if (culprit == nullptr && !is_from_outside && !jobs_.empty()) culprit = jobs_.begin()->second;
  std::vector<TriggerJob*> lost;
  for (const auto& [number, job] : std::exchange(jobs_, {})) {
    if (job->lose_process()) lost.push_back(job);
  }
  // As in python/etesian/triggerer/main.py.
  if (!is_ready_ && WIFEXITED(status) && WEXITSTATUS(status) == EX_TEMPFAIL) {
    for (TriggerJob* job : lost) job->decline(not_started_for_now("the triggerer cannot start its threads"));
    return;
  }
  if (is_ready_ || is_from_outside) {
    return on_loss_(lost, culprit, why_killed_.empty() ? "the triggerer " + describe_exit(status) : why_killed_);
  }
  const std::vector<std::string> lines = split(trim(output_->log->tail()), '\n');
  for (TriggerJob* job : lost) job->fail("the triggerer could not start: " + (lines.empty() ? "" : lines.back()));
}

void Triggerers::serve(TriggerJob& job, bool alone) {
  try {
    std::shared_ptr<Triggerer> process = alone ? nullptr : shared_.lock();
    if (!process || !process->takes_work() || process->is_worn_out()) process = start(alone);
    job.start_in(process);
  } catch (const Shortage& shortage) {
    job.decline(not_started_for_now(in_one_line(shortage.diagnostic())));
  } catch (const Failure& failure) {
    job.fail(failure.diagnostic().cause);
  }
}

std::shared_ptr<Triggerer> Triggerers::start(bool alone) {
  const auto on_loss = [this, alone](const auto& jobs, const TriggerJob* culprit, const std::string& why) {
    for (TriggerJob* job : jobs) {
      if (job == culprit && alone) {
        job->fail(why + ", with no other trigger in it");
        continue;
      }
      job->log().say("WARNING", fmt::format("The trigger starts again{}, because {}",
                                            job == culprit ? " in a process of its own" : "", why));
      serve(*job, alone || job == culprit);
    }
  };
  all_.push_back(std::make_shared<Triggerer>(context_, on_loss));
  if (!alone) shared_ = all_.back();
  if (!tending_) tending_ = context_.loop.every(std::chrono::seconds(1), [this] { tend(); });
  return all_.back();
}

void Triggerers::tend() {
  // Long enough for a task that defers again to find its trigger's modules imported.
  constexpr auto linger = std::chrono::seconds(3);
  all_.remove_if([&](const auto& process) { return process->is_idle_for(linger); });
  for (const auto& process : all_) process->look_for_block();
  if (all_.empty()) tending_.reset();
}

void Triggerers::clear() {
  tending_.reset();
  all_.clear();
}

}  // namespace etesian
