#include "scheduler/service.hpp"

#include <malloc.h>
#include <unistd.h>

#include <csignal>

#include "base/text.hpp"
#include "core/deferral.hpp"
#include "core/run_records.hpp"
#include "loader/reloader.hpp"
#include "ops/checking.hpp"
#include "ops/heartbeat.hpp"
#include "ops/opening.hpp"
#include "ops/wakeup.hpp"
#include "ops/wiring.hpp"
#include "runner/output.hpp"
#include "scheduler/listeners.hpp"
#include "scheduler/watchers.hpp"
#include "store/upkeep.hpp"

namespace etesian {
namespace {

/// Logs changes to runs, and whatever went wrong. A line for every task would drown those.
void log_step(const Step& step) {
  for (const TaskInstance& task : step.changes.tasks) {
    if (task.attempt_id || (task.state != TaskState::Failed && task.state != TaskState::UpForRetry)) continue;
    log_event("WARNING", fmt::format("{} {} {}: {}: {}", task.dag_id, task.run_id, label_of(task), name_of(task.state),
                                     task.error));
  }
  for (const auto& [task, text, needs_attention] : step.notes) {
    if (needs_attention)
      log_event("WARNING", fmt::format("{} {} {}: {}", task.dag_id, task.run_id, label_of(task), text));
  }
  for (const Callback& callback : step.changes.callbacks) {
    if (callback.state != CallbackState::Failed) continue;
    log_event("WARNING", fmt::format("{} {} {}: callback {} ({}) failed: {}", callback.dag_id, callback.run_id,
                                     callback.task_id.value_or("-"), callback.name, callback.id, callback.error));
  }
  for (const PartitionFault& fault : step.changes.partitions.faults) {
    log_event("WARNING", fmt::format("{}: {}", fault.dag_id, fault.text));
  }
  for (const DagStatus& dag : step.changes.dags) {
    if (dag.timetable_error) log_event("ERROR", trim(to_string(*dag.timetable_error)));
  }
  for (const Run& run : step.changes.runs) {
    if (run.state != RunState::Queued)
      log_event("INFO", fmt::format("{} {}: {}", run.dag_id, run.run_id, name_of(run.state)));
  }
}

void log_file(const DagFile& file) {
  for (const Diagnostic& error : file.errors) log_event("ERROR", trim(to_string(error)));
  for (const Diagnostic& warning : file.warnings) log_event("WARNING", trim(to_string(warning, "warning")));
  if (file.errors.empty())
    log_event("INFO", fmt::format("Loaded {} from {}", counted(std::ssize(file.dag_ids), "DAG"), file.path));
}

void log_trouble(const std::optional<Diagnostic>& trouble) {
  if (trouble) return log_event("ERROR", trim(to_string(*trouble)));
  log_event("INFO", "The trouble is over, and work goes on");
}

/// A larger file would hold up the start, and is left to `db check`.
Store open_checked_store(const Settings& settings) {
  Store store = open_store(settings, Sees::RealRuns);
  if (std::error_code absent; file_size(settings.database_file(), absent) <= size_t{64} << 20) check_for_damage(store);
  return store;
}

}  // namespace

Service::Service(const Settings& settings)
    : settings_(settings),
      store_(open_checked_store(settings)),
      leadership_(settings, store_),
      standby_signals_(stop_signals(standby_loop_)) {
  // Losing the reader of our log, or a limit on file sizes, must not end the service.
  for (const int signal : {SIGPIPE, SIGXFSZ}) std::ignore = std::signal(signal, SIG_IGN);
  write_heartbeat(settings, true);
}

std::array<Subscription, 2> Service::stop_signals(EventLoop& loop) {
  const auto stop = [this] { is_stopping_ = true; };
  return {loop.on_signal(SIGTERM, stop), loop.on_signal(SIGINT, stop)};
}

bool Service::pause_unless_stopped(Duration pause) {
  bool is_over = false;
  const Subscription timer = standby_loop_.after(pause, [&] { is_over = true; });
  standby_loop_.run_until([&] { return is_over || is_stopping_; });
  return !is_stopping_;
}

void Service::run(bool stops_tasks) {
  for (std::string told; const auto obstacle = leadership_.try_to_take();) {
    if (std::exchange(told, *obstacle) != *obstacle) log_event("INFO", "Standing by: " + *obstacle);
    if (!pause_unless_stopped(std::chrono::milliseconds(200))) return log_event("INFO", "Stopped");
  }
  lead(stops_tasks);
}

/// The loop goes on meanwhile, since `on_kill` often needs a Connection. A second signal ends the wait.
void Service::stop_tasks(EventLoop& loop, Runners& runners, Scheduler& scheduler) {
  scheduler.start_no_more();
  const Names ids = runners.shut_down_attempts();
  if (ids.empty()) return;
  log_event("INFO", "Stopping the running tasks, which cannot outlive this container");
  bool gives_up = false, has_turned = false;
  const auto give_up = [&] { gives_up = true; };
  const std::array subscriptions{
      loop.on_signal(SIGTERM, give_up), loop.on_signal(SIGINT, give_up),
      loop.after(settings_.seconds("core", "killed_task_cleanup_time") + Family::longest_death, give_up),
      // By then the scheduler has heard of those that were only waiting for room.
      loop.after(std::chrono::milliseconds(10), [&] { has_turned = true; })};
  const auto is_open = [&](const std::string& id) { return runners.has(id); };
  loop.run_until(
      [&] { return gives_up || (has_turned && scheduler.has_committed_all() && std::ranges::none_of(ids, is_open)); });
}

void Service::lead(bool stops_tasks) {
  Wiring wiring(settings_, store_, Wiring::For::Service);
  EventLoop& loop = wiring.loop;
  const auto signals = stop_signals(loop);
  // A signal that came before these handlers were set has reached only `standby_loop_`.
  if (!pause_unless_stopped({})) return log_event("INFO", "Stopped");

  BackgroundChecker checker(settings_);
  std::optional<Reloader> reloader;
  const auto rescan = [&] { reloader->request_scan(); };
  // The server drops a leader that is silent, and importing the plugins can take any time.
  Subscription keeping_lead = loop.every(std::chrono::milliseconds(500), [this] { leadership_.confirm(); });
  Listeners listeners(loop, settings_, store_, wiring.helpers);
  keeping_lead.reset();

  add_remote_backends(wiring.backends, loop, settings_, store_, *wiring.source, wiring.inputs);
  std::optional<Scheduler> scheduler;
  const SubmitCommand submit = [&](const Command& command, auto then) { scheduler->submit(command, std::move(then)); };
  Executor executor = wiring.make_executor(
      {.is_service = true, .submit = submit, .on_stale_file = rescan, .listeners = listeners.hooks()});
  scheduler.emplace(loop, settings_, store_, wiring.helpers, wiring.backends, executor,
                    SchedulerOptions{.observers = {log_step},
                                     .on_trouble = log_trouble,
                                     .on_dag_deleted = rescan,
                                     .others_may_have_written = [&] { return leadership_.was_interrupted(); },
                                     .listeners = listeners.hooks()});
  wiring.requests.submit = submit;
  const auto commit_and_check = [&](std::function<Changes()> write, std::function<void()> then) {
    scheduler->commit(std::move(write), [&checker, then = std::move(then)] {
      checker.request();
      then();
    });
  };
  reloader.emplace(loop, settings_, store_, *wiring.source, wiring.inputs, wiring.airflow_history, wiring.loader,
                   commit_and_check, log_file);

  Watchers asset_watchers(loop, settings_, store_, *wiring.source, wiring.inputs, wiring.runners, wiring.helpers,
                          [&] { scheduler->read_queue(); });

  const Wakeup wakeup(loop, store_, settings_, [&](std::string_view rung) {
    const auto has = [&](WakeReason reason) { return rung.find(static_cast<char>(reason)) != std::string_view::npos; };
    if (has(WakeReason::Result)) wiring.backends.poll();
    if (has(WakeReason::Queued)) scheduler->read_queue();
    if (has(WakeReason::Rescan)) reloader->request_scan();
  });
  const Subscription beats = loop.every(std::chrono::seconds(1), [&] {
    write_heartbeat(settings_, scheduler->is_healthy());
    scheduler->read_queue();
    asset_watchers.tend();
    // Gives back what a burst of work left on the heap.
    malloc_trim(0);
  });
  scheduler->read_queue();

  log_event("INFO", fmt::format("The scheduler is running on {}", wiring.source->root().string()));
  loop.run_until([&] { return is_stopping_; });
  if (stops_tasks) stop_tasks(loop, wiring.runners, *scheduler);
  listeners.tell_of_stop();
  const auto left = std::ranges::count_if(store_.open_attempts(), [](const auto& id) { return !is_trigger(id); });
  log_event("INFO", left == 0 ? "Stopped"
                              : fmt::format("Stopped; the next start collects the results of {}",
                                            counted(static_cast<long long>(left), "running task")));
}

}  // namespace etesian
