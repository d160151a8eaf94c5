#include <iostream>

#include "cli/common.hpp"
#include "runner/runner.hpp"
#include "server/health_server.hpp"

namespace etesian::cli {
namespace {

int run_standalone(const Invocation& in) {
  Service service(in.settings());
  const HealthServer server(in.settings(), service.pulse());
  announce("INFO", "Health is at " + server.url());
  service.run();
  return 0;
}

int run_scheduler(const Invocation& in) {
  Service(in.settings()).run();
  return 0;
}

int run_task_api(const Invocation& in) {
  Workspace workspace(in.settings());
  Requests requests(workspace.settings(), workspace.store());
  for (std::string line; std::getline(std::cin, line);) {
    std::cout << to_text(requests.answer(Json::parse(line, nullptr, false)).message) << '\n' << std::flush;
  }
  return 0;
}

}  // namespace

void add_service_commands(Commands& commands) {
  const std::string use_systemd = "run it under a service manager; packaging/etesian.service is a systemd unit";
  commands.push_back({"standalone", "Run the scheduler and its health check", {}, run_standalone});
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
