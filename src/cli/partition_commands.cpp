#include "base/text.hpp"
#include "cli/common.hpp"
#include "cli/output.hpp"
#include "explain/partition_reasons.hpp"
#include "ops/partitions.hpp"

namespace etesian::cli {
namespace {

std::vector<Run> choose_by_partition(Workspace& workspace, const Invocation& in, const Dag& dag,
                                     const std::optional<std::string>& from, const std::optional<std::string>& to) {
  const auto bound = [&](const std::optional<std::string>& text) -> std::optional<Instant> {
    if (!text) return std::nullopt;
    if (const Result<Instant> read = parse_instant(*text); !read) throw UsageError(read.error());
    return partition_bound(dag, *text, in.settings().default_time_zone());
  };
  const PartitionChoice choice{in.find("--run-id"), in.find("--partition-key"), bound(from), bound(to)};
  if (const auto fault = fault_of_choice(choice)) throw UsageError(*fault);
  std::vector<Run> runs = runs_by_partition(workspace.store(), all_dags, dag.dag_id, choice);
  if (runs.empty()) fmt::print("No run of {} matches\n", dag.dag_id);
  return runs;
}

std::string partition_line(const Run& run) {
  return fmt::format("{}  partition_key={}  partition_date={}", run.run_id, run.partition_key.value_or("None"),
                     run.partition_date ? to_iso(*run.partition_date) : "None");
}

int clear_runs(const Invocation& in) {
  Workspace workspace(in.settings());
  const DagPtr dag = workspace.require_dag(in.text("dag_id"));
  const std::vector<Run> runs =
      choose_by_partition(workspace, in, *dag, in.find("--partition-date-start"), in.find("--partition-date-end"));
  if (runs.empty()) return 0;
  std::string question;
  for (const Run& run : runs) question += partition_line(run) + '\n';
  if (!confirm(in, fmt::format("{}Clear {}?", question, counted(std::ssize(runs), "run")))) return 0;
  std::vector<TaskState> states;
  if (in.has("--only-failed")) states = {TaskState::Failed, TaskState::UpstreamFailed};
  if (in.has("--only-running")) states.push_back(TaskState::Running);
  const long long cleared = workspace.submit(clear_runs_command(workspace.store(), runs, states));
  fmt::print("Cleared {} in {}\n", counted(cleared, "task instance"), counted(std::ssize(runs), "run"));
  warn_if_held(workspace, dag->dag_id);
  return 0;
}

int clear_partition_keys(const Invocation& in) {
  std::optional<std::string> from = in.find("--start-date"), to = in.find("--end-date");
  if (in.has("--date")) {
    const Names ends = split(in.text("--date"), '~');
    if (from || to) throw UsageError("--date stands for both --start-date and --end-date", "give it alone");
    if (ends.size() != 2) throw UsageError("--date needs two dates", "write 2026-01-01~2026-01-31");
    from = ends[0];
    to = ends[1];
  }
  Workspace workspace(in.settings());
  const DagPtr dag = workspace.known_dag(in.text("--dag-id"));
  const std::vector<Run> runs = choose_by_partition(workspace, in, *dag, from, to);
  if (runs.empty()) return 0;
  const bool clears_tasks = in.has("--clear-task-instances"), dry_run = in.has("--dry-run");
  const auto cleared = clear_partitions(workspace.store(), submitter(workspace), runs, clears_tasks, dry_run);
  for (const Run& run : runs) fmt::print("{}\n", partition_line(run));
  fmt::print("{} the partition key and date of {}{}\n", dry_run ? "Would clear" : "Cleared",
             counted(cleared.runs, "run"), clears_tasks ? ", and " + counted(cleared.tasks, "task instance") : "");
  return 0;
}

int list_pending_partitions(const Invocation& in) {
  Workspace workspace(in.settings());
  const DagPtr dag = workspace.known_dag(in.text("dag_id"));
  std::vector<Json> rows;
  for (const PendingPartition& partition : workspace.store().pending_partitions(dag->dag_id)) {
    rows.push_back({{"partition_key", partition.partition_key},
                    {"since", partition.created_at},
                    {"updates", partition.event_ids.size()},
                    {"needs", lack_of(*dag, partition)}});
  }
  print_rows(in, rows);
  return 0;
}

}  // namespace

void add_partition_commands(Subcommands& commands) {
  commands.push_back(
      {"dags clear",
       "Have runs' tasks run again. Choose the runs by id, partition key or partition dates",
       {dag_argument(), option("--run-id", "The run with this id"),
        option("--partition-key", "Every run with this key"),
        option("--partition-date-start", "The first partition date"),
        option("--partition-date-end", "The last partition date"), flag("-f,--only-failed", "Only failed tasks"),
        flag("-r,--only-running", "Only running tasks"), yes_flag()},
       clear_runs});
  commands.push_back(
      {"partitions clear",
       "Take the partition key and date from runs",
       {required_option("-d,--dag-id", "The DAG's id"), option("-r,--run-id", "The run with this id"),
        option("-k,--partition-key", "Every run with this key"), option("-s,--start-date", "The first partition date"),
        option("-e,--end-date", "The last partition date"), option("--date", "Both dates, as FIRST~LAST"),
        flag("--clear-task-instances", "Also have the runs' tasks run again"),
        flag("--dry-run", "Only show what would be cleared")},
       clear_partition_keys});
  commands.push_back({"partitions pending",
                      "List the partitions of a DAG that wait for more updates",
                      {dag_argument(), output_option()},
                      list_pending_partitions});
}

}  // namespace etesian::cli
