#include <thread>

#include "base/text.hpp"
#include "cli/common.hpp"
#include "cli/output.hpp"
#include "executor/backends.hpp"
#include "ops/backfills.hpp"
#include "ops/partitions.hpp"
#include "store/backfills.hpp"
#include "store/runs.hpp"

namespace etesian::cli {
namespace {

/// Returns the backfill with its id, or nothing for a dry run.
std::optional<Backfill> submit_backfill(Workspace& workspace, Backfill backfill, bool dry_run) {
  const auto [id, runs] =
      create_backfill(workspace, all_dags, submitter(workspace), backfill,
                      {.dry_run = dry_run, .checks_dry_run = true, .keeps_secrets = true, .user = account_name()});
  if (dry_run) {
    fmt::print("{} to be attempted:\n", !runs.empty() && runs.front().partition_key ? "Partitions" : "Logical dates");
    for (const Run& run : runs) {
      fmt::print("    - {}\n", run.partition_key.value_or(python_str(spaced_or_null(run.logical_date))));
    }
    return std::nullopt;
  }
  backfill.id = id;
  fmt::print("Backfill {} of {} has {}\n", id, backfill.dag_id, counted(std::ssize(runs), "run"));
  return backfill;
}

int queue_backfill(const Invocation& in) {
  Backfill wanted{.dag_id = in.text("--dag-id"),
                  .from_date = in.instant("--from-date").value_or(Instant()),
                  .to_date = in.instant("--to-date").value_or(Instant()),
                  .max_active_runs = static_cast<int>(in.integer("--max-active-runs", 1).value_or(1)),
                  .reprocess = parse_name<Reprocess>(in.text("--reprocess-behavior")).value(),
                  .run_backwards = in.has("--run-backwards"),
                  .conf = in.json_object("--dag-run-conf").value_or("{}")};
  Workspace workspace(in.settings());
  const DagPtr dag = workspace.require_dag(wanted.dag_id);
  wanted.from_date = partition_bound(*dag, in.text("--from-date"), in.settings().default_time_zone());
  wanted.to_date = partition_bound(*dag, in.text("--to-date"), in.settings().default_time_zone());
  if (submit_backfill(workspace, wanted, in.has("--dry-run"))) warn_if_held(workspace, wanted.dag_id);
  return 0;
}

/// Whether all that is left of a backfill may be waiting for an earlier run, with no task under way.
bool may_wait_on_the_past(Workspace& workspace, const Dag& dag, long long backfill_id) {
  Store& store = workspace.store();
  const std::optional<Backfill> backfill = store.backfill(backfill_id);
  const bool looks_back = dag.wait_for_previous_run || std::ranges::any_of(dag.tasks, &Task::depends_on_past);
  if (!looks_back || !backfill || backfill->is_paused || !workspace.service_is_up()) return false;
  const auto is_under_way = [](const TaskInstance& task) {
    return task.state != TaskState::None && !is_finished(task.state);
  };
  return std::ranges::none_of(store.find_runs({.dag_id = dag.dag_id, .states = Names{"running"}}), [&](const Run& run) {
    return std::ranges::any_of(store.tasks(run.key()), is_under_way);
  });
}

/// Counts the runs between the backfill's dates that are still going, even if it did not make them.
long long unfinished_in_range(Store& store, const Backfill& backfill) {
  return std::ranges::count_if(
      store.find_runs({.dag_id = backfill.dag_id, .states = Names{"queued", "running"}}), [&](const Run& run) {
        return !run.is_test && run.logical_date >= backfill.from_date && run.logical_date <= backfill.to_date;
      });
}

void wait_for_backfill(Workspace& workspace, const Dag& dag, const Backfill& backfill) {
  Store& store = workspace.store();
  int still_polls = 0;
  for (long long reported = -1; reported != 0;) {
    const BackfillProgress progress = progress_of(store, all_dags, backfill);
    const long long others = progress.unfinished() == 0 ? unfinished_in_range(store, backfill) : 0;
    if (others > 0 && store.dag_status(dag.dag_id).value().is_paused) {
      throw Failure(fmt::format("{} in the range began before this backfill, and cannot finish while the DAG is paused",
                                counted(others, "run")),
                    fmt::format("run 'etesian dags unpause {}'", dag.dag_id));
    }
    if (progress.unfinished() + others != reported) {
      reported = progress.unfinished() + others;
      still_polls = 0;
      tell(fmt::format("{} succeeded, {} failed, {} to go", progress.count(RunState::Success),
                       progress.count(RunState::Failed), reported));
      continue;
    }
    still_polls = may_wait_on_the_past(workspace, dag, backfill.id) ? still_polls + 1 : 0;
    // A task may only be waiting for its parent's callbacks, so allow longer than that can take.
    if (still_polls > 40) {
      throw Failure(
          fmt::format("{} of the backfill cannot go on until an earlier run succeeds", counted(reported, "run")),
          fmt::format("'etesian dags resume {} RUN' reruns what failed, and the backfill then goes on", dag.dag_id));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
}

int backfill_and_wait(const Invocation& in) {
  const std::optional<Instant> start = in.instant("--start-date");
  const std::optional<Instant> end = in.instant("--end-date");
  if (!start && !end) throw UsageError("give --start-date, --end-date or both");
  if (const auto executor = in.has("--local") ? remote_executor(in.settings()) : std::nullopt)
    throw UsageError(fmt::format("--local is not supported with {}: a backfill's tasks go to the workers", *executor));
  Workspace workspace(in.settings());
  const DagPtr dag = workspace.require_dag(in.text("dag_id"));
  const Backfill wanted{.dag_id = dag->dag_id,
                        .from_date = start ? *start : *end,
                        .to_date = end ? *end : *start,
                        .max_active_runs = dag->max_active_runs,
                        .reprocess = in.has("--reset-dagruns") ? Reprocess::Completed : Reprocess::None,
                        .run_backwards = in.has("--run-backwards"),
                        .ignores_pause = true,
                        .conf = in.json_object("--conf").value_or("{}")};
  const bool dry_run = in.has("--dry-run");
  if (in.has("--reset-dagruns") && !dry_run &&
      !confirm(in, "Clear the finished runs in the range, and run them again?")) {
    return 0;
  }
  const std::optional<Backfill> backfill = submit_backfill(workspace, wanted, dry_run);
  if (!backfill) return 0;
  if (!workspace.service_is_up()) {
    tell("note: the service is not running, so the runs are only queued; they start with 'etesian standalone'");
    return 0;
  }
  wait_for_backfill(workspace, *dag, *backfill);

  Names failed;
  for (const Run& run : runs_in_range(workspace.store(), all_dags, dag->dag_id, wanted.from_date, wanted.to_date)) {
    const bool counts = !is_on_demand(run.run_type) || run.backfill_id == backfill->id;
    if (counts && run.state == RunState::Failed) failed.push_back(run.run_id);
  }
  if (failed.empty()) return 0;
  throw Failure(fmt::format("{} in the range failed: {}", counted(std::ssize(failed), "run"), fmt::join(failed, ", ")),
                fmt::format("'etesian dags resume {} {}' reruns what failed in one", dag->dag_id, failed.front()));
}

std::string_view backfill_state(const Backfill& backfill, const BackfillProgress& progress) {
  if (backfill.is_cancelled) return "cancelled";
  if (progress.unfinished() == 0) return "completed";
  return backfill.is_paused ? "paused" : "running";
}

int list_backfills(const Invocation& in) {
  Workspace workspace(in.settings());
  if (in.has("--dag-id")) workspace.known_dag(in.text("--dag-id"));
  std::vector<Json> rows;
  for (const Backfill& backfill :
       page_of_backfills(workspace.store(), all_dags, in.find("--dag-id"), {.order_by = {"-id"}}).rows) {
    const BackfillProgress progress = progress_of(workspace.store(), all_dags, backfill);
    rows.push_back({{"id", backfill.id},
                    {"dag_id", backfill.dag_id},
                    {"from_date", backfill.from_date},
                    {"to_date", backfill.to_date},
                    {"state", backfill_state(backfill, progress)}});
    for (const RunState state : {RunState::Queued, RunState::Running, RunState::Success, RunState::Failed}) {
      rows.back()[std::string(name_of(state))] = progress.count(state);
    }
  }
  print_rows(in, rows);
  return 0;
}

template <BackfillChange change>
int steer_backfill(const Invocation& in) {
  constexpr std::array done{"paused", "unpaused", "cancelled"};
  const long long id = in.integer("id", 1).value_or(0);
  Workspace workspace(in.settings());
  change_backfill(workspace.store(), submitter(workspace), id, change, IfComplete::Change);
  fmt::print("Backfill {} {}\n", id, done[static_cast<size_t>(change)]);
  return 0;
}

}  // namespace

void add_backfill_commands(Subcommands& commands) {
  commands.push_back(
      {"backfill create",
       "Queue a run for each scheduled date in a range",
       {required_option("--dag-id", "The DAG's id"), required_option("--from-date", "The first logical date"),
        required_option("--to-date", "The last logical date"), option("--dag-run-conf", "A JSON object for each run"),
        option("--max-active-runs", "How many of its runs may go at once", "10"),
        choice("--reprocess-behavior", "Which existing runs go again", {"none", "failed", "completed"}, "none"),
        flag("--run-backwards", "Start with the latest date"), flag("--dry-run", "Only list the dates"),
        flag("--run-on-latest-version", "Accepted as in Airflow; runs always use the latest version")},
       queue_backfill});
  commands.push_back({"backfill list",
                      "List backfills and how far each is, the latest first",
                      {option("--dag-id", "Only this DAG's"), output_option()},
                      list_backfills});
  const std::vector id{argument("id", "The backfill's id, from 'backfill list'")};
  commands.push_back({"backfill cancel", "Fail a backfill's queued runs; those that are running finish", id,
                      steer_backfill<BackfillChange::Cancel>});
  commands.push_back(
      {"backfill pause", "Start no more of a backfill's runs for now", id, steer_backfill<BackfillChange::Pause>});
  commands.push_back({"backfill unpause", "Let a paused backfill go on", id, steer_backfill<BackfillChange::Unpause>});

  constexpr const char* as_scheduled = "leave it out; a backfill's tasks follow the same rules as scheduled ones";
  constexpr const char* one_dag = "run the command once for each DAG";
  commands.push_back(
      {"dags backfill",
       "Backfill as in Airflow 2: even if the DAG is paused, and wait for the runs",
       {dag_argument(),
        option("-s,--start-date", "The first logical date"),
        option("-e,--end-date", "The last logical date"),
        option("-c,--conf", "A JSON object for each run"),
        flag("-B,--run-backwards", "Start with the latest date"),
        flag("--reset-dagruns", "Run finished runs in the range again"),
        flag("-n,--dry-run", "Only list the dates"),
        yes_flag(),
        flag("--continue-on-failures", "Accepted as in Airflow; a failed run never stops the others"),
        flag("-l,--local", "Accepted as in Airflow if the executor is local, and otherwise refused"),
        flag("-x,--donot-pickle", "Accepted as in Airflow; nothing is pickled"),
        refused("--rerun-failed-tasks", "use 'etesian tasks clear --only-failed' with the same dates"),
        refused("-t,--task-regex", "backfill whole runs, or use 'etesian tasks clear --task-regex' on existing ones"),
        refused("-m,--mark-success", "use 'etesian dags mark' on each run"),
        refused("-i,--ignore-dependencies", as_scheduled),
        refused("-I,--ignore-first-depends-on-past", as_scheduled),
        refused("--disable-retry", as_scheduled),
        refused("--pool", as_scheduled),
        refused("--delay-on-limit", "leave it out; a run starts as soon as there is room"),
        refused("--treat-dag-as-regex,--treat-dag-id-as-regex", one_dag),
        no_subdir()},
       backfill_and_wait});
}

}  // namespace etesian::cli
