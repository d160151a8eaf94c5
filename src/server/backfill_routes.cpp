#include "ops/backfills.hpp"
#include "server/paging.hpp"
#include "server/shapes.hpp"
#include "server/triggering.hpp"
#include "server/views.hpp"
#include "server/write_back.hpp"
#include "store/backfills.hpp"
#include "store/runs.hpp"

namespace etesian::api {
namespace {

Json backfill_view(const Exchange& in, const Backfill& backfill) {
  const std::optional<Instant> completed_at = completion_of(in.store(), in.scope, backfill);
  return {{"id", backfill.id},
          {"dag_id", backfill.dag_id},
          {"from_date", backfill.from_date},
          {"to_date", backfill.to_date},
          {"dag_run_conf", user_value(backfill.conf)},
          {"is_paused", backfill.is_paused},
          {"reprocess_behavior", backfill.reprocess},
          {"max_active_runs", backfill.max_active_runs},
          {"created_at", backfill.created_at},
          {"completed_at", completed_at},
          {"updated_at", completed_at.value_or(backfill.created_at)},
          {"dag_display_name", display_name(in, backfill.dag_id)}};
}

Backfill backfill_in_path(const Exchange& in) {
  const int id = in.path_integer("backfill_id");
  if (auto backfill = find_backfill(in.store(), in.scope, id)) return *backfill;
  throw HttpError(404, fmt::format("there is no backfill {}", id));
}

Response list_backfills(Exchange& in) {
  const std::string dag_id = in.query.at("dag_id");
  return collection(in, "backfills", page_of_backfills(in.store(), in.scope, dag_id, paging_of(in)), backfill_view);
}

Response get_backfill(Exchange& in) { return json_response(backfill_view(in, backfill_in_path(in))); }

NewBackfill submit_backfill(const Exchange& in, bool dry_run) {
  const DagPtr dag = find_dag(in.store(), in.scope, in.body.at("dag_id"));
  const auto bound = [&](const char* name) { return dag ? bound_in_body(in, *dag, name) : Instant(); };
  const Backfill wanted{.dag_id = in.body.at("dag_id"),
                        .from_date = bound("from_date"),
                        .to_date = bound("to_date"),
                        .max_active_runs = in.body.at("max_active_runs"),
                        .reprocess = in.body.at("reprocess_behavior").get<Reprocess>(),
                        .run_backwards = in.body.at("run_backwards"),
                        .conf = conf_text(in, in.body.at("dag_id"), in.body.at("dag_run_conf"))};
  if (!member_or(in.body, "run_on_latest_version", true)) {
    throw HttpError(400, "run_on_latest_version cannot be false: a run always takes the DAG's newest version");
  }
  const bool meets_another = !dry_run && !in.store().unfinished_backfills(wanted.dag_id).empty();
  return create_backfill(in.workspace(), in.scope, in.submitter(meets_another ? 409 : 400), wanted,
                         {.dry_run = dry_run, .user = in.user.username});
}

Response post_backfill(Exchange& in) {
  return json_response(backfill_view(in, in.store().backfill(submit_backfill(in, false).id).value()));
}

Response preview_backfill(Exchange& in) {
  Json rows = Json::array();
  for (const Run& run : submit_backfill(in, true).runs)
    rows.push_back(Json::object({{"logical_date", run.logical_date},
                                 {"partition_key", run.partition_key},
                                 {"partition_date", run.partition_date}}));
  const auto total = static_cast<long long>(rows.size());
  return collection("backfills", std::move(rows), total);
}

template <BackfillChange change>
Response put_backfill(Exchange& in) {
  change_backfill(in.store(), in.submitter(), backfill_in_path(in).id, change, IfComplete::Refuse);
  return get_backfill(in);
}

}  // namespace

void add_backfill_routes(Routes& routes) {
  using namespace field;
  const std::string all = "/api/v2/backfills";
  const std::string one = all + "/{backfill_id}";
  const Fields body{text("dag_id").required(),
                    instant("from_date").required(),
                    instant("to_date").required(),
                    flag("run_backwards").otherwise(false),
                    object("dag_run_conf").otherwise(Json::object()),
                    choice<Reprocess>("reprocess_behavior").otherwise("none"),
                    integer("max_active_runs").otherwise(10).at_least(1),
                    flag("run_on_latest_version").otherwise(true)};
  const Fields backfill =
      shape::of({integer("id"), instant("from_date"), instant("to_date"), flag("is_paused"),
                 choice<Reprocess>("reprocess_behavior"), integer("max_active_runs"), instant("created_at")},
                {instant("completed_at")});
  add_route(routes, "GET", all, "list_backfills", Role::Viewer, "List a DAG's backfills", list_backfills)
      .with_query(paging("id") + Fields{text("dag_id").required()})
      .with_reply(shape::list("backfills", backfill));
  add_route(routes, "POST", all, "create_backfill", Role::User, "Start a backfill", post_backfill).with_body(body);
  add_route(routes, "POST", all + "/dry_run", "create_backfill_dry_run", Role::User,
            "List the dates that a backfill would run", preview_backfill)
      .with_body(body)
      .with_reply(shape::list("backfills", shape::of({}, {instant("logical_date")})))
      .changes_nothing = true;
  add_route(routes, "GET", one, "get_backfill", Role::Viewer, "Get a backfill", get_backfill);
  add_route(routes, "PUT", one + "/pause", "pause_backfill", Role::User, "Start no more of a backfill's runs",
            put_backfill<BackfillChange::Pause>);
  add_route(routes, "PUT", one + "/unpause", "unpause_backfill", Role::User, "Let a paused backfill go on",
            put_backfill<BackfillChange::Unpause>);
  add_route(routes, "PUT", one + "/cancel", "cancel_backfill", Role::User, "Fail a backfill's queued runs",
            put_backfill<BackfillChange::Cancel>);
}

}  // namespace etesian::api
