#include "explain/plan.hpp"
#include "explain/why.hpp"
#include "server/shapes.hpp"
#include "server/views.hpp"

namespace etesian::api {
namespace {

Response get_why(Exchange& in) {
  const DagPtr dag = require_dag(in);
  const WhyQuestion question{dag->dag_id, optional_member<std::string>(in.query, "run_id"),
                             optional_member<std::string>(in.query, "task_id"), in.query.at("map_index")};
  if (question.run_id) std::ignore = require_run(in, question.run_id);
  return json_response(why(in.workspace(), question));
}

Response post_plan(Exchange& in) {
  PlanRequest request{.dag_ids = member_or<Names>(in.body, "dag_ids"),
                      .from = in.body.at("from").get<Instant>(),
                      .to = in.body.at("to").get<Instant>(),
                      .fail = member_or<Names>(in.body, "fail"),
                      .skip = member_or<Names>(in.body, "skip"),
                      .catch_up = in.body.at("catch_up"),
                      .default_duration = in.body.at("duration").get<Duration>(),
                      .most_records = 100'000};
  for (const std::string& dag_id : request.dag_ids) std::ignore = require_dag(in, dag_id);
  const auto branch = member_or(in.body, "branch", Json::object());
  for (const auto& [task, choice] : branch.items()) {
    for (const Json& id : choice.is_array() ? choice : Json::array({choice})) {
      if (!id.is_string() && !id.is_boolean())
        throw invalid({"body", "branch", task}, "give an id, a list of ids, true or false");
      request.branch[task].push_back(id.is_string() ? id.get<std::string>() : to_text(id));
    }
    request.branch.try_emplace(task);
  }
  const Plan plan = make_plan(in.workspace(), request);
  Json runs = Json::array();
  for (const PlannedRun& run : plan.runs) {
    if (in.scope.contains(run.dag_id)) runs.push_back(json_of(run));
  }
  return json_response({{"runs", std::move(runs)}, {"notes", plan.notes}});
}

}  // namespace

void add_why_routes(Routes& routes) {
  using namespace field;
  const Fields link = shape::of({text("dag_id"), integer("map_index"), text("text")},
                                {text("run_id"), text("task_id"), choice<TaskState>("state")});
  add_route(routes, "GET", "/api/v2/etesian/dags/{dag_id}/why", "why", Role::Viewer,
            "Say why a DAG, a run or a task hasn't run, is waiting, was skipped or failed", get_why)
      .with_query({text("run_id"), text("task_id"), integer("map_index").otherwise(-1)})
      .with_reply(shape::of({text("summary"), flag("deadlock"), object("chain", link).list(), text("log").list(),
                             text("notes").list(), text("commands").list()}));
  add_route(routes, "POST", "/api/v2/etesian/plan", "plan", Role::Viewer, "Show what would run when, on simulated time",
            post_plan)
      .with_body({text("dag_ids").list(), instant("from").required(), instant("to").required(), text("fail").list(),
                  text("skip").list(), object("branch"), flag("catch_up").otherwise(false),
                  integer("duration").at_least(1).otherwise(60)})
      .with_reply({object("runs").list().required(), text("notes").list().required()})
      .changes_nothing = true;
}

}  // namespace etesian::api
