#include "runner/python_job.hpp"

#include <fmt/format.h>

#include <csignal>

#include "base/text.hpp"

namespace etesian {
namespace {

Json cancellation() {
  return Json::object({{"error", {{"code", "cancelled"}, {"message", "the request was interrupted"}}}});
}

/// A task's processes share the channel, and each knows its own answers by the ticket.
void send_answer(Channel& channel, Json answer, const Json& ticket) {
  if (!ticket.is_null()) answer["ticket"] = ticket;
  channel.send(answer);
}

}  // namespace

PythonJob::PythonJob(RunnerContext& context, std::string id, std::shared_ptr<Log> log, JobPayload payload,
                     std::optional<Duration> limit)
    : Job(context, std::move(id), std::move(log)), payload_(std::move(payload)), limit_(limit) {
  payload_.marker = id_;
}

void PythonJob::start(PythonChild child) {
  if (is_ending()) return;
  child_ = std::move(child);
  output_ = child_.output;
  output_->log = log_;
  child_.channel->on_message = [this](Json& message) {
    // Users' code can write to the channel, and must not end the runner by it.
    try {
      handle(message);
    } catch (const std::exception& error) {
      if (is_ending()) throw;
      abandon(fmt::format("{} sent a message that cannot be read: {}", child_.name, error.what()));
    }
  };
  child_.channel->on_close = [this] { handle_close(); };
  if (child_.pid != 0) send_job();
}

// Not before the child has given its id, so that whatever runs can be killed.
void PythonJob::send_job() {
  context_.pythons.insert(child_.pid);
  family_.mark().put_on(child_.pid);
  adopt(child_.pid, [this](int status) { handle_exit(status); });
  child_.channel->send(payload_);
  if (!limit_) return;
  deadline_ = context_.loop.after(*limit_, [this] {
    has_timed_out_ = interruption_.empty();
    // On SIGABRT Python prints where it was.
    interrupt(payload_.job == JobKind::Load ? SIGABRT : SIGTERM, "timed out after " + describe(*limit_));
  });
}

void PythonJob::handle(Json& message) {
  if (is_ending()) return;
  const auto op = member_or<std::string>(message, "op");
  if (op == "ready" && pid_ == 0) {
    if (member_or(message, "protocol", 0) != 1) return abandon("the Python package is from another release of etesian");
    child_.pid = member_or(message, "pid", 0);
    send_job();
  } else if (op == "not_forked" && pid_ == 0) {
    decline(not_started_for_now(member_or<std::string>(message, "error")));
  } else if (op == "importing") {
    limit_import();
  } else if (op == "imported") {
    import_limit_.cancel();
  } else if (op == "stopping") {
    handle_stopping(message);
  } else if (op == "request") {
    // The reply may bring a new secret. Earlier output is logged first, or the masker could hold its end back.
    output_->drain();
    cancel_request();
    waits_ = {import_limit_.begin_wait(), task_limit_.begin_wait()};
    ticket_ = message["ticket"];
    message.erase("ticket");
    ask(std::move(message));
  } else if (op == "deadline") {
    const auto outcome = optional_member<Ending>(message, "outcome");
    outcome ? limit_program(message.at("seconds").get<Duration>(), *outcome)
            : limit_task(optional_member<Duration>(message, "seconds"));
  } else if (op == "rendered") {
    keep_rendered(member_or<RenderedTemplates>(message, "members"));
  } else if (op == "done") {
    handle_done(read_message<JobResult>(std::move(message)));
  }
}

/// The child raises AirflowTaskTimeout itself. This kills one that is too stuck to do so.
void PythonJob::limit_task(std::optional<Duration> timeout) {
  if (!timeout) return task_limit_.cancel();
  task_limit_.start(*timeout + context_.grace(), [this, timeout] {
    if (interruption_.empty() && !has_grace_) abandon("AirflowTaskTimeout: timed out after " + describe(*timeout));
  });
}

/// A C++ function cannot be interrupted, so it is killed. The processes that it started get their time to clean up.
void PythonJob::limit_program(Duration timeout, Ending outcome) {
  task_limit_.start(timeout, [this, timeout, outcome] {
    if (is_ending() || !interruption_.empty()) return;
    JobResult result = abandoned_result(fmt::format("AirflowTaskTimeout: timed out after {} s", to_seconds(timeout)));
    result.outcome = outcome;
    has_timed_out_ = true;
    terminate_family({{pid_}});
    kill(pid_, SIGKILL);
    finish_when_gone(std::move(result), grace_left());
  });
}

void PythonJob::limit_import() {
  const Duration limit = context_.settings.seconds("core", "dagbag_import_timeout");
  if (limit <= Duration::zero()) return;
  import_limit_.start(limit, [this, limit] {
    interrupt(SIGABRT, fmt::format("the import of the DAG's file timed out after {}; move slow work into a task, or "
                                   "raise [core] dagbag_import_timeout",
                                   describe(limit)));
  });
}

/// `on_kill` has run. The child has signalled the commands that it reads the output of, and now waits for them.
void PythonJob::handle_stopping(const Json& message) {
  has_grace_ = true;
  terminate_family({{pid_}, member_or<std::set<pid_t>>(message, "signalled_groups")});
  deadline_ = context_.loop.after(grace_left(), [this] {
    family_.signal(SIGKILL, {{pid_}});
    // That lets the child give its own result, unless it is stuck too.
    deadline_ = context_.loop.after(std::chrono::seconds(5), [this] {
      abandon(interruption_.empty() ? "the task did not end in [core] killed_task_cleanup_time" : interruption_);
    });
  });
}

void PythonJob::handle_exit(int status) {
  if (child_.channel) child_.channel->drain();
  if (is_ending()) return;
  const std::string why = interruption_.empty() ? child_.name + " " + describe_exit(status) : interruption_;
  if (!has_grace_) return abandon(why);
  terminate_family();
  finish_when_gone(abandoned_result(why), grace_left());
}

void PythonJob::handle_done(JobResult result) {
  import_limit_.cancel();
  task_limit_.cancel();
  Spared spared{std::set<pid_t>(result.helpers.begin(), result.helpers.end())};
  spared.processes.insert(pid_);
  cancel_request();
  // Only the runner gives these.
  result.abandoned = false;
  result.rendered = nullptr;
  const bool stays = result.stay || result.ok || payload_.job == JobKind::Callback;
  if (stays && interruption_.empty()) {
    // A thread that waited here for ever would keep the next job from being read.
    child_.channel->on_message = [channel = child_.channel.get()](Json& late) {
      if (late["op"] == "request") send_answer(*channel, cancellation(), late["ticket"]);
    };
    child_.channel->on_close = [] {};
  } else {
    context_.exits.erase(pid_);
    child_ = {};
  }
  if (!interruption_.empty() && result.outcome != Ending::Success) result.error = interruption_;
  // What a failed try has left running would overlap the next.
  const bool has_failed =
      payload_.job == JobKind::Attempt && (result.outcome == Ending::Failed || result.outcome == Ending::Fatal);
  if ((interruption_.empty() && !result.timed_out && !has_failed) || !terminate_family(spared))
    return finish(std::move(result));
  finish_when_gone(std::move(result), grace_left(), child_.channel ? spared : Spared{});
}

void PythonJob::handle_close() {
  if (is_ending()) return;
  if (pid_ == 0) {
    // Time to learn whether its parent has died, and how.
    deadline_ = context_.loop.after(std::chrono::milliseconds(100), [this] { handle_lost_child(); });
    return;
  }
  // The child has almost certainly died. We wait for its exit status, which makes a better error.
  if (has_grace_) return;
  deadline_ = context_.loop.after(std::chrono::seconds(5), [this] { abandon(child_.name + " closed its channel"); });
}

/// The child never said that it was ready, so it was given no job.
void PythonJob::handle_lost_child() {
  if (child_.parent->is_broken()) {
    const std::vector<std::string> lines = split(trim(child_.parent->last_words()), '\n');
    return abandon("Python could not start: " + (lines.empty() ? "" : lines.back()) +
                   " (is etesian installed for the Python that [etesian] python names?)");
  }
  JobResult result = not_started_for_now("a Python process died before it was given the job");
  // What the import left in a warm interpreter may kill each of its children.
  result.needs_fresh_import = child_.parent->is_warm();
  decline(std::move(result));
}

void PythonJob::reply(const Json& message) {
  waits_ = {};
  if (std::exchange(request_, nullptr).is_null() || !child_.channel) return;
  send_answer(*child_.channel, message, ticket_);
}

/// Whoever asked no longer waits: it has timed out, been signalled or died.
void PythonJob::cancel_request() { reply(cancellation()); }

void PythonJob::stop() { interrupt(SIGTERM, "the task was stopped"); }

void PythonJob::interrupt(int signal, const std::string& why) {
  if (is_ending() || !interruption_.empty()) return;
  interruption_ = why;
  if (pid_ == 0) return abandon(why);
  // Notes the sessions of its descendants while they can still be traced to it.
  family_.signal(0);
  kill(pid_, signal);
  // It is already cleaning up after a timeout, and has its deadline.
  if (has_grace_) return;
  // An import has nothing to clean up, and needs only the time to say where it was.
  has_grace_ = signal == SIGTERM && (payload_.job == JobKind::Attempt || payload_.job == JobKind::Callback);
  const Duration patience = has_grace_ ? grace_left() : std::min<Duration>(context_.grace(), std::chrono::seconds(3));
  deadline_ = context_.loop.after(patience, [this] { abandon(interruption_); });
}

}  // namespace etesian
