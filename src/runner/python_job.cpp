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

PythonJob::PythonJob(Workshop& shop, std::string id, std::shared_ptr<Log> log, Json job, std::optional<Duration> limit)
    : Job(shop, std::move(id), std::move(log)), job_(std::move(job)), limit_(limit) {
  job_["marker"] = id_;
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
  shop_.pythons.insert(child_.pid);
  adopt(child_.pid, [this](int status) {
    child_.channel->drain();
    abandon(interruption_.empty() ? child_.name + " " + describe_exit(status) : interruption_);
  });
  child_.channel->send(job_);
  if (!limit_) return;
  deadline_ = shop_.loop.after(*limit_, [this] {
    // On SIGABRT Python prints where it was.
    interrupt(job_["job"] == "load" ? SIGABRT : SIGTERM, "timed out after " + describe(*limit_));
  });
}

void PythonJob::handle(Json& message) {
  if (is_ending()) return;
  const auto op = member_or<std::string>(message, "op");
  if (op == "ready" && pid_ == 0) {
    if (member_or(message, "protocol", 0) != 1) return abandon("the Python package is from another release of etesian");
    child_.pid = member_or(message, "pid", 0);
    send_job();
  } else if (op == "request") {
    // What was printed before a secret is learnt must not be held back as its start.
    output_->drain();
    cancel_request();
    ticket_ = message["ticket"];
    message.erase("ticket");
    ask(std::move(message));
  } else if (op == "deadline" && interruption_.empty()) {
    deadline_.reset();
    if (const auto limit = optional_member<Duration>(message, "seconds")) {
      deadline_ = shop_.loop.after(*limit + shop_.grace(), [this, limit] {
        abandon("AirflowTaskTimeout: timed out after " + describe(*limit));
      });
    }
  } else if (op == "rendered") {
    keep_rendered(member_or(message, "members", Json::object()));
  } else if (op == "done") {
    handle_done(message);
  }
}

void PythonJob::handle_done(Json& message) {
  cancel_request();
  // Only the runner gives these.
  for (const char* own : {"abandoned", "rendered"}) message.erase(own);
  const bool timed_out = member_or(message, "timed_out", false);
  const bool stays = member_or(message, "stay", false) || member_or(message, "ok", false) || job_["job"] == "callback";
  if (stays && interruption_.empty()) {
    // A thread that waited here for ever would keep the next job from being read.
    child_.channel->on_message = [channel = child_.channel.get()](Json& late) {
      if (late["op"] == "request") send_answer(*channel, cancellation(), late["ticket"]);
    };
    child_.channel->on_close = [] {};
  } else {
    shop_.exits.erase(pid_);
    child_ = {};
  }
  if (!interruption_.empty() && message["outcome"] != "success") message["error"] = interruption_;
  if (!interruption_.empty() || timed_out) {
    finish_when_gone(std::move(message), {}, child_.pid);
  } else {
    finish(std::move(message));
  }
}

void PythonJob::handle_close() {
  if (is_ending()) return;
  if (pid_ == 0) {
    const std::vector<std::string> lines = split(trim(child_.parent->last_words()), '\n');
    return abandon("Python could not start: " + (lines.empty() ? "" : lines.back()) +
                   " (is etesian installed for the Python that [etesian] python names?)");
  }
  // Its exit says more, and is almost always on the way.
  deadline_ = shop_.loop.after(std::chrono::seconds(5), [this] { abandon(child_.name + " closed its channel"); });
}

void PythonJob::reply(const Json& message) {
  if (std::exchange(request_, nullptr).is_null() || !child_.channel) return;
  send_answer(*child_.channel, message, ticket_);
}

/// A timeout, a signal or its death has taken the asker away from its request.
void PythonJob::cancel_request() { reply(cancellation()); }

void PythonJob::stop() { interrupt(SIGTERM, "the task was stopped"); }

void PythonJob::interrupt(int signal, const std::string& why) {
  if (is_ending() || !interruption_.empty()) return;
  interruption_ = why;
  if (pid_ == 0) return abandon(why);
  // Notes the sessions of its descendants while they can still be traced to it.
  family_.signal(0);
  kill(pid_, signal);
  deadline_ = shop_.loop.after(shop_.grace(), [this] { abandon(interruption_); });
}

}  // namespace etesian
