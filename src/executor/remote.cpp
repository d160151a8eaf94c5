#include "executor/remote.hpp"

#include "base/text.hpp"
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

Remote::Remote(Toolkit& toolkit)
    : kit_(toolkit),
      lease_(std::chrono::seconds(kit_.settings.integer("etesian", "worker_lease"))),
      timer_(kit_.loop.every(std::chrono::seconds(1), [this] { review(); })) {
  // So that the first task doesn't wait for Python, and a missing setting stops the start.
  if (uses_celery(kit_.settings)) dispatcher();
}

Dispatcher& Remote::dispatcher() {
  if (!dispatcher_) dispatcher_ = celery_dispatcher(kit_.loop, kit_.settings);
  return *dispatcher_;
}

void Remote::start(const Launch& launch, JobSpec spec, const std::string& queue, OnResult on_result) {
  const Path dags_folder = kit_.settings.path("core", "dags_folder");
  WorkerJob job{.dags_folder = dags_folder, .lease = lease_};
  auto& files = job.files.emplace();
  const std::string prefix = Inputs::for_path("");
  const DagFile loaded = kit_.loader.file_of(*launch.dag);
  for (const auto& [input, stamp] : loaded.inputs) {
    if (!input.starts_with(prefix)) continue;
    const Path file = input.substr(prefix.size());
    const Path relative = file.lexically_relative(dags_folder);
    const std::optional<std::string> content =
        relative.empty() || *relative.begin() == ".." ? std::nullopt : digests_.of(file);
    if (content) files[relative.string()] = *content;
  }
  Known known{{launch.attempt_id, random_secret(), queue}, spec.line, lease_, std::move(on_result)};
  const Path log = LogStore(kit_.settings).name_of(std::exchange(spec.log, {}));
  if (spec.warm || (spec.bash && spec.python)) job.inputs = inputs_for_worker(loaded, kit_.loader.inputs(), digests_);
  job.order = std::move(spec);
  offer_attempt(kit_.store, {launch.attempt_id, queue, digest(known.item.token)},
                {known.item.token, launch.run, launch.task, log, std::move(job)});
  WorkItem first = known.item;
  if (const auto stayed = stayed_on_.find(known.line); launch.callback && stayed != stayed_on_.end())
    first.worker = stayed->second;
  dispatcher().send(first);
  known_[launch.attempt_id] = std::move(known);
}

void Remote::recover(std::map<std::string, JobHandlers>& open) {
  for (const RemoteAttempt& attempt : remote_attempts(kit_.store)) {
    const auto handlers = open.extract(attempt.id);
    if (!handlers) {
      forget_remote_attempt(kit_.store, attempt.id);
      continue;
    }
    const Assignment assignment = assignment_of(kit_.store, attempt.id).value();
    known_[attempt.id] = {.item = {attempt.id, assignment.token, attempt.queue},
                          .lease = assignment.job.lease,
                          .on_result = handlers.mapped().on_result};
  }
  review();
}

void Remote::stop(const std::string& attempt_id) {
  if (!known_.contains(attempt_id)) return;
  persist(kit_.loop, [this, attempt_id] {
    stop_remote_attempt(kit_.store, attempt_id, {Ending::Failed, "it was stopped before a worker took it"});
    review();
  });
}

void Remote::forget(const std::string& attempt_id) {
  if (known_.contains(attempt_id)) forget_remote_attempt(kit_.store, attempt_id);
}

void Remote::review() {
  if (known_.empty()) {
    obstacles_.clear();
    return stayed_on_.clear();
  }
  std::vector<WorkItem> overdue;
  try {
    for (const RemoteAttempt& attempt : remote_attempts(kit_.store)) {
      if (const auto known = known_.find(attempt.id); known != known_.end()) look_at(attempt, known->second, overdue);
    }
  } catch (const StoreFailure&) {
    // Workers could not report either, and may hold results.
    for (auto& [id, known] : known_) known.since = Clock::now();
  }
  if (overdue.empty()) return;
  dispatcher().remind(overdue);
  dispatcher().survey(
      [this](const Names& queues) { persist(kit_.loop, [this, queues] { mark_unserved(kit_.store, queues); }); });
}

bool Remote::waits_for_file(const RemoteAttempt& attempt, const JobResult& result) {
  const Path file = kit_.settings.path("core", "dags_folder") / result.awaited_file->name;
  if (attempt.is_stopped || digests_.of(file) != result.awaited_file->digest) return false;
  offer_attempt_again(kit_.store, attempt.id);
  const auto [told, is_new] = obstacles_.try_emplace(result.error.value_or(""), Clock::now());
  if (is_new || Clock::now() - told->second > resend_period) {
    told->second = Clock::now();
    log_event("WARNING", "Tasks wait for a worker that has their files: " + told->first);
  }
  return true;
}

void Remote::look_at(const RemoteAttempt& attempt, Known& known, std::vector<WorkItem>& overdue) {
  const Clock::time_point now = Clock::now();
  if (known.is_delivered) return;
  if (attempt.has_ended) {
    JobResult result = remote_result(kit_.store, attempt.id);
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
    expire_lease(kit_.store, attempt.id, attempt.beats, {Ending::Interrupted, error});
  } else if (!attempt.worker && (known.is_returned ? now - known.since > return_pause
                                                   : now - known.since > resend_period && !attempt.is_unserved)) {
    known.since = known.reminded = now;
    known.is_returned = false;
    dispatcher().send(known.item);
  } else if (!attempt.worker && now - known.reminded > reminder_period) {
    known.reminded = now;
    overdue.push_back(known.item);
  }
}

}  // namespace etesian
