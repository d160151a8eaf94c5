#include "ops/answering.hpp"
#include "server/paging.hpp"
#include "server/shapes.hpp"
#include "server/views.hpp"
#include "server/write_back.hpp"
#include "store/approvals.hpp"

// Airflow calls an approval a "human-in-the-loop detail".
namespace etesian::api {
namespace {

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
  const auto filter = filters_of(in).get<ApprovalFilter>();
  return collection(in, "hitl_details", page_of_askers(in.store(), in.scope, filter, paging_of(in)), approval_view);
}

Response patch_approval(Exchange& in) {
  const TaskInstance task = require_instance(in);
  const AnswerApproval command{
      .dag_id = task.dag_id,
      .run_id = task.run_id,
      .task_id = task.task_id,
      .map_index = task.map_index,
      .chosen_options = in.body.at("chosen_options"),
      .params_input = unmasked_json(in, "params_input", member_or(in.body, "params_input", Json::object()),
                                    require_approval(in, task).default_input),
      .user = {in.user.username, in.user.username}};
  const Approval answered = answer_approval(in.workspace(), command, EmptyInput::StaysEmpty);
  return json_response({{"responded_by", answered.responded_by},
                        {"responded_at", answered.responded_at},
                        {"chosen_options", answered.chosen_options},
                        {"params_input", user_value(answered.params_input)}});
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
  add_route(routes, "PATCH", one, "update_hitl_detail", Role::User, "Answer a task's question", patch_approval)
      .with_body({text("chosen_options").list().required(), object("params_input")})
      .with_reply(shape::of(
          {object("responded_by"), instant("responded_at"), text("chosen_options").list(), object("params_input")}));
}

}  // namespace etesian::api
