#include "server/paging.hpp"
#include "server/shapes.hpp"
#include "server/views.hpp"
#include "server/write_back.hpp"
#include "store/runs.hpp"

namespace etesian::api {
namespace {

Response list_runs(Exchange& in) {
  if (in.path("dag_id") != "~") std::ignore = require_dag(in);
  const auto filter = filters_of(in).get<RunFilter>();
  return collection(in, "dag_runs", page_of_runs(in.store(), in.scope, filter, paging_of(in)), run_view);
}

Response list_runs_by_body(Exchange& in) {
  auto filter = filters_of(in).get<RunFilter>();
  filter.state = member_or<std::vector<RunState>>(in.body, "states");
  return collection(in, "dag_runs", page_of_runs(in.store(), in.scope, filter, paging_of(in)), run_view);
}

Response get_run(Exchange& in) { return json_response(run_view(in, require_run(in))); }

Response trigger_run(Exchange& in) {
  const DagPtr dag = require_dag(in);
  const TriggerRun command{.dag_id = dag->dag_id,
                           .run_id = member_or<std::string>(in.body, "dag_run_id").empty()
                                         ? std::nullopt
                                         : optional_member<std::string>(in.body, "dag_run_id"),
                           .logical_date = optional_member<Instant>(in.body, "logical_date"),
                           .run_after = optional_member<Instant>(in.body, "run_after"),
                           .conf = conf_text(in, dag->dag_id, in.body.at("conf")),
                           .data_interval_start = optional_member<Instant>(in.body, "data_interval_start"),
                           .data_interval_end = optional_member<Instant>(in.body, "data_interval_end")};
  if (command.data_interval_start.has_value() != command.data_interval_end.has_value() ||
      command.data_interval_start > command.data_interval_end) {
    throw invalid({"body"}, "Give both data_interval_start and data_interval_end, in order, or neither");
  }
  const DagStatus status = in.store().dag_status(dag->dag_id).value_or(DagStatus{});
  if (!status.is_active && !in.store().dag_file(status.file).value_or(DagFile{}).errors.empty()) {
    throw HttpError(400, fmt::format("DAG '{}' has import errors, so it cannot be triggered", dag->dag_id));
  }
  if (status.is_active) in.workspace().check_conf(*dag, command.conf);
  const auto note = unmasked_if_given(in, "note", optional_member<std::string>(in.body, "note"));
  const auto run = in.submit(command).get<Run>();
  in.database().execute(
      "INSERT INTO remark VALUES (?1, ?2, '', -1, ?3, ?4, ?5) ON CONFLICT DO UPDATE SET triggered_by = ?4, username = "
      "?5",
      run.dag_id, run.run_id, note, in.has_cookie ? "ui" : "rest_api", in.user.username);
  return json_response(run_view(in, run));
}

Response patch_run(Exchange& in) {
  Run run = require_run(in);
  if (in.updates("state") && !in.body.at("state").is_null()) {
    run = in.submit(MarkRun{run.key(), in.body.at("state").get<RunState>()}).get<Run>();
  }
  if (in.updates("note")) set_note(in, run.key(), optional_member<std::string>(in.body, "note"));
  return json_response(run_view(in, run));
}

Response delete_run(Exchange& in) {
  const Run run = require_run(in);
  // The scheduler doesn't see test runs.
  if (run.is_test && is_finished(run.state)) {
    in.store().apply({.deleted_runs = {run.key()}});
  } else {
    in.submit(DeleteRun{run.key()}, 409);
  }
  return no_content();
}

/// The values that each named task returned; a list, for a mapped one.
Json results_of(Store& store, const RunKey& run, const Names& task_ids) {
  Json results = Json::object();
  for (const std::string& task_id : task_ids) {
    XComQuery query{.dag_id = run.dag_id, .run_id = run.run_id, .task_id = task_id, .key = "return_value"};
    for (const std::string& text : store.results(query, 0)) results[task_id].push_back(user_value(text));
    query.map_index = -1;
    for (const XCom& xcom : store.find_xcoms(query)) results[task_id] = user_value(xcom.value);
  }
  return results;
}

Response wait_for_run(Exchange& in) {
  const auto interval = in.query.at("interval").get<Duration>();
  if (interval <= Duration::zero()) throw invalid({"query", "interval"}, "It must be more than 0");
  const auto next = [key = require_run(in).key(), task_ids = member_or<Names>(in.query, "result"), token = in.token,
                     interval](ThreadContext& context) {
    const std::optional<Run> run = context.store().run(key);
    if (!run || !owner_of_token(context.store(), token, clock_now())) return Piece{.is_last = true};
    Json line{{"state", run->state}};
    if (is_finished(run->state) && !task_ids.empty()) line["results"] = results_of(context.store(), key, task_ids);
    context.mask_reply(line);
    return Piece{reply_text(line) + '\n', is_finished(run->state),
                 std::max<Duration>(interval, std::chrono::milliseconds(50))};
  };
  return {.content_type = "application/x-ndjson", .stream = next};
}

}  // namespace

void add_run_routes(Routes& routes) {
  using namespace field;
  const Fields dates = range("run_after") + range("logical_date") + range("start_date") + range("end_date");
  const Fields filters =
      dates + range("updated_at") +
      Fields{choice<RunType>("run_type").list(), choice<RunState>("state").list(), integer("dag_version").list(),
             text("run_id_pattern"), text("triggering_user_name_pattern")};
  const Fields runs = shape::list("dag_runs", shape::run());
  const Field note = text("note").at_most(1000);
  const std::string all = "/api/v2/dags/{dag_id}/dagRuns", one = all + "/{dag_run_id}";
  routes.push_back({"GET",
                    all,
                    "get_dag_runs",
                    Role::Viewer,
                    "List a DAG's runs; ~ is every DAG",
                    paging("id") + filters,
                    {},
                    list_runs,
                    200,
                    runs});
  routes.push_back({"POST",
                    all + "/list",
                    "get_list_dag_runs_batch",
                    Role::Viewer,
                    "List runs, with the filters in the body",
                    {},
                    batch_paging() + dates + Fields{text("dag_ids").list(), choice<RunState>("states").list()},
                    list_runs_by_body,
                    200,
                    runs,
                    true});
  routes.push_back({"POST",
                    all,
                    "trigger_dag_run",
                    Role::User,
                    "Trigger a run",
                    {},
                    {text("dag_run_id"), instant("logical_date"), instant("run_after"), instant("data_interval_start"),
                     instant("data_interval_end"), object("conf").otherwise(Json::object()), note},
                    trigger_run,
                    200,
                    shape::run()});
  routes.push_back({"GET", one, "get_dag_run", Role::Viewer, "Get a run", {}, {}, get_run, 200, shape::run()});
  routes.push_back({"PATCH",
                    one,
                    "patch_dag_run",
                    Role::User,
                    "Mark a run, or set its note",
                    update_mask(),
                    {choice("state", {"queued", "success", "failed"}), note},
                    patch_run,
                    200,
                    shape::run()});
  routes.push_back(
      {"DELETE", one, "delete_dag_run", Role::User, "Forget a run that is not going on", {}, {}, delete_run, 204});
  routes.push_back({"GET",
                    one + "/wait",
                    "wait_dag_run_until_finished",
                    Role::Viewer,
                    "Stream a run's state, a line at a time, until it ends",
                    {number("interval").required().at_least(0).at_most(3600), text("result").list()},
                    {},
                    wait_for_run});
}

}  // namespace etesian::api
