#include "config/user_json.hpp"
#include "core/approvals.hpp"
#include "ops/answering.hpp"
#include "ops/command_queue.hpp"
#include "server/listing.hpp"
#include "server/shapes.hpp"
#include "server/views.hpp"
#include "server/write_back.hpp"

// Airflow calls an approval a "human-in-the-loop detail".
namespace etesian::api {
namespace {

struct ApprovalKey {
  std::string dag_id, run_id, task_id;
  int map_index = -1;
};
BOOST_DESCRIBE_STRUCT(ApprovalKey, (), (dag_id, run_id, task_id, map_index))

Approval require_approval(const Exchange& in, const TaskInstance& task) {
  if (std::optional<Approval> approval = in.store().approval(task)) return *approval;
  throw HttpError(404, fmt::format("task '{}' has asked for no answer", task.task_id));
}

Json approval_view(const Exchange& in, const TaskInstance& task) {
  const Approval approval = require_approval(in, task);
  const Masker& masker = in.context.masker();
  return {{"task_instance", instance_view(in, task)},
          {"options", approval.options},
          {"subject", masker.mask(approval.subject)},
          {"body", approval.body ? Json(masker.mask(*approval.body)) : Json()},
          {"defaults", approval.defaults},
          {"multiple", approval.multiple},
          {"params", user_value(approval.params)},
          {"assigned_users", approval.assigned_users},
          {"created_at", approval.created_at},
          {"responded_by_user", approval.responded_by},
          {"responded_at", approval.responded_at},
          {"chosen_options", approval.chosen_options},
          {"params_input", user_value(approval.params_input)},
          {"response_received", approval.responded_at.has_value()}};
}

Response get_approval(Exchange& in) { return json_response(approval_view(in, require_instance(in))); }

Response list_approvals(Exchange& in) {
  const std::string from =
      "approval a JOIN task_instance t USING (dag_id, run_id, task_id, map_index) JOIN run USING (dag_id, run_id)";
  Listing list(in, from);
  if (list.orders_by("task_instance_operator"))
    list.order_from(from + operators_join, {{operators_of(dags_in_path(in))}});
  list.in_path("dag_id", "dag_id");
  list.in_path("dag_run_id", "run_id");
  list.like("dag_id_pattern", "dag_id");
  list.equal("task_id", "task_id");
  list.like("task_id_pattern", "task_id");
  list.equal("map_index", "map_index");
  list.one_of("state", "t.state");
  list.equal("response_received", "CASE WHEN responded_at IS NULL THEN 0 ELSE 1 END");
  for (const char* filter : {"responded_by_user_id", "responded_by_user_name"}) {
    // Whoever answers is stored with one name as both.
    Names people;
    for (const std::string& name : member_or<Names>(in.query, filter)) people.push_back(to_text(Person{name, name}));
    if (!people.empty()) list.where("responded_by IN (SELECT value FROM json_each(?))", people);
  }
  list.like("subject_search", "subject");
  list.like("body_search", "body");
  list.range("created_at", "a.created_at");
  list.order({{"ti_id", "a.created_at"},
              {"subject", "subject"},
              {"responded_at", "responded_at"},
              {"created_at", "a.created_at"},
              {"responded_by_user_id", "responded_by"},
              {"responded_by_user_name", "responded_by"},
              {"dag_id", "dag_id"},
              {"run_id", "run_id"},
              {"run_after", "run_after"},
              {"rendered_map_index", "map_index"},
              {"task_instance_operator", "operator_name"},
              {"task_instance_state", "t.state"}},
             "dag_id; run_id; task_id; map_index");
  Json rows = Json::array();
  for (const ApprovalKey& key : list.page<ApprovalKey>()) {
    rows.push_back(
        approval_view(in, in.store().instance({key.dag_id, key.run_id}, key.task_id, key.map_index).value()));
  }
  return collection("hitl_details", std::move(rows), list.total());
}

void throw_if_turned_down(const Answer& answer) {
  if (!answer.refusal) return;
  const std::map<std::string, int> statuses{{"forbidden", 403}, {"not_found", 404}, {"not_waiting", 409}};
  const auto status = statuses.find(answer.code);
  throw HttpError(status == statuses.end() ? 400 : status->second, in_one_line(*answer.refusal));
}

Response answer_approval(Exchange& in) {
  const TaskInstance task = require_instance(in);
  AnswerApproval command{
      .dag_id = task.dag_id,
      .run_id = task.run_id,
      .task_id = task.task_id,
      .map_index = task.map_index,
      .chosen_options = in.body.at("chosen_options"),
      .params_input = unmasked_json(in, "params_input", member_or(in.body, "params_input", Json::object()),
                                    require_approval(in, task).default_input),
      .user = {in.user.username, in.user.username}};
  throw_if_turned_down(decide_answer(command, in.store(), clock_now()).answer);
  // As in Airflow, an answer with no input at all reaches the task with none.
  if (command.params_input != "{}") {
    command.params_input = checked_input(in.workspace(), require_approval(in, task), command.params_input);
  }
  const Answer answer = post_command(command, in.store(), in.settings());
  throw_if_turned_down(answer);
  return json_response({{"responded_by", command.user},
                        {"responded_at", answer.value.at("responded_at")},
                        {"chosen_options", command.chosen_options},
                        {"params_input", user_value(command.params_input)}});
}

}  // namespace

void add_approval_routes(Routes& routes) {
  using namespace field;
  const Fields person = shape::of({text("id"), text("name")});
  const Fields detail = shape::of(
      {object("task_instance", shape::instance()), text("options").list(), text("subject"), flag("multiple"),
       object("params"), object("assigned_users", person).list(), instant("created_at"), flag("response_received")},
      {text("body"), text("defaults").list(), object("responded_by_user", person), instant("responded_at"),
       text("chosen_options").list(), object("params_input")});
  const Fields filters{text("dag_id_pattern"),
                       text("task_id"),
                       text("task_id_pattern"),
                       integer("map_index"),
                       choice<TaskState>("state").list(),
                       flag("response_received"),
                       text("responded_by_user_id").list(),
                       text("responded_by_user_name").list(),
                       text("subject_search"),
                       text("body_search")};
  const std::string run = "/api/v2/dags/{dag_id}/dagRuns/{dag_run_id}";
  const std::string one = run + "/taskInstances/{task_id}/{map_index}/hitlDetails";
  add_route(routes, "GET", run + "/hitlDetails", "get_hitl_details", Role::Viewer,
            "List the questions that tasks have put to people; ~ is every DAG, or every run", list_approvals)
      .with_query(paging("ti_id") + filters + range("created_at"))
      .with_reply(shape::list("hitl_details", detail));
  add_route(routes, "GET", one, "get_hitl_detail", Role::Viewer, "Get a task's question, and its answer", get_approval)
      .with_reply(detail);
  add_route(routes, "PATCH", one, "update_hitl_detail", Role::User, "Answer a task's question", answer_approval)
      .with_body({text("chosen_options").list().required(), object("params_input")})
      .with_reply(shape::of(
          {object("responded_by"), instant("responded_at"), text("chosen_options").list(), object("params_input")}));
}

}  // namespace etesian::api
