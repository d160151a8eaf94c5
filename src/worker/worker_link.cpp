#include "worker/worker_link.hpp"

#include "executor/backend_lookup.hpp"
#include "runner/job.hpp"
#include "runner/subprocess_link.hpp"
#include "runner/task_settings.hpp"

namespace etesian {

bool settles_lookup(const Reply& reply) { return reply.is_error() || !reply.message.at("value").is_null(); }

Reply WorkerLink::answer(Json request) {
  const request::Method method = request::method_of(request);
  if (!method.has(request::Forwarded)) return own_.answer(request);
  // The task may have given this process an AIRFLOW_VAR_* that the worker lacks.
  if (method.has(request::Lookup) && !needs_backend(request, settings_)) {
    if (Reply reply = own_.answer(request); settles_lookup(reply)) return reply;
  }
  const Environment& environment = settings_.environment();
  if (const Path folder = environment.at(worker_mark); !worker_ && exists(folder)) {
    if (Descriptor socket = connect_in(folder)) worker_ = std::make_unique<Channel>(loop_, std::move(socket));
  }
  Json reply;
  if (worker_) {
    if (const auto attempt = environment.find(attempt_mark); attempt != environment.end())
      request["attempt_id"] = attempt->second;
    worker_->on_message = [&](Json& message) { reply = std::move(message); };
    const Descriptor waiting = tell_runner_of_wait(settings_);
    worker_->send(request);
    loop_.run_until([&] { return !reply.is_null() || !worker_->is_open(); });
  }
  if (reply.is_null()) return error_reply("the Celery worker that ran this task has gone");
  return reply.get<Reply>();
}

}  // namespace etesian
