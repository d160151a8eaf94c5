#include "worker/worker.hpp"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/text.hpp"
#include "executor/celery_dispatcher.hpp"
#include "ops/wiring.hpp"
#include "process/init.hpp"
#include "process/python.hpp"
#include "process/spawn.hpp"
#include "runner/output.hpp"
#include "runner/task_settings.hpp"
#include "worker/claimed_attempt.hpp"

namespace etesian {
namespace {

std::string api_url_of(const Settings& settings) {
  std::string url = settings.text("core", "execution_api_server_url");
  if (url.empty()) url = settings.text("api", "base_url");
  for (const std::string_view tail : {"/", "/execution"}) {
    if (url.ends_with(tail)) url.resize(url.size() - tail.size());
  }
  return url;
}

Path private_folder() {
  Path folder = std::filesystem::temp_directory_path() / ("etesian-worker-" + random_id());
  create_directory(folder);
  permissions(folder, std::filesystem::perms::owner_all);
  return folder;
}

class CeleryWorker {
 public:
  CeleryWorker(const Settings& settings, const WorkerOptions& options)
      : wiring_(settings, nothing_stored_, Wiring::For::Worker),
        api_(loop_, api_url_of(settings), settings),
        runners_(loop_, settings, std::nullopt,
                 [this](const Json& request, const Respond& respond) { ask_for_any(request, respond); }),
        context_{loop_,          settings,        options.name,     settings.environment().at(worker_mark),
                 api_,           runners_,        wiring_.requests, *wiring_.source,
                 wiring_.inputs, wiring_.helpers, wiring_.loader},
        door_(listen_in(context_.spool)),
        subscriptions_{loop_.on_readable(door_.get(), [this] { receive(); }),
                       loop_.on_signal(SIGTERM, [this] { shut_down(); }),
                       loop_.on_signal(SIGINT, [this] { shut_down(); })} {
    if (context_.worker_name.empty()) context_.worker_name = fmt::format("etesian-{}@{}", getpid(), host_name());
    if (context_.worker_name.find('@') == std::string::npos) context_.worker_name.insert(0, "celery@");
    Json celery = celery_options(settings);
    celery.update({{"queues", options.queues},
                   {"concurrency", options.concurrency},
                   {"name", context_.worker_name},
                   {"folder", context_.spool}});
    auto [ours, theirs] = socket_pair();
    celery_pid_ = spawn({{python_program(settings), "-m", "etesian.celery_link.worker"},
                         python_environment(settings),
                         std::nullopt,
                         {-1, STDOUT_FILENO, STDERR_FILENO, theirs.get()}});
    celery_ = std::make_unique<Channel>(loop_, std::move(ours));
    celery_->on_message = [this, queues = options.queues](Json&) {
      log_event("INFO", fmt::format("Worker {} is ready for {}", context_.worker_name, fmt::join(queues, ", ")));
    };
    celery_->send(celery);
  }

  int run() {
    const auto is_busy = [](const Caller& caller) { return caller.attempt != nullptr; };
    loop_.run_until([&] { return signals_ > 2 || (!celery_->is_open() && std::ranges::none_of(callers_, is_busy)); });
    runners_.destroy_own();
    kill(-celery_pid_, SIGKILL);
    int status = 0;
    waitpid(celery_pid_, &status, 0);
    if (signals_ == 0) throw Failure("Celery's worker " + describe_exit(status), "see its output above");
    log_event("INFO", "Stopped");
    return 0;
  }

 private:
  /// A process of Celery's pool, which counts as busy for as long as its connection is open; or a task's subprocess,
  /// which has no ClaimedAttempt.
  struct Caller {
    std::shared_ptr<Channel> channel;
    std::shared_ptr<ClaimedAttempt> attempt;
  };

  void receive() {
    Descriptor socket(accept4(door_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!socket) return;
    const auto caller = callers_.insert(callers_.end(), {std::make_shared<Channel>(loop_, std::move(socket))});
    caller->channel->on_close = [this, caller] {
      if (!caller->attempt) callers_.erase(caller);
    };
    caller->channel->on_message = [this, caller](Json& message) {
      if (caller->attempt) return;
      if (message.contains("method")) return ask_for_subprocess(message, caller->channel);
      const auto item = message.get<WorkItem>();
      caller->attempt =
          std::make_shared<ClaimedAttempt>(context_, item, [this, caller, id = item.attempt_id](bool stays) {
            if (caller->attempt->has_started()) release(id, stays);
            callers_.erase(caller);
          });
      caller->attempt->claim();
    };
  }

  /// A process that has a failed task's exception is kept for a while, since its callbacks are sent here first.
  void release(const std::string& attempt_id, bool stays) {
    if (!stays) return runners_.acknowledge(attempt_id);
    lingering_[attempt_id] = loop_.after(std::chrono::seconds(5), [this, attempt_id] {
      runners_.acknowledge(attempt_id);
      loop_.post([this, attempt_id] { lingering_.erase(attempt_id); });
    });
  }

  /// Asks with the token of the attempt that `request` names, or else with that of the newest. An interpreter imports a
  /// file only for an attempt that is waiting, and a subprocess may have lost its attempt's mark.
  void ask_for_any(const Json& request, const Respond& respond) {
    std::shared_ptr<ClaimedAttempt> chosen;
    for (const Caller& caller : callers_) {
      if (!caller.attempt || !caller.attempt->is_running()) continue;
      chosen = caller.attempt;
      if (chosen->attempt_id() == member_or<std::string>(request, "attempt_id")) break;
    }
    if (!chosen) return respond(error_reply("no task is running on this worker"));
    chosen->ask(request, respond);
  }

  void ask_for_subprocess(Json& request, const std::weak_ptr<Channel>& asker) {
    // A repeated trigger is known by its number, and a task's own are positive.
    request["number"] = --subprocess_requests_;
    // Sent once nothing holds it, so that there is an answer even if the attempt ends first.
    const std::shared_ptr<Reply> answer(new Reply(error_reply("the task ended before its worker had the answer")),
                                        [asker](const Reply* reply) {
                                          if (const auto channel = asker.lock()) channel->send(*reply);
                                          delete reply;
                                        });
    ask_for_any(request, [answer](const Reply& reply) { *answer = reply; });
  }

  void shut_down() {
    if (++signals_ == 1) {
      log_event("INFO", "Stopping once the running tasks have ended; signal again to stop them now");
      kill(celery_pid_, SIGTERM);
    } else if (signals_ == 2) {
      log_event("INFO", "Stopping the running tasks; signal again to kill them");
      runners_.shut_down_attempts();
    }
  }

  Store nothing_stored_{":memory:", Sees::RealRuns};
  Wiring wiring_;
  EventLoop& loop_ = wiring_.loop;
  ApiClient api_;
  Runners runners_;
  WorkerContext context_;
  Descriptor door_;
  std::array<Subscription, 3> subscriptions_;
  std::unique_ptr<Channel> celery_;
  pid_t celery_pid_ = 0;
  std::list<Caller> callers_;
  std::map<std::string, Subscription> lingering_;
  int signals_ = 0, subprocess_requests_ = 0;
};

}  // namespace

int run_celery_worker(const Settings& settings, const WorkerOptions& options) {
  fork_under_init(settings);
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  const Path spool = private_folder();
  const std::shared_ptr<void> removing(nullptr, [&](void*) {
    std::error_code ignored;
    remove_all(spool, ignored);
  });
  Environment environment = settings.environment();
  environment[worker_mark] = spool;
  const Settings marked(std::move(environment));
  return CeleryWorker(marked, options).run();
}

}  // namespace etesian
