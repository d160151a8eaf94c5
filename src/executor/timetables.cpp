#include "executor/timetables.hpp"

#include "core/run_records.hpp"
#include "jobs/persist.hpp"

namespace etesian {
namespace {

void ask_python(HelperJobs& helpers, const Dag& dag, TimetableDetails details,
                std::function<void(const TimetableResult&)> then) {
  details.dag_id = dag.dag_id;
  details.dialect = dag.dialect;
  const auto read = [place = Location{dag.file, dag.line}, dag_id = dag.dag_id,
                     then = std::move(then)](const Result<JobResult>& result) {
    TimetableResult answer;
    if (result) {
      if (!result->runs.is_null()) result->runs.get_to(answer.runs);
      answer.mapped = member_or<std::vector<MappedUpdate>>(result->others, "mapped");
      // What it raised after giving those.
      if (!result->warnings.empty()) answer.error = result->warnings.front();
    } else {
      answer.error = result.error();
    }
    if (answer.error) {
      if (answer.error->where.file.empty()) answer.error->where = place;
      answer.error->cause = fmt::format("the timetable of DAG '{}' failed: {}", dag_id, answer.error->cause);
    }
    then(answer);
  };
  helpers.run(JobKind::Timetable, &dag, details, read);
}

TimetableResult ask_and_wait(HelperJobs& helpers, const Dag& dag, const TimetableDetails& details) {
  return helpers.wait_for<TimetableResult>([&](auto then) { ask_python(helpers, dag, details, then); });
}

std::vector<ScheduledRun> runs_or_failure(TimetableResult answer) {
  if (answer.error) throw Failure(*answer.error);
  return std::move(answer.runs);
}

DagPtr dag_to_consult(const Command& command, Store& store) {
  const auto* trigger = std::get_if<TriggerRun>(&command);
  const auto* backfill = std::get_if<CreateBackfill>(&command);
  if (!(trigger != nullptr && !trigger->inferred) && !(backfill != nullptr && !backfill->runs)) return nullptr;
  DagPtr dag = store.dag(trigger != nullptr ? trigger->dag_id : backfill->backfill.dag_id);
  if (!dag) return nullptr;
  const bool has_key_to_read = trigger != nullptr && trigger->partition_key && dag->partitioning.is_partitioned;
  return has_key_to_read || dag->timetable->is_opaque() ? dag : nullptr;
}

}  // namespace

bool needs_timetable(const Command& command, Store& store) { return dag_to_consult(command, store) != nullptr; }

void consult_timetable(HelperJobs& helpers, Store& store, const Command& command,
                       std::function<void(const Result<Command>&)> then) {
  const DagPtr dag = dag_to_consult(command, store);
  if (!dag) return then(command);
  const Instant now = clock_now();
  Command ready = command;
  TimetableDetails question;
  if (auto* trigger = std::get_if<TriggerRun>(&ready)) {
    // The command must be decided for the very dates that the timetable was asked about.
    if (!trigger->logical_date && dialect_has(dag->dialect, "manual_runs_get_a_logical_date"))
      trigger->logical_date = now;
    trigger->run_after = trigger->run_after.value_or(now);
    question.manual = ManualRunQuery{trigger->logical_date, *trigger->run_after, !trigger->run_id};
    question.manual->partition_key = trigger->partition_key;
    if (trigger->data_interval_start && trigger->data_interval_end)
      question.manual->interval = Interval{*trigger->data_interval_start, *trigger->data_interval_end};
  } else {
    const Backfill& backfill = std::get<CreateBackfill>(ready).backfill;
    question.others = TimetableQuery{.restriction = {backfill.from_date, backfill.to_date, true},
                                     .count = dag->timetable->is_periodic() ? most_backfill_runs + 1 : 0,
                                     .until = now,
                                     .is_backfill = true};
  }
  ask_python(helpers, *dag, question, [ready, then = std::move(then)](const TimetableResult& answer) mutable {
    if (answer.error) return then(*answer.error);
    if (auto* trigger = std::get_if<TriggerRun>(&ready)) {
      trigger->inferred = answer.runs.at(0);
    } else {
      std::get<CreateBackfill>(ready).runs = answer.runs;
    }
    then(ready);
  });
}

void ask_if_latest(HelperJobs& helpers, const DagPtr& dag, const Run& run, const Respond& respond) {
  if (!dag->timetable->is_opaque() || (run.run_type == RunType::Manual && !run.is_test) || !run.interval())
    return respond(value_reply(is_latest(*dag, run, clock_now())));
  const TimetableQuery query{.last = run.interval(), .restriction = {dag->restriction.earliest, std::nullopt, true}};
  ask_python(helpers, *dag, {.others = query}, [dag, run, respond](const TimetableResult& answer) {
    if (answer.error) return respond(error_reply(answer.error->cause));
    const auto next = answer.runs.empty() ? std::nullopt : std::optional(answer.runs.front());
    respond(value_reply(is_latest(*dag, run, next, clock_now())));
  });
}

TimetableResult ask_timetable(HelperJobs& helpers, const Dag& dag, const TimetableQuery& query) {
  return ask_and_wait(helpers, dag, {.others = query});
}

std::vector<ScheduledRun> ask_next_runs(HelperJobs& helpers, Store& store, const Dag& dag, size_t count) {
  const DagStatus status = store.dag_status(dag.dag_id).value_or(DagStatus{});
  const TimetableQuery query{.last = status.last_interval(),
                             .restriction = dag.restriction,
                             .count = count,
                             .last_partition = status.last_partition};
  return runs_or_failure(ask_timetable(helpers, dag, query));
}

std::optional<ScheduledRun> infer_for_test(HelperJobs& helpers, const Dag& dag, std::optional<Instant> logical_date) {
  if (!logical_date || !dag.timetable->is_opaque()) return std::nullopt;
  const TimetableDetails question{.manual = ManualRunQuery{logical_date, *logical_date, false}};
  return runs_or_failure(ask_and_wait(helpers, dag, question)).at(0);
}

void TimetableQueue::ask(const TimetableQuestion& question, std::function<void(const TimetableResult&)> then) {
  waiting_.emplace_back(question, std::move(then));
  start_next();
}

void TimetableQueue::start_next() {
  while (!waiting_.empty() && std::ssize(turns_) < settings_.integer("dag_processor", "parsing_processes")) {
    const auto asked = std::move(waiting_.front());
    waiting_.pop_front();
    const auto end_turn = [this, id = asked.first.id] {
      turns_.erase(id);
      start_next();
    };
    turns_[asked.first.id] = loop_.after(std::chrono::seconds(1), end_turn);
    persist(loop_, [this, asked, end_turn] {
      ask_python(helpers_, *asked.first.dag, {.others = asked.first.query},
                 [end_turn, then = asked.second](const TimetableResult& answer) {
                   then(answer);
                   end_turn();
                 });
    });
  }
}

}  // namespace etesian
