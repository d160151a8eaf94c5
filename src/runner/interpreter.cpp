#include "runner/interpreter.hpp"

#include <sys/wait.h>

#include <csignal>

#include "process/python.hpp"

namespace etesian {

std::shared_ptr<Interpreter> Interpreter::start(RunnerContext& context) {
  auto [ours, theirs] = socket_pair();
  auto [to_read, to_write] = make_pipe();
  const pid_t pid = spawn({python_command(context.settings, "etesian.worker.main"),
                           python_environment(context.settings),
                           std::nullopt,
                           {-1, to_write.get(), to_write.get(), theirs.get()}});
  context.pythons.insert(pid);
  auto interpreter =
      std::make_shared<Interpreter>(context, PythonChild{std::make_unique<Channel>(context.loop, std::move(ours)),
                                                         Output::follow(context.loop, std::move(to_read)), pid});
  interpreter->exit_status_ = std::make_shared<std::optional<int>>();
  context.exits[pid] = [known = interpreter->exit_status_](int status) { *known = status; };
  return interpreter;
}

Interpreter::Interpreter(RunnerContext& context, PythonChild process)
    : context_(context), process_(std::move(process)) {
  process_.channel->on_close = [] {};
  process_.channel->on_message = [&context](Json& message) {
    context.report_exit(member_or(message, "pid", 0), member_or(message, "status", 0));
  };
}

PythonChild Interpreter::fork() {
  auto [ours, theirs] = socket_pair();
  auto [to_read, to_write] = make_pipe();
  process_.channel->send_descriptors('F', theirs.get(), to_write.get());
  return {std::make_unique<Channel>(context_.loop, std::move(ours)), Output::follow(context_.loop, std::move(to_read))};
}

PythonChild Interpreter::take_child() {
  if (spare_.channel) spare_.channel->drain();
  PythonChild child = spare_.channel && spare_.channel->is_open() ? std::exchange(spare_, {}) : fork();
  child.parent = shared_from_this();
  return child;
}

void Interpreter::prepare_spare() {
  if (!is_alive() || (spare_.channel && spare_.channel->is_open())) return;
  try {
    spare_ = fork();
  } catch (const Failure&) {
    // The next job forks for itself, and reports the failure if it lasts.
    return;
  }
  spare_.channel->on_message = [this](Json& ready) {
    // Otherwise it says that the fork failed, and the channel closes.
    if (!ready.contains("pid")) return;
    spare_.pid = member_or(ready, "pid", 0);
    context_.pythons.insert(spare_.pid);
  };
}

bool Interpreter::is_broken() const {
  if (is_warm() || is_alive()) return false;
  const int status = exit_status_->value_or(0);
  return !WIFSIGNALED(status) || (WTERMSIG(status) != SIGKILL && WTERMSIG(status) != SIGTERM);
}

std::string Interpreter::last_words() const {
  process_.output->drain();
  return process_.output->log->tail();
}

}  // namespace etesian
