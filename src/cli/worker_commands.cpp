#include "cli/subcommand.hpp"
#include "worker/worker.hpp"

namespace etesian::cli {
namespace {

int run_worker_command(const Invocation& in) {
  const Settings& settings = in.settings();
  return run_celery_worker(
      settings,
      {.queues = in.has("--queues") ? in.list("--queues") : Names{settings.text("operators", "default_queue")},
       .concurrency = in.integer("--concurrency", 1).value_or(settings.integer("celery", "worker_concurrency")),
       .name = in.find("--celery-hostname").value_or("")});
}

}  // namespace

void add_worker_commands(Subcommands& commands) {
  const std::string supervise = "run it under a service manager, and stop it with SIGTERM";
  commands.push_back(
      {"celery worker",
       "Run tasks that come through Celery",
       {list_option("-q,--queues", "The queues to serve; [operators] default_queue if left out"),
        option("-c,--concurrency", "How many tasks at once; [celery] worker_concurrency if left out"),
        option("-H,--celery-hostname", "This worker's name"),
        flag("-s,--skip-serve-logs", "Has no effect: logs are sent to the API server"),
        flag("--without-mingle", "Has no effect: workers never mingle"),
        flag("--without-gossip", "Has no effect: workers never gossip"),
        refused("-a,--autoscale", "give --concurrency; an idle slot costs little"), refused("-u,--umask", supervise),
        refused("-D,--daemon", supervise), refused("--pid", supervise), refused("--stdout", supervise),
        refused("--stderr", supervise), refused("-l,--log-file", supervise)},
       run_worker_command});
}

}  // namespace etesian::cli
