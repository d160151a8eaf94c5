#include "base/text.hpp"
#include "core/deferral.hpp"
#include "core/rules.hpp"
#include "core/waiting.hpp"
#include "explain/reasons.hpp"
#include "explain/wording.hpp"
#include "store/obstacles.hpp"
#include "store/remote_attempts.hpp"

namespace etesian {
namespace {

std::string index_option(int map_index) { return map_index < 0 ? "" : fmt::format(" --map-index {}", map_index); }

std::string mark_success(const Subject& task) {
  return command_line({"tasks", "mark", task.run.dag_id, task.task_id, task.run.run_id, "success"}) +
         index_option(task.map_index);
}

std::string because(const std::string& error) { return error.empty() ? "" : ": " + error; }

/// A failed try's error, and what the task's retry policy made of it.
std::string because_of_try(const TaskInstance& task) {
  const std::optional<RetryDecision>& decision = task.retry_decision;
  if (!decision || decision->action == RetryAction::Default) return because(task.error);
  const std::string choice = decision->action == RetryAction::Fail ? "allows no retry"
                             : task.state == TaskState::Failed     ? "would retry, but no try is left"
                             : decision->delay                     ? "retries after " + describe(*decision->delay)
                                                                   : "retries";
  return fmt::format("{}; its retry policy {}{}", because(task.error), choice, because(decision->reason));
}

}  // namespace

Reason Reasons::of_task(const Subject& subject, const Run& run, const Dag& dag) {
  std::optional<TaskInstance> task = store_.instance(subject.run, subject.task_id, subject.map_index);
  if (!task) task = store_.task(subject.run, subject.task_id);
  if (!task && run.state == RunState::Queued) {
    return {"run_queued", "waits for the start of ", Outlook::NeedsAll, {{{subject.run}}}};
  }
  if (!task) {
    return stuck("not_in_run",
                 "is not in that run: it was added later, or its start_date or end_date leaves the run out",
                 {"tasks", "clear", dag.dag_id, "--run-id", run.run_id});
  }
  Reason reason = is_finished(task->state) ? of_finished(*task, dag) : of_unfinished(*task, dag);
  reason.state = name_of(task->state);
  return reason;
}

Reason Reasons::of_finished(const TaskInstance& task, const Dag& dag) {
  const RunKey key{task.dag_id, task.run_id};
  Reason reason{.code = std::string(name_of(task.state)), .outlook = Outlook::Stuck};
  const std::string resume = command_line({"dags", "resume", key.dag_id, key.run_id});
  if (task.state == TaskState::Success) {
    reason.text = "succeeded at " + clock_time(task.end_date.value_or(now_), dag.zone);
    return reason;
  }
  if (task.state == TaskState::Failed) {
    reason.text = fmt::format("failed{}{}", task.try_number > 1 ? fmt::format(" {} times", task.try_number) : "",
                              because_of_try(task));
    reason.commands = {resume};
    reason.failure = task;
    return reason;
  }
  const bool was_skipped = task.state == TaskState::Skipped;
  reason.text = was_skipped ? "was skipped" : task.state == TaskState::Removed ? "was removed" : "did not run";
  if (task.state != TaskState::Removed)
    reason.commands = {was_skipped && !task.cut_short ? mark_success(subject_of(task)) : resume};

  const Task* defined = dag.find(task.task_id);
  if (defined != nullptr && task.state != TaskState::Removed && !task.cut_short) {
    Names parents;
    for (const auto& edges : {defined->upstream, defined->indirect_setups}) {
      for (const int position : edges) parents.push_back(dag.tasks[position].task_id);
    }
    for (const TaskInstance& other : store_.tasks(key)) {
      const Task* theirs = dag.find(other.task_id);
      if (theirs == nullptr || (same_mapped_group(*defined, *theirs) && other.map_index != task.map_index)) continue;
      if (was_skipped && std::ranges::binary_search(other.skips, task.task_id)) {
        reason.code = "left_out";
        reason.text += fmt::format(": '{}' is a branch or a short circuit, and left it out", other.task_id);
        reason.on.clear();
        return reason;
      }
      const bool is_alike = was_skipped ? other.state == TaskState::Skipped : is_failure(other.state);
      if (task.ended_by == EndedBy::Upstream && is_alike && std::ranges::count(parents, other.task_id) > 0)
        reason.on.push_back({subject_of(other)});
    }
  }
  if (reason.on.empty()) {
    reason.text += because(task.error);
  } else {
    reason.text += fmt::format(" ({}) because of ", name_of(defined->trigger_rule));
    reason.outlook = Outlook::NeedsAll;
  }
  return reason;
}

Reason Reasons::of_unfinished(const TaskInstance& task, const Dag& dag) {
  if (auto obstacle = task.attempt_id ? obstacle_of(store_, *task.attempt_id) : std::nullopt) {
    return {"machine", std::move(*obstacle)};
  }
  const Assessment assessment = core_.assess(task);
  Reason reason{.code = std::string(name_of(assessment.why))};
  const auto waiting = [&](std::string text, Outlook outlook = Outlook::NeedsAll) {
    return Reason{reason.code, std::move(text), outlook, awaitables(assessment.on)};
  };
  switch (assessment.why) {
    case Why::Running:
      if (const auto remote = remote_attempt(store_, task.attempt_id.value()); remote && remote->is_unserved) {
        return stuck("no_worker", fmt::format("is in queue '{}', which no worker serves", remote->queue),
                     {"celery", "worker", "--queues", remote->queue});
      } else if (remote && !remote->worker) {
        if (const auto obstacle = obstacle_on_worker(store_, remote->id))
          return {"queued",
                  fmt::format("is in queue '{}', until a worker has its files: {}", remote->queue, *obstacle)};
        return {"queued", fmt::format("is in queue '{}', until a worker has room", remote->queue)};
      }
      reason.text = fmt::format("has been running for {}", describe(now_ - task.start_date.value_or(now_)));
      if (task.try_number > 1) reason.text += fmt::format(", in try {} of {}", task.try_number, last_try(task));
      return reason;
    case Why::Stopping:
      reason.text = "was cleared while it ran, and starts again once that process has ended";
      return reason;
    case Why::Retry:
      reason.text =
          fmt::format("will be retried at {}; try {} of {} failed{}", clock_time(assessment.until.value(), dag.zone),
                      task.try_number, last_try(task), because_of_try(task));
      reason.failure = task;
      return reason;
    case Why::Reschedule:
      reason.text = fmt::format("has looked {} for what it waits for, and looks again at {}",
                                task.reschedules == 1 ? "once" : counted(task.reschedules, "time"),
                                clock_time(assessment.until.value(), dag.zone));
      return reason;
    case Why::Callbacks:
      reason.text = "waits a moment for a callback to end";
      return reason;
    case Why::Waiting:
      return of_condition(task, dag);
    case Why::UpstreamUnfinished: {
      const TriggerRule rule = dag.require(task.task_id).trigger_rule;
      const bool one_will_do = rule >= TriggerRule::OneSuccess && rule <= TriggerRule::OneDone;
      return waiting(rule == TriggerRule::AllSuccess ? "waits for " : fmt::format("waits ({}) for ", name_of(rule)),
                     one_will_do ? Outlook::NeedsOne : Outlook::NeedsAll);
    }
    case Why::SetupUnfinished:
      return waiting("waits for its setup ");
    case Why::ScopeUnfinished:
      return waiting("is a teardown, and waits for the end of ");
    case Why::MapLength:
      return waiting("is mapped over the result of ");
    case Why::UnmappedTry:
      return waiting("became a mapped task during a try, and waits for the end of ");
    case Why::PastUnfinished:
    case Why::PastDownstreamUnfinished:
      return waiting(fmt::format("waits ({}) for ", reason.code));
    case Why::RunQueued:
      return waiting("waits for the start of ");
    case Why::RunOver:
      reason = waiting("will not start, as it is part of ");
      reason.commands = {
          command_line({"tasks", "clear", task.dag_id, "--run-id", task.run_id, "-t", "^" + task.task_id + "$"}) +
          index_option(task.map_index)};
      return reason;
    case Why::Pool:
    case Why::MaxActiveTasks:
    case Why::MaxActiveInstances:
    case Why::Parallelism:
      return of_limit(assessment.demand);
    default:
      return of_wait(assessment, dag);
  }
}

Reason Reasons::of_limit(const Demand& demand) {
  const Limit& limit = demand.limit;
  const auto [holders, is_new] = holders_.try_emplace(limit);
  if (is_new) holders->second = awaitables(core_.holders(limit));
  Reason reason{std::string(name_of(limit.kind)), fmt::format("waits for room in {}, held by ", name_of_limit(demand)),
                Outlook::NeedsOne, holders->second};
  reason.names_all = true;
  if (limit.kind == Why::Pool) {
    const std::vector<Pool> pools = store_.pools();
    const auto pool = std::ranges::find(pools, limit.name, &Pool::name);
    const int enough = demand.units + (demand.units > demand.capacity ? 0 : demand.capacity);
    Names grow{"pools", "set", limit.name, std::to_string(enough)};
    if (pool != pools.end() && !pool->description.empty()) grow.push_back(pool->description);
    if (pool != pools.end() && pool->include_deferred) grow.emplace_back("--include-deferred");
    reason.commands = {command_line(grow)};
    if (demand.units <= demand.capacity) return reason;
    reason.text = fmt::format("needs {} of pool '{}', which {}", counted(demand.units, "slot"), limit.name,
                              pool == pools.end() ? "does not exist" : fmt::format("has {}", demand.capacity));
  } else if (demand.units > demand.capacity) {
    reason.text = "can never start under " + name_of_limit(demand);
  } else {
    return reason;
  }
  reason.outlook = Outlook::Stuck;
  reason.on.clear();
  return reason;
}

Reason Reasons::of_condition(const TaskInstance& task, const Dag& dag) {
  const auto condition = Json::parse(task.wait.value()).get<Condition>();
  Reason reason{"waiting", "waits for ", Outlook::NeedsAll, unmet(condition), {mark_success(subject_of(task))}};
  if (!reason.on.empty()) return reason;
  std::optional<Instant> limit = is_deferral(condition) ? condition.at : std::nullopt;
  if (condition.sensor.timeout) limit = timeout_counts_from(task, condition, now_) + *condition.sensor.timeout;
  const std::string until = limit ? fmt::format(" (until its timeout at {})", clock_time(*limit, dag.zone)) : "";
  reason = {"waiting", fmt::format("waits for {}{}", describe(condition), until)};
  if (const auto question = condition.kind == Awaited::Approval ? store_.approval(task) : std::nullopt) {
    if (question->responded_at) return {"waiting", "has been answered, and goes on when the service next runs"};
    reason.outlook = Outlook::Stuck;
    for (const std::string& option : question->options) {
      reason.commands.push_back(command_line({"approvals", "respond", task.dag_id, task.run_id, task.task_id, option}) +
                                index_option(task.map_index));
    }
  }
  return reason;
}

std::vector<Awaitable> Reasons::unmet(const Condition& condition) {
  if (condition.kind == Awaited::Run) return {{{{condition.dag_id, condition.run_id}}}};
  if (condition.kind != Awaited::External) return {};
  Names targets = targets_of(condition, store_.dag(condition.dag_id).get());
  if (targets.empty()) targets = {condition.group_id.value()};
  // Of a mapped task, the instance to speak of: a failed one, else an unfinished one, and one that is removed last.
  const auto rank = [&](const TaskInstance& task) {
    const bool is_allowed = std::ranges::count(condition.allowed_states, name_of(task.state)) > 0;
    return std::tuple(is_allowed, !is_failure(task.state), is_finished(task.state), task.state == TaskState::Removed);
  };
  std::vector<Awaitable> things;
  for (const Instant date : condition.logical_dates) {
    const std::optional<Run> run = store_.run_at(condition.dag_id, date);
    for (const std::string& target : targets) {
      if (!run) {
        things.push_back({{{condition.dag_id}, target}, date});
      } else if (!is_satisfied(condition, *run, target, store_)) {
        const std::vector<TaskInstance> tasks = store_.instances(run->key(), target);
        things.push_back({tasks.empty() ? Subject{run->key(), target} : subject_of(std::ranges::min(tasks, {}, rank))});
      }
    }
  }
  return things;
}

}  // namespace etesian
