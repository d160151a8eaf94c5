#include "scheduler/scheduler.hpp"

#include <sys/statvfs.h>

#include "base/text.hpp"
#include "config/xcom_backend.hpp"
#include "core/run_records.hpp"
#include "loader/recording.hpp"
#include "ops/command_queue.hpp"
#include "ops/outcomes.hpp"
#include "ops/run_ids.hpp"
#include "runner/output.hpp"
#include "store/writer.hpp"

namespace etesian {

using namespace std::chrono_literals;

namespace {

void add_discarded_xcoms(Step& step, Store& store) {
  for (const TaskInstance& task : step.changes.restarted) {
    const auto launch = std::ranges::find(step.launches, task.attempt_id.value_or(""), &Launch::attempt_id);
    if (launch != step.launches.end())
      launch->discarded_xcoms = store.find_xcoms({task.dag_id, task.run_id, task.task_id, task.map_index});
  }
}

}  // namespace

std::optional<Diagnostic> lack_of_room(const Settings& settings) {
  constexpr unsigned long long reserve = 512 << 10;
  for (const Path& place : {settings.database_file(), settings.path("logging", "base_log_folder")}) {
    struct statvfs disk {};
    if (statvfs(place.c_str(), &disk) != 0) continue;
    if (disk.f_bavail * disk.f_frsize < reserve || (disk.f_files > 0 && disk.f_favail < 16)) {
      return Diagnostic{.cause = fmt::format("the disk that holds {} is full, so no new work starts", place.string()),
                        .fix = "make room on it; work then goes on by itself"};
    }
  }
  return std::nullopt;
}

Scheduler::Scheduler(EventLoop& loop, const Settings& settings, Store& store, HelperJobs& helpers,
                     BackendRouter& backends, Executor& executor, SchedulerOptions options)
    : loop_(loop),
      settings_(settings),
      store_(store),
      helpers_(helpers),
      backends_(backends),
      executor_(executor),
      options_(std::move(options)),
      run_ids_(run_id_rule(settings)) {
  executor_.on_ended = [this](const std::string& id, Outcome outcome) {
    enqueue({[this, id, kept = std::make_shared<Outcome>(std::move(outcome))] { store_outcome(id, *kept); },
             [this, id] { backends_.acknowledge(id); }});
  };
  if (!options_.test_run) {
    // Taking the write lock waits out any subcommand that saw no service and is acting as the writer itself.
    Transaction(store_).commit();
    executor_.recover();
  }
  request_turn();
}

void Scheduler::store_outcome(const std::string& attempt_id, Outcome& outcome) {
  try {
    take(core_->attempt_ended(attempt_id, outcome, clock_now()));
  } catch (const ValueRefused& refusal) {
    if (std::optional<Outcome> other = in_place_of(outcome, refusal.diagnostic())) {
      outcome = std::move(*other);
      has_remedy_ = true;
    }
    throw;
  }
  backends_.forget(attempt_id);
}

void Scheduler::commit(std::function<Changes()> write, std::function<void()> then) {
  enqueue({[this, write = std::move(write)] { take(core_->notice(write(), clock_now())); }, std::move(then)});
}

void Scheduler::submit(const Command& command, std::function<void(const Answer&)> then) {
  consult_timetable(helpers_, store_, command, [this, then = std::move(then)](const Result<Command>& ready) {
    if (!ready) return then({.refusal = ready.error(), .code = "refused"});
    const auto answer = std::make_shared<Answer>();
    enqueue({[this, ready, answer] { *answer = carry(*ready); }, [answer, then] { then(*answer); }});
  });
}

void Scheduler::read_queue() {
  if (std::exchange(queue_is_due_, true)) return;
  const auto once_loaded = [this](const Command& command) {
    Answer answer = carry(command);
    return answer.code == "dag_loading" ? std::nullopt : std::optional(std::move(answer));
  };
  enqueue({[this, once_loaded] { answer_queued(store_, once_loaded); }, [this] { queue_is_due_ = false; }});
}

void Scheduler::abandon_test_run() {
  is_abandoned_ = true;
  const auto fail = [this] {
    Changes changes{.runs = {store_.run(options_.test_run.value().key()).value()}};
    Run& run = changes.runs.front();
    if (is_finished(run.state)) return Changes{};
    run.state = RunState::Failed;
    run.end_date = clock_now();
    run.reason = "interrupted";
    for (TaskInstance& task : store_.tasks(run.key())) {
      if (is_finished(task.state)) continue;
      cut_short(task, "the test was interrupted", clock_now());
      changes.tasks.push_back(std::move(task));
    }
    store_.apply(changes);
    for (const auto& observe : options_.observers) observe({changes});
    return changes;
  };
  commit(fail, [] {});
}

Answer Scheduler::carry(const Command& command) {
  Decision decision = carry_out(command, store_, clock_now(), run_ids_);
  take(core_->notice(decision.changes, clock_now()));
  if (!decision.changes.deleted_dags.empty()) options_.on_dag_deleted();
  return std::move(decision.answer);
}

void Scheduler::enqueue(Item item) {
  inbox_.push_back(std::move(item));
  // After a failed commit, the timer decides when to try again.
  if (core_ || !trouble_) request_turn();
}

void Scheduler::request_turn() {
  if (!std::exchange(turn_is_due_, true)) loop_.post([this] { turn(); });
}

void Scheduler::turn() {
  turn_is_due_ = false;
  bool is_settled = false;
  try {
    is_settled = decide_and_commit();
  } catch (const StoreFailure& failure) {
    if (options_.test_run) throw;
    return take_turn_again(lack_of_room(settings_).value_or(failure.diagnostic()));
  } catch (const ValueRefused& refusal) {
    if (std::exchange(has_remedy_, false)) return take_turn_again(std::nullopt);
    if (options_.test_run) throw;
    stop_dags_behind(refusal.diagnostic());
    return;
  }
  stopped_dags_.clear();
  const std::vector<Item> done = std::exchange(inbox_, {});
  Inputs::Memo memo;
  // Callbacks are launched before the try is acknowledged, which would end the process that they can share.
  for (const Step& step : std::exchange(steps_, {})) act(step, memo);
  for (const Item& item : done) item.then();

  if (!is_settled) return request_turn();
  // Timers count elapsed time, so a short one also notices when the clock is set, and when there is room again.
  const Instant now = clock_now();
  const Duration pause = std::min(core_->next_wake().value_or(Instant::max()), now + 1s) - now;
  wake_ = loop_.after(pause, [this] { request_turn(); });
}

void Scheduler::take_turn_again(std::optional<Diagnostic> trouble) {
  core_.reset();
  const Duration pause = trouble ? 1s : 0s;
  if (trouble) report(std::move(trouble));
  // A server that is lost during a commit may have made it all the same.
  for (const Step& step : std::exchange(steps_, {})) {
    for (const Launch& launch : step.launches) executor_.on_ended(launch.attempt_id, {Ending::NotStarted});
  }
  wake_ = loop_.after(pause, [this] { request_turn(); });
}

/// The core would decide the same again, so the DAGs whose records were refused get an import error instead.
void Scheduler::stop_dags_behind(const Diagnostic& refusal) {
  bool has_remedy = false;
  for (const std::string& dag_id : std::exchange(refused_dags_, {})) {
    if (!stopped_dags_.insert(dag_id).second) continue;
    has_remedy = true;
    log_event("ERROR", fmt::format("DAG '{}' is stopped: {}", dag_id, in_one_line(refusal)));
    commit([this, dag_id, refusal] { return record_refusal(dag_id, refusal, store_); }, [] {});
  }
  take_turn_again(has_remedy ? std::nullopt : std::optional(refusal));
}

bool Scheduler::decide_and_commit() {
  const std::optional<Diagnostic> no_room = lack_of_room(settings_);
  refused_dags_.clear();
  if (!core_ && !options_.test_run) load_time_zones(store_);
  Transaction transaction(store_);
  check_still_writer();
  if (options_.others_may_have_written()) core_.reset();
  if (!core_) {
    const bool is_test = options_.test_run.has_value();
    core_.emplace(store_, CoreOptions{.nonce = random_id(),
                                      .parallelism = static_cast<int>(settings_.integer("core", "parallelism")),
                                      .max_retry_delay = settings_.seconds("core", "max_task_retry_delay"),
                                      .callback_patience = is_test ? Duration(24h) : Duration(2s),
                                      .test_run = is_test ? std::optional(options_.test_run->key()) : std::nullopt,
                                      .timetable_refresh = std::max<Duration>(
                                          settings_.seconds("dag_processor", "min_file_process_interval"), 1s),
                                      .listeners = options_.listeners});
    take(core_->start(clock_now()));
  }
  core_->accept_work(!no_room && !is_stopping_);
  for (const Item& item : inbox_) item.write();

  // A long turn would hold up results, requests and other writers.
  const auto until = std::chrono::steady_clock::now() + 50ms;
  bool is_settled = false;
  while (!is_settled && std::chrono::steady_clock::now() < until) {
    std::optional<Step> step = core_->advance(clock_now());
    is_settled = !step;
    if (step) take(std::move(*step));
  }
  std::optional<long long> token = token_;
  if (!token && !options_.test_run) token = take_writer_token(store_);
  transaction.commit();
  token_ = token;
  report(no_room);
  return is_settled;
}

/// The lock keeps a second scheduler out, unless someone removes its file. The token shuts out the first if so.
void Scheduler::check_still_writer() {
  if (const auto& run = options_.test_run) {
    const std::optional<Run> stored = store_.run(run->key());
    if (!stored || stored->created_at != run->created_at)
      throw Failure("another command has replaced or deleted this test run");
  } else if (token_ && writer_token(store_) != token_) {
    throw Failure("another scheduler has taken over this database");
  }
}

void Scheduler::take(Step step) {
  if (!step.changes.restarted.empty() && has_xcom_backend(settings_)) add_discarded_xcoms(step, store_);
  try {
    store_.apply(step.changes);
  } catch (const ValueRefused&) {
    for (const DagStatus& status : step.changes.dags) refused_dags_.insert(status.dag_id);
    for (const Run& run : step.changes.runs) refused_dags_.insert(run.dag_id);
    for (const TaskInstance& task : step.changes.tasks) refused_dags_.insert(task.dag_id);
    throw;
  }
  step.changes.xcoms.clear();
  steps_.push_back(std::move(step));
}

void Scheduler::act(const Step& step, Inputs::Memo& memo) {
  for (const TaskLogLine& note : step.notes) executor_.note(note);
  for (const Launch& launch : step.launches) {
    if (is_abandoned_) {
      executor_.on_ended(launch.attempt_id, {Ending::Failed, "the test was interrupted"});
    } else if (!launch.callback && std::ranges::count(options_.marked_success, launch.task->task_id) > 0) {
      executor_.on_ended(launch.attempt_id, {Ending::Success});
    } else {
      executor_.launch(launch, memo);
    }
  }
  for (const std::string& attempt_id : step.stops) executor_.stop(attempt_id);
  for (const TimetableQuestion& question : step.questions) {
    timetables_.ask(question, [this, question](const TimetableResult& answer) {
      enqueue({[this, question, answer] { take(core_->timetable_answered(question, answer, clock_now())); }, [] {}});
    });
  }
  for (const FileSearch& search : step.searches) {
    searcher_.search(search.pattern, search.recursive, [this, search](bool is_found) {
      enqueue({[this, search, is_found] { take(core_->search_ended(search, is_found, clock_now())); }, [] {}});
    });
  }
  for (const auto& observe : options_.observers) observe(step);
}

void Scheduler::report(std::optional<Diagnostic> trouble) {
  if (trouble == trouble_) return;
  trouble_ = std::move(trouble);
  options_.on_trouble(trouble_);
}

}  // namespace etesian
