#include "cli/common.hpp"
#include "cli/output.hpp"
#include "core/approvals.hpp"
#include "core/run_records.hpp"
#include "ops/answering.hpp"
#include "store/approvals.hpp"

namespace etesian::cli {
namespace {

int list_approvals(const Invocation& in) {
  Workspace workspace(in.settings());
  std::optional<std::string> dag_id, run_id;
  if (in.has("dag_id")) dag_id = workspace.known_dag(in.text("dag_id"))->dag_id;
  if (in.has("run")) run_id = workspace.require_run(in.text("dag_id"), in.text("run")).run_id;
  const bool lists_all = in.has("--all");
  std::vector<Json> rows;
  for (const Approval& one : find_approvals(workspace.store(), all_dags, dag_id, run_id, lists_all)) {
    const auto task = workspace.store().instance({one.dag_id, one.run_id}, one.task_id, one.map_index);
    const bool waits = task && awaits_answer(one, *task);
    if (!waits && !lists_all) continue;
    Names assigned;
    for (const Person& person : one.assigned_users) assigned.push_back(person.name);
    Json row{{"dag_id", one.dag_id},   {"run_id", one.run_id},
             {"task_id", one.task_id}, {"map_index", one.map_index < 0 ? "" : std::to_string(one.map_index)},
             {"subject", one.subject}, {"options", one.options}};
    if (wants_data(in)) {
      row.update({{"body", one.body},
                  {"defaults", one.defaults},
                  {"multiple", one.multiple},
                  {"created_at", to_iso(one.created_at)}});
    }
    row.update({{"params", one.default_input}, {"assigned_users", assigned}});
    if (lists_all) {
      const char* closed = one.responded_at ? "answered" : "closed";
      row.update({{"state", waits ? "waiting" : closed},
                  {"chosen_options", one.chosen_options},
                  {"params_input", one.params_input},
                  {"responded_by", one.responded_by ? one.responded_by->name : ""},
                  {"responded_at", iso_or_empty(one.responded_at)}});
    }
    rows.push_back(std::move(row));
  }
  print_rows(in, rows);
  return 0;
}

Names options_in(const std::string& text) {
  const Json list = Json::parse(text, nullptr, false);
  const bool is_list = list.is_array() && std::ranges::all_of(list, [](const Json& one) { return one.is_string(); });
  return is_list ? list.get<Names>() : Names{text};
}

int respond_to_approval(const Invocation& in) {
  Workspace workspace(in.settings());
  const Run run = workspace.require_run(in.text("dag_id"), in.text("run"));
  const std::string user = in.find("--user").value_or(account_name());
  const AnswerApproval command{.dag_id = run.dag_id,
                               .run_id = run.run_id,
                               .task_id = in.text("task_id"),
                               .map_index = static_cast<int>(in.integer("--map-index", -1).value_or(-1)),
                               .chosen_options = options_in(in.text("option")),
                               .params_input = in.json_object("--params").value_or("{}"),
                               .user = {user, user}};
  answer_approval(workspace, command, EmptyInput::TakesDefaults);
  fmt::print("Answered '{}' to {}\n", fmt::join(command.chosen_options, "', '"),
             label_of({.task_id = command.task_id, .map_index = command.map_index}));
  if (!run.is_test) warn_if_held(workspace, run.dag_id);
  return 0;
}

}  // namespace

void add_approval_commands(Subcommands& commands) {
  commands.push_back({"approvals list",
                      "List the questions that wait for a person, the oldest first",
                      {optional_argument("dag_id", "Only this DAG's"),
                       optional_argument("run", "Only this run's: its id, or its logical date"),
                       flag("--all", "Also those that wait no longer, with their answers"), output_option()},
                      list_approvals});
  commands.push_back({"approvals respond",
                      "Answer a task's question",
                      {dag_argument(), run_argument(), task_argument(),
                       argument("option", "The option to choose, or several as a JSON list"),
                       option("--params", "Values for the task's form, as a JSON object"),
                       option("--user", "Who answers; your account's name if left out"),
                       option("--map-index", "Which instance of a mapped task")},
                      respond_to_approval});
  commands.push_back({"triggerer", "Not needed: the scheduler runs triggers itself", {}, [](const Invocation&) {
                        fmt::print(
                            "No triggerer is needed: 'etesian scheduler' and 'etesian standalone' start one process "
                            "for all triggers when there are any\n");
                        return 0;
                      }});
}

}  // namespace etesian::cli
