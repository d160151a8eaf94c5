#include "base/text.hpp"
#include "cli/common.hpp"
#include "cli/output.hpp"
#include "cli/timeline.hpp"
#include "explain/plan_writer.hpp"

namespace etesian::cli {
namespace {

/// A list option is cut at commas, so "pick=a,b" arrives as "pick=a" and "b".
std::map<std::string, Names> typed_choices(const Invocation& in) {
  std::map<std::string, Names> choices;
  Names* latest = nullptr;
  for (const std::string& item : in.list("--branch")) {
    const size_t equals = item.find('=');
    if (equals != std::string::npos) latest = &choices[item.substr(0, equals)];
    if (latest == nullptr)
      throw UsageError(fmt::format("--branch {} makes no choice", item), "write it as TASK=CHOICE");
    if (equals + 1 < item.size()) latest->push_back(item.substr(equals + 1));
  }
  return choices;
}

void print_plan_as_json(const Plan& plan) {
  PlanWriter writer;
  fmt::print(R"({{"runs":[)");
  for (const PlannedRun& run : plan.runs)
    fmt::print("{}\n{}", &run == plan.runs.data() ? "" : ",", writer.text_of(run));
  fmt::print("],\n\"notes\":{}}}\n", to_text(plan.notes));
}

int show_plan(const Invocation& in) {
  const Instant from = in.instant("--from").value_or(clock_now());
  const PlanRequest request{.dag_ids = in.list("dag_ids"),
                            .from = from,
                            .to = in.instant("--to").value_or(from + std::chrono::days(7)),
                            .fail = in.list("--fail"),
                            .skip = in.list("--skip"),
                            .branch = typed_choices(in),
                            .catch_up = in.has("--catch-up"),
                            .default_duration = std::chrono::seconds(in.integer("--duration", 1).value())};
  Workspace workspace(in.settings());
  workspace.load_dags();
  for (const std::string& dag_id : request.dag_ids) workspace.require_dag(dag_id);
  const Plan plan = make_plan(workspace, request);
  if (in.text("--output") == "text") {
    print_timeline(plan, request, in.has("--tasks"));
    return 0;
  }
  print_plan_as_json(plan);
  return 0;
}

}  // namespace

void add_plan_commands(Subcommands& commands) {
  commands.push_back(
      {"plan",
       "Show what would run when, on simulated time and without running a task",
       {list_argument("dag_ids", "The DAGs to show; all if left out"),
        option("--from", "When it begins; now if left out"),
        option("--to", "When the last run may be due; a week later if left out"),
        list_option("--fail", "What if these tasks fail? Each is TASK or DAG.TASK"),
        list_option("--skip", "What if these tasks skip themselves?"),
        list_option("--branch", "TASK=CHOICE[,CHOICE]: what a branch follows; true or false for a short circuit"),
        flag("--catch-up", "Also make the earlier runs that a DAG hasn't had yet"),
        option("--duration", "The seconds that a task takes if it has never succeeded", "60"),
        flag("--tasks", "Show every task"), choice("-o,--output", "The format", {"text", "json"}, "text")},
       show_plan});
}

}  // namespace etesian::cli
