#include "cli/common.hpp"
#include "cli/output.hpp"
#include "explain/why.hpp"

namespace etesian::cli {
namespace {

void print_explanation(const Explanation& answer) {
  const Link& first = answer.chain.front();
  fmt::print("{}{}\n", first.dag_id, first.run_id ? ", run " + *first.run_id : "");
  for (const Link& link : answer.chain) fmt::print("  {}\n", link.text);
  for (const std::string& line : answer.log) fmt::print("    | {}\n", line);
  if (answer.deadlock) fmt::print("This is a deadlock: they wait for each other.\n");
  for (const std::string& note : answer.notes) fmt::print("Note: {}.\n", note);
  if (!answer.commands.empty()) fmt::print("To move it on:\n  {}\n", fmt::join(answer.commands, "\n  "));
}

int answer_why(const Invocation& in, const std::optional<std::string>& run) {
  Workspace workspace(in.settings());
  // A file that has just broken, or a DAG that has just appeared, may be the answer.
  workspace.load_dags();
  const DagPtr dag = workspace.known_dag(in.text("dag_id"));
  WhyQuestion question{.dag_id = dag->dag_id,
                       .task_id = in.find("task_id"),
                       .map_index = static_cast<int>(in.integer("--map-index", -1).value_or(-1))};
  if (run) question.run_id = workspace.require_run(dag->dag_id, *run).run_id;
  const Explanation answer = why(workspace, question);
  if (in.text("--output") == "json") {
    fmt::print("{}\n", to_text(answer));
  } else {
    print_explanation(answer);
  }
  return 0;
}

}  // namespace

void add_why_commands(Subcommands& commands) {
  const Parameter map_index = option("--map-index", "Which instance of a mapped task");
  const Parameter output = choice("-o,--output", "The format", {"text", "json"}, "text");
  commands.push_back(
      {"why",
       "Say why a DAG or a task hasn't run, is waiting, was skipped or failed",
       {dag_argument(), optional_argument("task_id", "The task's id"),
        option("-r,--run", "The run's id, or its logical date; else the latest that is unfinished"), map_index, output},
       [](const Invocation& in) { return answer_why(in, in.find("--run")); }});
  commands.push_back(
      {"tasks failed-deps",
       "The same as 'why', as Airflow spells it",
       {dag_argument(), task_argument(), run_argument(), map_index, bundle_option(), no_subdir(), output},
       [](const Invocation& in) { return answer_why(in, in.text("run")); }});
}

}  // namespace etesian::cli
