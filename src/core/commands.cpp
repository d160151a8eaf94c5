#include "core/commands.hpp"

#include <boost/mp11/algorithm.hpp>
#include <set>

#include "base/text.hpp"
#include "core/approvals.hpp"
#include "core/asset_rules.hpp"
#include "core/deadlines.hpp"
#include "core/partition_rules.hpp"
#include "core/relatives.hpp"
#include "core/rules.hpp"
#include "core/run_records.hpp"

namespace etesian {
namespace {

struct Refusal {
  Diagnostic diagnostic;
  std::string code = "refused";
};

[[noreturn]] void refuse_command(std::string cause, std::string fix = {}, std::string code = "refused") {
  throw Refusal{{.cause = std::move(cause), .fix = std::move(fix)}, std::move(code)};
}

void check_run_id(const Run& run, const RunIdRule& own_rule) {
  const std::string& run_id = run.run_id;
  const auto allowed = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::string_view("_.~:+-").find(static_cast<char>(letter)) != std::string::npos;
  };
  const auto is_reserved = [&](std::string_view type) {
    return type != name_of(RunType::Manual) && type != name_of(run.run_type) &&
           run_id.starts_with(fmt::format("{}__", type));
  };
  if (own_rule) {
    if (const std::optional<Diagnostic> fault = own_rule(run_id)) throw Refusal{*fault};
  } else if (run_id.empty() || run_id.size() > 250 || !std::ranges::all_of(run_id, allowed)) {
    refuse_command(fmt::format("'{}' cannot be a run id", run_id), "use 1 to 250 ASCII letters, digits and _.~:+-");
  }
  if (std::ranges::any_of(names_of(RunType{}), is_reserved)) {
    refuse_command(fmt::format("the run id '{}' is reserved for runs that the scheduler makes", run_id),
                   "choose another");
  }
}

void require_consulted(const Dag& dag, bool is_consulted) {
  if (!dag.timetable->is_opaque() || is_consulted) return;
  refuse_command(fmt::format("the custom timetable of DAG '{}' was not asked about this", dag.dag_id), "try again");
}

void require_allowed(const Dag& dag, RunType type) {
  if (allows_runs(dag, type)) return;
  refuse_command(fmt::format("DAG '{}' does not allow {} runs", dag.dag_id, name_of(type)),
                 "add that type to its allowed_run_types");
}

/// Gives a triggered run its type and its partition.
void describe_triggered(Run& run, const Dag& dag, const TriggerRun& command) {
  if (!is_on_demand(command.run_type))
    refuse_command(fmt::format("no one can trigger a {} run", name_of(command.run_type)));
  require_allowed(dag, command.run_type);
  if (dag.dialect == 3) run.run_type = command.run_type;
  // Airflow's operator names its runs as manual ones.
  if (run.run_type == RunType::Materialization && run.run_id.starts_with("manual__"))
    run.run_id.replace(0, name_of(RunType::Manual).size(), name_of(run.run_type));
  if (!command.partition_key) return;
  if (!dag.partitioning.is_partitioned && !dag.partitioning.at_runtime)
    refuse_command(fmt::format("DAG '{}' is not partitioned, so it takes no partition key", dag.dag_id));
  if (const auto fault = fault_of_partition_key(*command.partition_key)) refuse_command(*fault);
  run.partition_key = command.partition_key;
  if (!dag.partitioning.is_partitioned) return;
  if (!command.inferred || !command.inferred->partition)
    refuse_command(fmt::format("the timetable of DAG '{}' was not asked about this key", dag.dag_id), "try again");
  run.partition_date = command.inferred->partition->date;
}

/// Airflow 2 marks every task a success. Airflow 3 keeps what has finished, and skips what has not begun.
TaskState state_in_run_marked_success(const TaskInstance& task, const Dag& dag) {
  if (task.state == TaskState::Removed || (dag.dialect == 3 && is_finished(task.state))) return task.state;
  return dag.dialect == 2 || is_under_way(task.state) ? TaskState::Success : TaskState::Skipped;
}

/// One method for each command. It returns the answer's value, or throws a Refusal.
struct CommandHandler {
  History& history;
  Instant now;
  const RunIdRule& run_ids;
  Changes changes;

  DagStatus status_of(const std::string& dag_id) {
    if (auto status = history.dag_status(dag_id)) return *status;
    Names known;
    for (const DagStatus& status : history.dag_statuses()) known.push_back(status.dag_id);
    refuse_command(fmt::format("there is no DAG '{}'", dag_id), suggest(dag_id, known), "dag_not_found");
  }

  DagPtr active_dag(const std::string& dag_id) {
    const DagStatus status = status_of(dag_id);
    if (status.is_suspended) {
      refuse_command(fmt::format("DAG '{}' has yet to be loaded again from {}", dag_id, status.file),
                     "start the scheduler", "dag_loading");
    }
    if (!status.is_active) {
      refuse_command(fmt::format("DAG '{}' is no longer loaded from {}", dag_id, status.file),
                     "see `etesian dags list-import-errors`", "dag_not_found");
    }
    return history.dag(dag_id);
  }

  Run run_of(const RunKey& key) {
    if (auto run = history.run(key)) return *run;
    refuse_command(fmt::format("DAG '{}' has no run '{}' that the scheduler can take up", key.dag_id, key.run_id));
  }

  Backfill backfill_of(long long id) {
    if (auto backfill = history.backfill(id)) return *backfill;
    refuse_command(fmt::format("there is no backfill {}", id), "see `etesian backfill list`");
  }

  void clear(TaskInstance task) {
    const bool was_tried = task.try_number > 0 && task.state != TaskState::None && task.state != TaskState::Restarting;
    if (was_tried) {
      changes.past_tries.push_back(task);
      if (!is_finished(task.state)) conclude(changes.past_tries.back(), TaskState::Failed, "it was cleared", now);
    }
    changes.tasks.push_back({.dag_id = task.dag_id,
                             .run_id = task.run_id,
                             .task_id = task.task_id,
                             .map_index = task.map_index,
                             .state = task.attempt_id ? TaskState::Restarting : TaskState::None,
                             .try_number = task.try_number,
                             .max_tries = task.max_tries,
                             .attempt_id = task.attempt_id,
                             // Like its XComs, `skips` and `length` stay until its next try: it may be marked instead.
                             .skips = task.skips,
                             .dag_version = task.dag_version,
                             .pool = task.pool,
                             .pool_slots = task.pool_slots,
                             .length = task.length});
  }

  /// A backfill overrides a pause only until it has finished. Pausing and then clearing must be safe for any date.
  void end_override(const Run& run) {
    if (!run.backfill_id || std::ranges::count(changes.backfills, *run.backfill_id, &Backfill::id) > 0) return;
    std::optional<Backfill> backfill = history.backfill(*run.backfill_id);
    if (!backfill || !backfill->ignores_pause) return;
    if (std::ranges::count(history.unfinished_backfills(run.dag_id), backfill->id, &Backfill::id) > 0) return;
    backfill->ignores_pause = false;
    changes.backfills.push_back(std::move(*backfill));
  }

  void reopen(Run run) {
    end_override(run);
    // A run of `dags test` may have no stored DAG.
    if (const DagPtr dag = history.dag(run.dag_id)) restart_deadlines(run, *dag, history, now, changes);
    if (is_finished(run.state)) {
      run.state = RunState::Queued;
      run.start_date = run.end_date = std::nullopt;
      ++run.clear_number;
    }
    run.reason.clear();
    changes.runs.push_back(std::move(run));
  }

  template <class Test>
  Names clear_where(const Run& run, Test wanted) {
    Names cleared;
    for (const TaskInstance& task : history.tasks(run.key())) {
      if (!wanted(task)) continue;
      clear(task);
      cleared.push_back(label_of(task));
    }
    return cleared;
  }

  void restart(const Run& run) {
    clear_where(run, [](const TaskInstance&) { return true; });
    reopen(run);
    const DagPtr dag = history.dag(run.dag_id);
    if (!dag || !run.logical_date) return;
    for (const auto& [task_id, subdag] : dag->subdags) {
      if (const std::optional<Run> inner = history.run_at(subdag, *run.logical_date)) restart(*inner);
    }
  }

  Run run_subdag(const Dag& dag, const TriggerRun& command) {
    if (!dag.parent_dag_id || !command.logical_date) refuse_command(fmt::format("'{}' is no SubDAG", dag.dag_id));
    if (const std::optional<Run> existing = history.run_at(dag.dag_id, *command.logical_date)) {
      if (existing->state == RunState::Failed) (*this)(ResumeRun{existing->key()});
      return *existing;
    }
    Run run = manual_run(dag, command.logical_date, *command.logical_date, now, command.inferred);
    run.run_type = RunType::Scheduled;
    run.run_id = "scheduled__" + to_iso(*command.logical_date);
    run.data_interval_start = command.data_interval_start;
    run.data_interval_end = command.data_interval_end;
    run.conf = command.conf;
    add_run(run, dag, changes);
    return run;
  }

  Json operator()(const TriggerRun& command) {
    if (const auto earlier = command.origin ? history.run_from(*command.origin) : std::nullopt) return *earlier;
    const DagPtr dag = active_dag(command.dag_id);
    if (command.for_parent) return run_subdag(*dag, command);
    if (command.fail_if_paused && status_of(command.dag_id).is_paused) {
      refuse_command(fmt::format("DAG '{}' is paused", command.dag_id), "unpause it", "dag_paused");
    }
    std::optional<Instant> date = command.logical_date;
    if (!date && dialect_has(dag->dialect, "manual_runs_get_a_logical_date")) date = now;
    if (date && dag->start_date && *date < *dag->start_date) {
      refuse_command(fmt::format("the logical date {} is before the DAG's start_date, {}, so no task would run",
                                 to_iso(*date), to_iso(*dag->start_date)),
                     "give a later date, or use a backfill");
    }
    require_consulted(*dag, command.inferred.has_value());
    Run run = manual_run(*dag, date, command.run_after.value_or(now), now, command.inferred);
    describe_triggered(run, *dag, command);
    if (command.run_id) run.run_id = *command.run_id;
    run.conf = command.conf;
    run.origin = command.origin;
    run.triggering_user_name = command.triggering_user_name;
    if (command.data_interval_start) {
      run.data_interval_start = command.data_interval_start;
      run.data_interval_end = command.data_interval_end;
    }

    std::optional<Run> existing = history.run(run.key());
    if (!existing && date) existing = history.run_at(command.dag_id, *date);
    if (!existing) {
      check_run_id(run, run_ids);
      add_run(run, *dag, changes);
    } else if (command.reset) {
      existing->origin = command.origin;
      restart(*existing);
    } else {
      const std::string when = existing->logical_date ? " for " + to_iso(*existing->logical_date) : "";
      refuse_command(fmt::format("DAG '{}' already has the run '{}'{}", command.dag_id, existing->run_id, when),
                     "give another run id and logical date, or clear that run", "run_exists");
    }
    return changes.runs.back();
  }

  Json operator()(const SetPaused& command) {
    changes.dags.push_back(status_of(command.dag_id));
    changes.dags.back().is_paused = command.paused;
    if (const DagPtr dag = history.dag(command.dag_id)) {
      for (const auto& [task_id, subdag] : dag->subdags) {
        if (history.dag_status(subdag)) (*this)(SetPaused{subdag, command.paused});
      }
    }
    return nullptr;
  }

  Json operator()(const DeleteDag& command) {
    status_of(command.dag_id);
    for (const RunKey& key : history.live_runs()) {
      if (key.dag_id != command.dag_id) continue;
      for (const TaskInstance& task : history.tasks(key)) {
        if (!task.attempt_id) continue;
        refuse_command(fmt::format("task '{}' of run '{}' is still running", task.task_id, key.run_id),
                       "wait for it, or mark the run as failed");
      }
    }
    changes.deleted_dags.push_back(command.dag_id);
    return nullptr;
  }

  /// As in Airflow, a schedule goes on from the latest of its runs that is left.
  void rewind_schedule(const Run& deleted) {
    if (deleted.partition_key && is_of_schedule(deleted)) return rewind_partitions({deleted.key()});
    DagStatus status = status_of(deleted.dag_id);
    if (!deleted.logical_date || deleted.logical_date != status.last_interval_start) return;
    std::optional<Run> last = history.run_before(deleted, Predecessors::NotManual);
    while (last && !is_of_schedule(*last)) {
      last = history.run_before(*last, Predecessors::NotManual);
    }
    move_schedule_to(status, last ? &*last : nullptr);
    changes.dags.push_back(std::move(status));
  }

  /// The same for a schedule of partitions, whose runs count only while they have keys. `gone` are of one DAG.
  void rewind_partitions(const std::set<RunKey>& gone) {
    DagStatus status = status_of(gone.begin()->dag_id);
    std::vector<Run> runs = history.latest_runs(status.dag_id, -1);
    std::erase_if(runs, [&](const Run& run) {
      return !run.partition_key || !is_of_schedule(run) || run.position() > status.last_interval_start;
    });
    const auto last = std::ranges::find_if(runs, [&](const Run& run) { return !gone.contains(run.key()); });
    if (last == runs.begin() || runs.front().position() != status.last_interval_start) return;
    move_schedule_to(status, last == runs.end() ? nullptr : &*last);
    changes.dags.push_back(std::move(status));
  }

  Json operator()(const ClearPartitions& command) {
    const std::set<RunKey> keys(command.runs.begin(), command.runs.end());
    for (const RunKey& key : keys) {
      Run run = run_of(key);
      run.partition_key.reset();
      run.partition_date.reset();
      command.clears_tasks ? restart(run) : changes.runs.push_back(run);
    }
    if (!keys.empty()) rewind_partitions(keys);
    return nullptr;
  }

  Json operator()(const DeleteRun& command) {
    const Run run = run_of(command.run);
    // A callback that waits for its DAG to load may wait for ever.
    const bool is_loaded = !run.is_test && status_of(run.dag_id).is_current();
    const auto is_of_run = [&](const Callback& callback) {
      return RunKey{callback.dag_id, callback.run_id} == command.run && (is_loaded || callback.attempt_id);
    };
    const auto has_attempt = [](const TaskInstance& task) { return task.attempt_id.has_value(); };
    const bool is_going_on = command.even_if_running ? std::ranges::any_of(history.tasks(command.run), has_attempt)
                                                     : std::ranges::count(history.live_runs(), command.run) > 0;
    if (is_going_on || std::ranges::any_of(history.unfinished_callbacks(), is_of_run)) {
      refuse_command(fmt::format("run '{}' is still going on", command.run.run_id),
                     "wait for it, or mark it as failed");
    }
    changes.deleted_runs.push_back(command.run);
    if (!run.is_test) rewind_schedule(run);
    return nullptr;
  }

  Json operator()(const ClearTasks& command) {
    std::map<RunKey, std::map<std::string, const Selection*>> chosen;
    for (const Selection& part : command.selections) {
      for (const std::string& task_id : part.task_ids) chosen[part.run][task_id] = &part;
    }
    for (const auto& entry : chosen) {
      const Run run = run_of(entry.first);
      const auto wanted = [&](const TaskInstance& task) {
        const auto part = entry.second.find(task.task_id);
        if (part == entry.second.end() || !part->second->has_index(task.map_index)) return false;
        return part->second->states.empty() || std::ranges::count(part->second->states, task.state) > 0;
      };
      if (!clear_where(run, wanted).empty() && !command.alone) reopen(run);
    }
    return changes.tasks.size();
  }

  Json operator()(const ResumeRun& command) {
    const Run run = run_of(command.run);
    Names cleared = clear_where(run, [](const TaskInstance& task) { return is_failure(task.state) || task.cut_short; });
    if (!cleared.empty() || run.state == RunState::Failed) reopen(run);
    return cleared;
  }

  /// Of two marks for one instance, the later counts. One that changes no state clears nothing, so it can be repeated.
  void mark_in(const Run& run, const std::vector<const Mark*>& marks, bool alone) {
    const DagPtr dag = history.dag(run.dag_id);
    std::map<std::string, std::vector<const Mark*>> chosen;
    for (const Mark* mark : marks) {
      for (const std::string& task_id : mark->selection.task_ids) {
        if (!history.task(run.key(), task_id)) {
          refuse_command(fmt::format("run '{}' has no task '{}'", run.run_id, task_id),
                         dag ? suggest(task_id, dag->task_ids()) : "");
        }
        chosen[task_id].push_back(mark);
      }
    }
    const auto mark_of = [&](const TaskInstance& task) {
      const Mark* last = nullptr;
      for (const Mark* mark : chosen[task.task_id]) last = mark->selection.has_index(task.map_index) ? mark : last;
      return task.map_index >= 0 && task.state == TaskState::Removed ? nullptr : last;
    };
    std::vector<TaskInstance> tasks = history.tasks(run.key());
    std::set<const Mark*> effective;
    for (TaskInstance& task : tasks) {
      const Mark* mark = mark_of(task);
      if (mark == nullptr || mark->state == task.state) continue;
      effective.insert(mark);
      mark_by_hand(task, mark->state, now);
      changes.tasks.push_back(task);
    }
    if (effective.empty() || alone) return;
    InstanceSet marked;
    for (const Mark* mark : effective) {
      const std::vector<int>& indexes = mark->selection.map_indexes;
      marked.add_all(InstanceSet(mark->selection.task_ids, MapIndexes(indexes.begin(), indexes.end())));
    }
    const InstanceSet freed = instances_freed_by(*dag, marked);
    const Names cleared = clear_where(run, [&](const TaskInstance& task) {
      return is_failure(task.state) && freed.contains(task) && mark_of(task) == nullptr;
    });
    is_finished(run.state) && cleared.empty() ? restate(run, *dag, tasks) : reopen(run);
  }

  /// Works a finished run's state out again. Reopening it would start any task that its DAG has gained since.
  void restate(Run run, const Dag& dag, const std::vector<TaskInstance>& tasks) {
    if (std::ranges::any_of(tasks, [](const TaskInstance& task) { return !is_finished(task.state) || task.cut_short; }))
      return;
    const auto fails = [&](const TaskInstance& task) { return fails_its_run(dag.find(task.task_id), task.state); };
    const bool failed = std::ranges::any_of(tasks, fails);
    if (failed == (run.state == RunState::Failed)) return;
    run.state = failed ? RunState::Failed : RunState::Success;
    run.reason = failed ? "task_failure" : "success";
    changes.runs.push_back(std::move(run));
  }

  Json operator()(const MarkTasks& command) {
    std::map<RunKey, std::vector<const Mark*>> by_run;
    for (const Mark& mark : command.marks) {
      if (mark.state != TaskState::Success && mark.state != TaskState::Failed && mark.state != TaskState::Skipped &&
          !(command.alone && mark.state == TaskState::UpstreamFailed)) {
        refuse_command(fmt::format("a task cannot be marked {}", name_of(mark.state)),
                       "use success, failed or skipped");
      }
      by_run[mark.selection.run].push_back(&mark);
    }
    for (const auto& [key, marks] : by_run) mark_in(run_of(key), marks, command.alone);
    return nullptr;
  }

  Json operator()(const MarkRun& command) {
    if (command.state == RunState::Running) refuse_command("a run can only be marked success, failed or queued");
    Run run = run_of(command.run);
    if (command.state == RunState::Queued) {
      reopen(run);
      if (command.alone) changes.runs.back().clear_number = run.clear_number;
      return changes.runs.back();
    }
    const DagPtr dag = history.dag(run.dag_id);
    bool teardown_remains = false;
    for (TaskInstance& task : command.alone ? std::vector<TaskInstance>{} : history.tasks(run.key())) {
      const Task* defined = dag->find(task.task_id);
      if (defined != nullptr && defined->is_teardown && !is_finished(task.state) && run.state == RunState::Running) {
        teardown_remains = true;
        continue;
      }
      if (command.state == RunState::Success) {
        const TaskState state = state_in_run_marked_success(task, *dag);
        if (state == task.state) continue;
        mark_by_hand(task, state, now);
      } else if (!is_finished(task.state)) {
        cut_short(task, "the run was marked as failed", now);
      } else {
        continue;
      }
      changes.tasks.push_back(task);
    }
    run.reason = fmt::format("marked_{}", name_of(command.state));
    if (!teardown_remains) {
      if (!is_finished(run.state)) run.end_date = now;
      run.state = command.state;
    }
    changes.runs.push_back(run);
    return run;
  }

  void check_backfill(const Backfill& backfill, const Dag& dag) {
    require_allowed(dag, RunType::Backfill);
    if (dag.schedule_hold) refuse_command(dag.schedule_hold->cause, dag.schedule_hold->fix);
    if (!dag.timetable->is_periodic()) {
      refuse_command(fmt::format("DAG '{}' has no repeating schedule to backfill", dag.dag_id), "use `dags trigger`");
    }
    if (backfill.from_date > backfill.to_date)
      refuse_command("the backfill's first date is after its last", "swap them");
    if (backfill.from_date > now) refuse_command("the backfill's dates are all in the future");
    if (backfill.max_active_runs < 1) refuse_command("a backfill's max_active_runs must be 1 or more");
    if (backfill.run_backwards && must_run_in_order(dag)) {
      refuse_command(fmt::format("DAG '{}' depends on its past, so it cannot run backwards", dag.dag_id));
    }
  }

  bool lacks_a_task(const Run& run, const Dag& dag) {
    std::set<std::string> present;
    for (TaskInstance& task : history.tasks(run.key())) present.insert(std::move(task.task_id));
    return std::ranges::any_of(
        dag.tasks, [&](const Task& task) { return !present.contains(task.task_id) && belongs_in(run, dag, task); });
  }

  Json operator()(const CreateBackfill& command) {
    Backfill backfill = command.backfill;
    const DagPtr dag = active_dag(backfill.dag_id);
    check_backfill(backfill, *dag);
    if (const auto others = history.unfinished_backfills(dag->dag_id); !others.empty() && !command.dry_run) {
      refuse_command(fmt::format("backfill {} of DAG '{}' is not finished", others.front().id, dag->dag_id),
                     "wait for it, or cancel it");
    }
    backfill.id = history.last_backfill_id() + 1;
    backfill.created_at = now;
    require_consulted(*dag, command.runs.has_value());
    const auto due = command.runs
                         ? *command.runs
                         : runs_between(*dag->timetable, backfill.from_date, backfill.to_date, most_backfill_runs + 1);
    if (due.size() > most_backfill_runs) {
      refuse_command(fmt::format("the backfill has more than {} runs", most_backfill_runs), "split its dates");
    }
    constexpr size_t most_backfill_tasks = 2'000'000;
    if (due.size() * dag->tasks.size() > most_backfill_tasks) {
      refuse_command(fmt::format("the backfill has more than {} task instances", most_backfill_tasks),
                     "split its dates");
    }
    if (dag->partitioning.is_partitioned) {
      for (Run& run : backfill_runs_of_partitions(*dag, backfill, due, history, now)) {
        run.triggering_user_name = command.triggering_user_name;
        command.dry_run ? changes.runs.push_back(run) : add_run(run, *dag, changes);
      }
      return conclude_backfill(backfill, command.dry_run);
    }
    // A custom timetable can give a date or an id twice.
    std::set<Instant> dates;
    std::set<std::string> ids;
    for (const ScheduledRun& one : due) {
      if (one.run_after > now) break;
      if (!dates.insert(one.interval.start).second) continue;
      const std::optional<Run> existing = history.run_at(dag->dag_id, one.interval.start);
      Run run = existing ? *existing : scheduled_run(*dag, one, RunType::Backfill, history, now);
      run.backfill_id = backfill.id;
      if (!existing) {
        if (!ids.insert(run.run_id).second) run.run_id += "_" + to_iso(one.interval.start);
        run.conf = backfill.conf;
        run.triggering_user_name = command.triggering_user_name;
        command.dry_run ? changes.runs.push_back(run) : add_run(run, *dag, changes);
      } else if ((run.state == RunState::Failed && backfill.reprocess != Reprocess::None) ||
                 (run.state == RunState::Success && backfill.reprocess == Reprocess::Completed)) {
        run.run_type = RunType::Backfill;
        if (backfill.conf != "{}") run.conf = backfill.conf;
        restart(run);
      } else if (run.state == RunState::Success && backfill.ignores_pause && lacks_a_task(run, *dag)) {
        // Airflow 2's `dags backfill` is how users run a newly added task in old runs.
        reopen(run);
      } else if (run.state == RunState::Queued && backfill.ignores_pause && status_of(dag->dag_id).is_paused) {
        // Nothing else would start it.
        changes.runs.push_back(run);
      }
    }
    return conclude_backfill(backfill, command.dry_run);
  }

  Json conclude_backfill(const Backfill& backfill, bool dry_run) {
    changes.backfills.push_back(backfill);
    Json answer{{"id", backfill.id}, {"runs", changes.runs}};
    if (dry_run) changes = {};
    return answer;
  }

  Json operator()(const PauseBackfill& command) {
    changes.backfills.push_back(backfill_of(command.id));
    changes.backfills.back().is_paused = command.paused;
    return nullptr;
  }

  Json operator()(const CancelBackfill& command) {
    Backfill backfill = backfill_of(command.id);
    for (Run& run : history.queued_runs(backfill.dag_id, &backfill, -1)) {
      run.state = RunState::Failed;
      run.end_date = now;
      run.reason = "backfill_cancelled";
      changes.runs.push_back(run);
    }
    backfill.is_cancelled = true;
    backfill.is_paused = false;
    changes.backfills.push_back(backfill);
    return changes.runs.size();
  }

  Json operator()(const SetPools& command) {
    for (const Pool& pool : command.pools) {
      if (trim(pool.name).empty()) refuse_command("a pool needs a name");
      if (pool.slots < -1)
        refuse_command(fmt::format("pool '{}' cannot have {} slots", pool.name, pool.slots), "-1 is unlimited");
    }
    changes.pools = command.pools;
    return nullptr;
  }

  Json operator()(const DeletePool& command) {
    if (command.name == "default_pool") refuse_command("default_pool cannot be deleted");
    Names known;
    for (const Pool& pool : history.pools()) known.push_back(pool.name);
    if (std::ranges::find(known, command.name) == known.end()) {
      refuse_command(fmt::format("there is no pool '{}'", command.name), suggest(command.name, known));
    }
    changes.deleted_pools.push_back(command.name);
    return nullptr;
  }

  Json operator()(const AnswerApproval& command) {
    Decision decision = decide_answer(command, history, now);
    if (const auto& refusal = decision.answer.refusal) throw Refusal{*refusal, decision.answer.code};
    changes = std::move(decision.changes);
    return decision.answer.value;
  }

  Json operator()(const RecordAssetEvent& command) {
    const std::optional<AssetRef> asset = history.defined_asset({.name = command.name, .uri = command.uri});
    if (!asset) refuse_command(fmt::format("no DAG defines the asset '{}'", command.name), "see `etesian assets list`");
    AssetEvent event{0, command.name, command.uri, asset->group, asset->extra, command.extra};
    event.partition_key = command.partition_key;
    record_event(std::move(event), history, now, changes);
    return changes.asset_events.back();
  }

  Json operator()(const DropQueuedAssets& command) {
    changes.dropped_assets = command.queued;
    return nullptr;
  }

  Json operator()(const RetryCallback& command) {
    std::optional<Callback> callback = history.callback(command.id);
    if (!callback) refuse_command(fmt::format("there is no callback '{}'", command.id), "see `etesian callbacks list`");
    if (callback->state != CallbackState::Failed) {
      refuse_command(fmt::format("callback '{}' has not failed: it is {}", command.id, name_of(callback->state)));
    }
    run_of({callback->dag_id, callback->run_id});
    callback->state = CallbackState::Pending;
    callback->end_date.reset();
    callback->error.clear();
    changes.callbacks.push_back(*callback);
    return nullptr;
  }
};

}  // namespace

std::string encode(const Command& command) {
  return to_text(Json::array({command.index(), std::visit([](const auto& one) { return Json(one); }, command)}));
}

Command decode_command(std::string_view text) {
  const Json json = Json::parse(text);
  const size_t kind = json.at(0);
  if (kind >= std::variant_size_v<Command>)
    throw Failure("the command comes from a newer etesian", "restart the service");
  return boost::mp11::mp_with_index<std::variant_size_v<Command>>(
      kind, [&](auto index) -> Command { return json.at(1).get<std::variant_alternative_t<index, Command>>(); });
}

Decision decide(const Command& command, History& history, Instant now, const RunIdRule& run_ids) {
  CommandHandler handler{history, now, run_ids};
  try {
    Json value = std::visit(handler, command);
    return {std::move(handler.changes), {.value = std::move(value)}};
  } catch (const Refusal& refusal) {
    return {.answer = {.refusal = refusal.diagnostic, .code = refusal.code}};
  }
}

}  // namespace etesian
