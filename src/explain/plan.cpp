#include "explain/plan.hpp"

#include "base/text.hpp"
#include "explain/custom_schedule.hpp"
#include "explain/schedule_walk.hpp"
#include "explain/simulated_executor.hpp"
#include "explain/wait_log.hpp"
#include "explain/wording.hpp"

namespace etesian {
namespace {

/// How long past its end a plan follows its runs: a day more than a sensor's default timeout.
constexpr Duration overtime = std::chrono::days(8);

/// The DAG's status as the plan begins.
DagStatus opening_status(DagStatus status, const Dag& dag, const PlanRequest& request, Names& notes) {
  if (dag.schedule_hold) {
    notes.push_back(in_one_line(*dag.schedule_hold));
    return status;
  }
  const std::optional<Interval> had = status.last_interval();
  // One that is paused only because it is new is planned as it will be.
  status.is_paused = status.is_paused && had && std::ranges::count(request.dag_ids, dag.dag_id) == 0;
  if (status.is_paused) notes.push_back(fmt::format("'{}' is paused; name it to plan it all the same", dag.dag_id));

  const std::optional<ScheduledRun> before = runs_around(dag, request.from, Measured::ByStart, had).before;
  const bool is_behind = before && (!had || had->start < before->interval.start);
  std::optional<Interval> last = before ? std::optional(before->interval) : std::nullopt;
  if (is_behind && request.catch_up) last = had;
  if (is_behind && !request.catch_up && dag.catchup && !had && request.shows(dag.dag_id) && !request.dag_ids.empty()) {
    notes.push_back(
        fmt::format("'{}' would first make up the runs that are due earlier; --catch-up shows them", dag.dag_id));
  }
  status.last_interval_start = last ? std::optional(last->start) : std::nullopt;
  status.last_interval_end = last ? std::optional(last->end) : std::nullopt;
  return status;
}

/// Drives a core as the scheduler does, but with a simulated executor and a clock that jumps.
class PlanLoop {
 public:
  PlanLoop(Forecast& forecast, SimulatedExecutor& executor, CoreOptions options, const PlanRequest& request)
      : forecast_(forecast),
        executor_(executor),
        request_(request),
        core_(forecast, std::move(options)),
        waits_(forecast, core_),
        now_(request.from) {}

  void run_to_end() {
    take(core_.start(now_));
    while (true) {
      settle();
      Instant next = core_.next_wake().value_or(Instant::max());
      if (!endings_.empty()) next = std::min(next, endings_.begin()->first);
      if (next > request_.to && (unfinished_.empty() || next > request_.to + overtime)) return;
      now_ = next;
    }
  }

  std::vector<PlannedRun> take_runs() {
    std::vector<PlannedRun> runs;
    for (Forecast::Entry& entry : forecast_.entries()) {
      if (!is_wanted(entry.run)) continue;
      PlannedRun& run = runs.emplace_back(PlannedRun{entry.run, waits_.take(&entry.run)});
      run.zone = entry.dag->zone;
      run.tasks.reserve(entry.tasks.size());
      for (auto& [id, task] : entry.tasks) {
        run.tasks.push_back({task.task_id, task.map_index, task.state, task.start_date, task.end_date, task.try_number,
                             std::move(task.error), waits_.take(&task)});
      }
      // Cheaper now, while they are in the processor's cache.
      entry.tasks.clear();
      std::ranges::stable_sort(run.tasks, {},
                               [](const PlannedTask& task) { return task.start_date.value_or(Instant::max()); });
    }
    std::ranges::stable_sort(runs, {}, [](const PlannedRun& run) { return std::tie(run.run_after, run.dag_id); });
    return runs;
  }

 private:
  struct Finish {
    std::string attempt_id;
    std::variant<Outcome, Trigger> result;
  };

  [[nodiscard]] bool is_wanted(const Run& run) const {
    return run.run_after <= request_.to && request_.shows(run.dag_id);
  }

  void settle() {
    while (true) {
      if (!endings_.empty() && endings_.begin()->first <= now_) {
        end(std::move(endings_.extract(endings_.begin()).mapped()));
      } else if (std::optional<Step> step = core_.advance(now_)) {
        take(std::move(*step));
      } else {
        return waits_.review(now_);
      }
    }
  }

  void end(Finish ending) {
    if (const auto* trigger = std::get_if<Trigger>(&ending.result)) {
      const Decision decision = decide(trigger->command, forecast_, now_);
      take({decision.changes});
      take(core_.notice(decision.changes, now_));
      ending.result = outcome_of(*trigger, decision.answer);
    }
    take(core_.attempt_ended(ending.attempt_id, std::get<Outcome>(ending.result), now_));
  }

  void take(Step&& step) {
    for (const Run& run : step.changes.runs) {
      if (is_finished(run.state)) {
        unfinished_.erase(run.key());
      } else if (is_wanted(run)) {
        unfinished_.insert(run.key());
      }
      records_ += run.state == RunState::Queued ? 1 : 0;
    }
    records_ += std::ranges::count(step.changes.tasks, TaskState::None, &TaskInstance::state);
    if (records_ > request_.most_records) {
      throw Failure(
          fmt::format("the plan would have more than {} runs and tasks by {}", request_.most_records, to_iso(now_)),
          "choose a shorter range");
    }
    forecast_.apply(std::move(step.changes));
    for (const Launch& launch : step.launches) {
      SimulatedExecutor::Attempt attempt = executor_.simulate(launch, now_);
      endings_.emplace(now_ + attempt.takes, Finish{launch.attempt_id, std::move(attempt.result)});
    }
    for (const std::string& attempt_id : step.stops) {
      endings_.emplace(now_, Finish{attempt_id, Outcome{}});
    }
  }

  Forecast& forecast_;
  SimulatedExecutor& executor_;
  const PlanRequest& request_;
  Core core_;
  WaitLog waits_;
  Instant now_;
  std::multimap<Instant, Finish> endings_;
  std::set<RunKey> unfinished_;
  size_t records_ = 0;
};

}  // namespace

Plan make_plan(Workspace& workspace, const PlanRequest& request) {
  if (request.to < request.from)
    throw Failure("the plan ends before it begins", "give a later end, or an earlier start");
  Store& store = workspace.store();
  const Snapshot snapshot(store);
  std::vector<DagStatus> statuses = store.dag_statuses();
  std::erase_if(statuses, [](const DagStatus& status) { return !status.is_active; });
  std::vector<DagPtr> dags;
  dags.reserve(statuses.size());
  for (const DagStatus& status : statuses) dags.push_back(store.dag(status.dag_id));

  Plan plan;
  for (DagPtr& dag : dags) {
    if (dag->partitioning.mappers && request.shows(dag->dag_id))
      plan.notes.push_back(fmt::format("'{}' runs on partitions of assets, which are not planned", dag->dag_id));
    if (!dag->timetable->is_opaque()) continue;
    // Far enough back for a run whose period is a year.
    const Instant first =
        request.catch_up ? dag->start_date.value_or(request.from) : request.from - std::chrono::days(370);
    dag = with_custom_schedule(workspace.helpers(), *dag, {first, request.to + overtime}, plan.notes);
  }
  SimulatedExecutor executor(workspace, request, dags);
  Forecast forecast(store);
  for (size_t at = 0; at < dags.size(); ++at) {
    forecast.add_dag(executor.adapted(dags[at]), opening_status(statuses[at], *dags[at], request, plan.notes));
  }
  const Settings& settings = workspace.settings();
  PlanLoop loop(forecast, executor,
                {.parallelism = static_cast<int>(settings.integer("core", "parallelism")),
                 .max_retry_delay = settings.seconds("core", "max_task_retry_delay")},
                request);
  loop.run_to_end();
  plan.runs = loop.take_runs();
  std::ranges::move(executor.notes(), std::back_inserter(plan.notes));
  return plan;
}

}  // namespace etesian
