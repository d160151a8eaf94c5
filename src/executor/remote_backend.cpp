#include "executor/remote_backend.hpp"

#include "base/text.hpp"
#include "core/deferral.hpp"
#include "executor/worker_inputs.hpp"
#include "jobs/log_store.hpp"
#include "jobs/persist.hpp"
#include "runner/output.hpp"

namespace etesian {
namespace {

constexpr std::chrono::seconds reminder_period{3};
/// How long the files are given to reach a worker before the attempt is sent again.
constexpr std::chrono::seconds return_pause{2};
/// A queue that is never empty would hide a lost message for good.
constexpr std::chrono::minutes resend_period{5};

}  // namespace

RemoteBackend::RemoteBackend(EventLoop& loop, const Settings& settings, Store& store, DagSource& source, Inputs& inputs,
                             std::unique_ptr<Dispatcher> dispatcher, bool takes_tasks)
    : loop_(loop),
      settings_(settings),
      store_(store),
      source_(source),
      inputs_(inputs),
      dispatcher_(std::move(dispatcher)),
      takes_tasks_(takes_tasks) {}

/// As in Airflow, a task and its callbacks go to the task's queue. A DAG's callbacks and triggers stay with the
/// scheduler.
bool RemoteBackend::accepts(const Launch& launch) const {
  const bool is_of_a_task = !is_trigger(launch.attempt_id) && (!launch.callback || launch.callback->task_id);
  return takes_tasks_ && is_of_a_task && launch.dag->find(launch.task.value().task_id) != nullptr;
}

void RemoteBackend::start(const Launch& launch, JobSpec spec, JobHandlers handlers) {
  const std::string& queue = launch.dag->require(launch.task->task_id).queue;
  const Path dags_folder = source_.root();
  WorkerJob job{.dags_folder = dags_folder, .lease = lease_};
  auto& files = job.files.emplace();
  const std::string prefix = Inputs::for_path("");
  const DagFile loaded = source_.dag_for(launch.run, launch.dag).file;
  for (const auto& [input, stamp] : loaded.inputs) {
    if (!input.starts_with(prefix)) continue;
    const Path file = input.substr(prefix.size());
    const Path relative = file.lexically_relative(dags_folder);
    const std::optional<std::string> content =
        relative.empty() || *relative.begin() == ".." ? std::nullopt : digests_.of(file);
    if (content) files[relative.string()] = *content;
  }
  Known known{{launch.attempt_id, random_secret(), queue}, spec.line, lease_, std::move(handlers.on_result)};
  const Path log = LogStore(settings_).name_of(std::exchange(spec.log, {}));
  if (spec.warm || (spec.bash && spec.python)) job.inputs = inputs_for_worker(loaded, inputs_, digests_);
  job.order = std::move(spec);
  offer_attempt(store_, {launch.attempt_id, queue, digest(known.item.token)},
                {known.item.token, launch.run, launch.task, log, std::move(job)});
  WorkItem first = known.item;
  if (const auto stayed = stayed_on_.find(known.line); launch.callback && stayed != stayed_on_.end())
    first.worker = stayed->second;
  dispatcher_->send(first);
  known_[launch.attempt_id] = std::move(known);
}

void RemoteBackend::recover(std::map<std::string, JobHandlers>& open) {
  for (const RemoteAttempt& attempt : remote_attempts(store_)) {
    const auto handlers = open.extract(attempt.id);
    if (!handlers) {
      forget_remote_attempt(store_, attempt.id);
      continue;
    }
    const Assignment assignment = assignment_of(store_, attempt.id).value();
    known_[attempt.id] = {.item = {attempt.id, assignment.token, attempt.queue},
                          .lease = assignment.job.lease,
                          .on_result = handlers.mapped().on_result};
  }
  poll();
}

void RemoteBackend::stop(const std::string& attempt_id) {
  persist(loop_, [this, attempt_id] {
    stop_remote_attempt(store_, attempt_id, {Ending::Failed, "it was stopped before a worker took it"});
    poll();
  });
}

AttemptStatus RemoteBackend::status(const std::string& attempt_id) {
  const auto known = known_.find(attempt_id);
  if (known == known_.end()) return AttemptStatus::Unknown;
  return known->second.is_delivered ? AttemptStatus::Ended : AttemptStatus::Running;
}

void RemoteBackend::poll() {
  if (known_.empty()) {
    obstacles_.clear();
    return stayed_on_.clear();
  }
  std::vector<WorkItem> overdue;
  try {
    for (const RemoteAttempt& attempt : remote_attempts(store_)) {
      if (const auto known = known_.find(attempt.id); known != known_.end()) look_at(attempt, known->second, overdue);
    }
  } catch (const StoreFailure&) {
    // Workers could not report either, and may hold results.
    for (auto& [id, known] : known_) known.since = Clock::now();
  }
  if (overdue.empty()) return;
  dispatcher_->remind(overdue);
  dispatcher_->survey(
      [this](const Names& queues) { persist(loop_, [this, queues] { mark_unserved(store_, queues); }); });
}

bool RemoteBackend::waits_for_file(const RemoteAttempt& attempt, const JobResult& result) {
  const Path file = source_.root() / result.awaited_file->name;
  if (attempt.is_stopped || digests_.of(file) != result.awaited_file->digest) return false;
  offer_attempt_again(store_, attempt.id);
  const auto [told, is_new] = obstacles_.try_emplace(result.error.value_or(""), Clock::now());
  if (is_new || Clock::now() - told->second > resend_period) {
    told->second = Clock::now();
    log_event("WARNING", "Tasks wait for a worker that has their files: " + told->first);
  }
  return true;
}

void RemoteBackend::look_at(const RemoteAttempt& attempt, Known& known, std::vector<WorkItem>& overdue) {
  const Clock::time_point now = Clock::now();
  if (known.is_delivered) return;
  if (attempt.has_ended) {
    JobResult result = remote_result(store_, attempt.id);
    if (result.awaited_file) {
      if (waits_for_file(attempt, result)) {
        known.beats = 0;
        known.since = known.reminded = now;
        known.is_returned = true;
        return;
      }
      // There has been a deploy, so the task is launched again from the files as they are now.
      result = {Ending::NotStarted};
    }
    known.is_delivered = true;
    if (stayed_on_.size() > 10'000) stayed_on_.clear();
    if (attempt.worker && result.stay) stayed_on_[known.line] = *attempt.worker;
    known.on_result(std::move(result));
  } else if (std::exchange(known.beats, attempt.beats) != attempt.beats) {
    known.since = now;
  } else if (attempt.worker && now - known.since > known.lease) {
    const std::string error = fmt::format("the try was interrupted: worker {} has not been heard of for {}",
                                          *attempt.worker, describe(known.lease));
    expire_lease(store_, attempt.id, attempt.beats, {Ending::Interrupted, error});
  } else if (!attempt.worker && (known.is_returned ? now - known.since > return_pause
                                                   : now - known.since > resend_period && !attempt.is_unserved)) {
    known.since = known.reminded = now;
    known.is_returned = false;
    dispatcher_->send(known.item);
  } else if (!attempt.worker && now - known.reminded > reminder_period) {
    known.reminded = now;
    overdue.push_back(known.item);
  }
}

}  // namespace etesian
