#include "ops/partitions.hpp"
#include "ops/runs.hpp"
#include "server/paging.hpp"
#include "server/shapes.hpp"
#include "server/triggering.hpp"
#include "server/views.hpp"
#include "server/write_back.hpp"

namespace etesian::api {
namespace {

/// The bounds are whole days, in the zone of the DAG's timetable.
Range<Instant> partition_days(const Exchange& in, const Range<Instant>& days) {
  const DagPtr dag = in.path("dag_id") == "~" ? nullptr : require_dag(in);
  if (!dag || !dag->partitioning.is_partitioned)
    throw HttpError(400, "partition_date_gte and partition_date_lte need one DAG, which is partitioned");
  const auto start_of = [&](std::optional<Instant> day, int later) -> std::optional<Instant> {
    if (!day) return std::nullopt;
    const std::string date = to_iso(*day + std::chrono::days(later)).substr(0, 10);
    return partition_bound(*dag, date, in.settings().default_time_zone());
  };
  return {.gte = start_of(days.gte, 0), .lt = start_of(days.lte, 1)};
}

Response list_any_runs(Exchange& in) {
  auto filter = filters_of(in).get<RunFilter>();
  if (filter.partition_date.is_bounded()) filter.partition_date = partition_days(in, filter.partition_date);
  filter.state = member_or(in.body, "states", filter.state);
  return collection(in, "dag_runs", page_of_runs(in.store(), in.scope, filter, paging_of(in)), run_view);
}

Response list_runs(Exchange& in) {
  if (in.path("dag_id") != "~") std::ignore = require_dag(in);
  return list_any_runs(in);
}

Response get_run(Exchange& in) { return json_response(run_view(in, require_run(in))); }

Response post_run(Exchange& in) { return trigger_from_body(in, *require_dag(in), RunType::Manual); }

Response patch_run(Exchange& in) {
  Run run = require_run(in);
  if (in.updates("state") && !in.body.at("state").is_null()) {
    run = mark_run(in.submitter(), run.key(), in.body.at("state").get<RunState>());
  }
  if (in.updates("note")) set_note(in, run.key(), optional_member<std::string>(in.body, "note"));
  return json_response(run_view(in, run));
}

Response forget_run(Exchange& in) {
  delete_run(in.store(), in.submitter(409), require_run(in));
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

/// Those that the request names, or else those that the DAG has marked.
Names result_tasks(const Exchange& in) {
  Names task_ids = member_or<Names>(in.query, "result");
  if (!task_ids.empty()) return task_ids;
  const DagPtr dag = require_dag(in);
  for (const Task& task : dag->tasks) {
    if (task.is_result) task_ids.push_back(task.task_id);
  }
  return task_ids;
}

Response wait_for_run(Exchange& in) {
  const auto interval = in.query.at("interval").get<Duration>();
  if (interval <= Duration::zero()) throw invalid({"query", "interval"}, "It must be more than 0");
  const auto next = [key = require_run(in).key(), task_ids = result_tasks(in), token = in.token,
                     interval](ThreadContext& context) {
    const std::optional<Run> run = context.store().run(key);
    if (!run || !owner_of_token(context.store(), token, clock_now())) return Piece{.is_last = true};
    Json line{{"state", run->state}};
    Json results = is_finished(run->state) ? results_of(context.store(), key, task_ids) : Json();
    if (!results.empty()) line["results"] = std::move(results);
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
      dates + range("updated_at") + Fields{choice<RunType>("run_type").list(),   choice<RunState>("state").list(),
                                           integer("dag_version").list(),        text("run_id_pattern"),
                                           text("triggering_user_name_pattern"), text("partition_key_pattern"),
                                           text("partition_key_prefix_pattern"), instant("partition_date_gte"),
                                           instant("partition_date_lte")};
  const Fields runs = shape::list("dag_runs", shape::run());
  const Field note = text("note").at_most(1000);
  const std::string all = "/api/v2/dags/{dag_id}/dagRuns", one = all + "/{dag_run_id}";
  add_route(routes, "GET", all, "get_dag_runs", Role::Viewer, "List a DAG's runs; ~ is every DAG", list_runs)
      .with_query(paging("id") + filters)
      .with_reply(runs);
  add_route(routes, "POST", all + "/list", "get_list_dag_runs_batch", Role::Viewer,
            "List runs, with the filters in the body", list_any_runs)
      .with_body(batch_paging() + dates + Fields{text("dag_ids").list(), choice<RunState>("states").list()})
      .with_reply(runs)
      .changes_nothing = true;
  add_route(routes, "POST", all, "trigger_dag_run", Role::User, "Trigger a run", post_run)
      .with_body(trigger_fields())
      .with_reply(shape::run());
  add_route(routes, "GET", one, "get_dag_run", Role::Viewer, "Get a run", get_run).with_reply(shape::run());
  add_route(routes, "PATCH", one, "patch_dag_run", Role::User, "Mark a run, or set its note", patch_run)
      .with_query(update_mask())
      .with_body({choice("state", {"queued", "success", "failed"}), note})
      .with_reply(shape::run());
  add_route(routes, "DELETE", one, "delete_dag_run", Role::User, "Forget a run that is not going on", forget_run)
      .with_status(204);
  add_route(routes, "GET", one + "/wait", "wait_dag_run_until_finished", Role::Viewer,
            "Stream a run's state, a line at a time, until it ends", wait_for_run)
      .with_query({number("interval").required().at_least(0).at_most(3600), text("result").list()});
}

}  // namespace etesian::api
