#include <csignal>
#include <iostream>
#include <set>

#include "cli/common.hpp"
#include "ops/command_queue.hpp"
#include "process/init.hpp"
#include "runner/runner.hpp"
#include "runner/subprocess_link.hpp"
#include "scheduler/service.hpp"
#include "server/server.hpp"
#include "worker/worker_link.hpp"

namespace etesian::cli {
namespace {

int run_standalone(const Invocation& in) {
  const bool is_in_container = fork_under_init(in.settings());
  outlast_the_database(in.settings(), [&] {
    // The service is destroyed first. That frees its lock, so a waiting request can carry out its own command.
    std::optional<api::Server> server;
    Service service(in.settings());
    server.emplace(in.settings());
    service.run(is_in_container);
  });
  return 0;
}

int run_api_server(const Invocation& in) {
  fork_under_init(in.settings());
  Environment environment = in.settings().environment();
  for (const auto& [given, setting] :
       {std::pair{"--host", "HOST"}, {"--port", "PORT"}, {"--ssl-cert", "SSL_CERT"}, {"--ssl-key", "SSL_KEY"}}) {
    if (in.has(given)) environment[std::string("AIRFLOW__API__") + setting] = in.text(given);
  }
  const Settings settings(std::move(environment));
  EventLoop loop;
  bool is_stopping = false;
  const Subscription on_terminate = loop.on_signal(SIGTERM, [&] { is_stopping = true; });
  const Subscription on_interrupt = loop.on_signal(SIGINT, [&] { is_stopping = true; });
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  const api::Server server(settings);
  loop.run_until([&] { return is_stopping; });
  return 0;
}

int run_scheduler(const Invocation& in) {
  const bool is_in_container = fork_under_init(in.settings());
  outlast_the_database(in.settings(), [&] { Service(in.settings()).run(is_in_container); });
  return 0;
}

int answer_requests(const Settings& settings, const std::function<Reply(const Json&)>& answer) {
  for (std::string line; std::getline(std::cin, line);) {
    const Json request = Json::parse(line, nullptr, false);
    Reply reply = answer(request);
    tell_runner_of_secrets(settings, reply.secrets);
    // An asker that was interrupted tells its next answer from the last by the ticket.
    if (request.contains("ticket")) reply.message["ticket"] = request["ticket"];
    std::cout << to_text(reply.message) << '\n' << std::flush;
  }
  return 0;
}

/// Answers from the settings and the environment, and refuses whatever would need the database.
int run_task_api_without_database(const Settings& settings, const Diagnostic& refusal) {
  Store empty(":memory:", Sees::RealRuns);
  Requests requests(settings, empty);
  return answer_requests(settings, [&](const Json& request) {
    const request::Method method = request::method_of(request);
    if (method.has(request::NoDatabase)) return requests.answer(request);
    if (method.has(request::Lookup)) {
      if (Reply reply = requests.answer(request); settles_lookup(reply)) return reply;
    }
    return error_reply(in_one_line(refusal));
  });
}

int run_task_api(const Invocation& in) {
  if (WorkerLink* worker = in.worker())
    return answer_requests(in.settings(), [&](const Json& request) { return worker->answer(request); });
  if (const auto refusal = in.settings().database_refusal())
    return run_task_api_without_database(in.settings(), *refusal);
  Workspace workspace(in.settings());
  Requests requests(workspace.settings(), workspace.store());
  requests.submit = command_poster(workspace.store(), workspace.settings());
  return answer_requests(in.settings(), [&](const Json& request) {
    const Descriptor waiting = tell_runner_of_wait(in.settings());
    Reply reply;
    requests.answer(request, [&](const Reply& given) { reply = given; });
    return reply;
  });
}

}  // namespace

void add_service_commands(Subcommands& commands) {
  const std::string use_systemd = "run it under a service manager; packaging/etesian.service is a systemd unit";
  commands.push_back({"standalone", "Run the scheduler, the web UI and the REST API", {}, run_standalone});
  commands.push_back(
      {"api-server",
       "Serve the web UI and the REST API, beside a scheduler",
       {option("-H,--host", "In place of [api] host"), option("-p,--port", "In place of [api] port"),
        option("--ssl-cert", "In place of [api] ssl_cert"), option("--ssl-key", "In place of [api] ssl_key"),
        refused("-D,--daemon", use_systemd), refused("--pid", use_systemd), refused("--stdout", use_systemd),
        refused("--stderr", use_systemd), refused("-l,--log-file", use_systemd),
        refused("-w,--workers", "one process answers on up to 8 threads"),
        refused("--proxy-headers", "set [api] base_url; no Forwarded header is trusted")},
       run_api_server});
  commands.push_back(
      {"scheduler",
       "Run the scheduler, without HTTP",
       {refused("-D,--daemon", use_systemd), refused("--pid", use_systemd), refused("--stdout", use_systemd),
        refused("--stderr", use_systemd), refused("-l,--log-file", use_systemd),
        refused("-n,--num-runs", "the scheduler has no loop to count; stop it with SIGTERM"), no_subdir(),
        flag("-s,--skip-serve-logs", "Has no effect: logs are never served")},
       run_scheduler});
  commands.push_back({.name = "runner",
                      .help = "Watch the processes of tasks for an engine",
                      .parameters = {optional_argument("folder", "Where to keep the journal")},
                      .run = [](const Invocation& in) { return run_runner(in.settings(), in.find("folder")); },
                      .hidden = true});
  commands.push_back(
      {.name = "task-api", .help = "Answer the task protocol's requests", .run = run_task_api, .hidden = true});
}

}  // namespace etesian::cli
