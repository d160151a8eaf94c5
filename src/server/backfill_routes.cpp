#include "config/user_json.hpp"
#include "server/listing.hpp"
#include "server/shapes.hpp"
#include "server/views.hpp"
#include "server/write_back.hpp"

namespace etesian::api {
namespace {

struct BackfillEnd {
  long long unfinished = 0;
  std::optional<Instant> last_end;
};
BOOST_DESCRIBE_STRUCT(BackfillEnd, (), (unfinished, last_end))

/// When its last run ended, if all have.
std::optional<Instant> completion_of(const Exchange& in, const Backfill& backfill) {
  const BackfillEnd end = in.database()
                              .first<BackfillEnd>(
                                  "(SELECT count(*) FILTER (WHERE state IN ('queued', 'running')) AS unfinished, "
                                  "max(end_date) AS last_end FROM run"
                                  " WHERE dag_id = ? AND backfill_id = ?) AS ends",
                                  backfill.dag_id, backfill.id)
                              .value();
  if (end.unfinished > 0) return std::nullopt;
  return end.last_end.value_or(backfill.created_at);
}

Json backfill_view(const Exchange& in, const Backfill& backfill) {
  const std::optional<Instant> completed_at = completion_of(in, backfill);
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
  if (auto backfill = in.store().backfill(id)) return *backfill;
  throw HttpError(404, fmt::format("there is no backfill {}", id));
}

long long unfinished_backfill_id(const Exchange& in) {
  const Backfill backfill = backfill_in_path(in);
  if (completion_of(in, backfill)) throw HttpError(409, fmt::format("backfill {} is already complete", backfill.id));
  return backfill.id;
}

Response list_backfills(Exchange& in) {
  Listing list(in, "backfill");
  list.equal("dag_id", "dag_id");
  list.order({{"id", "id"}}, "id");
  Json rows = Json::array();
  for (const Backfill& backfill : list.page<Backfill>()) rows.push_back(backfill_view(in, backfill));
  return collection("backfills", std::move(rows), list.total());
}

Response get_backfill(Exchange& in) { return json_response(backfill_view(in, backfill_in_path(in))); }

Json submit_backfill(const Exchange& in, bool dry_run) {
  const Backfill wanted{.dag_id = in.body.at("dag_id"),
                        .from_date = in.body.at("from_date").get<Instant>(),
                        .to_date = in.body.at("to_date").get<Instant>(),
                        .max_active_runs = in.body.at("max_active_runs"),
                        .reprocess = in.body.at("reprocess_behavior").get<Reprocess>(),
                        .run_backwards = in.body.at("run_backwards"),
                        .conf = conf_text(in, in.body.at("dag_id"), in.body.at("dag_run_conf"))};
  if (!member_or(in.body, "run_on_latest_version", true)) {
    throw HttpError(400, "run_on_latest_version cannot be false: a run always takes the DAG's newest version");
  }
  if (const DagPtr dag = in.store().dag(wanted.dag_id); dag && !dry_run) in.workspace().check_conf(*dag, wanted.conf);
  const bool meets_another = !dry_run && !in.store().unfinished_backfills(wanted.dag_id).empty();
  return in.submit(CreateBackfill{wanted, dry_run}, meets_another ? 409 : 400);
}

Response create_backfill(Exchange& in) {
  const auto id = submit_backfill(in, false).at("id").get<long long>();
  return json_response(backfill_view(in, in.store().backfill(id).value()));
}

Response preview_backfill(Exchange& in) {
  const Json answer = submit_backfill(in, true);
  Json rows = Json::array();
  for (const Json& run : answer.at("runs")) rows.push_back(Json::object({{"logical_date", run.at("logical_date")}}));
  const auto total = static_cast<long long>(rows.size());
  return collection("backfills", std::move(rows), total);
}

template <bool paused>
Response set_backfill_paused(Exchange& in) {
  in.submit(PauseBackfill{unfinished_backfill_id(in), paused});
  return get_backfill(in);
}

Response cancel_backfill(Exchange& in) {
  in.submit(CancelBackfill{unfinished_backfill_id(in)});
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
  add_route(routes, "POST", all, "create_backfill", Role::User, "Start a backfill", create_backfill).with_body(body);
  add_route(routes, "POST", all + "/dry_run", "create_backfill_dry_run", Role::User,
            "List the dates that a backfill would run", preview_backfill)
      .with_body(body)
      .with_reply(shape::list("backfills", shape::of({instant("logical_date")})))
      .changes_nothing = true;
  add_route(routes, "GET", one, "get_backfill", Role::Viewer, "Get a backfill", get_backfill);
  add_route(routes, "PUT", one + "/pause", "pause_backfill", Role::User, "Start no more of a backfill's runs",
            set_backfill_paused<true>);
  add_route(routes, "PUT", one + "/unpause", "unpause_backfill", Role::User, "Let a paused backfill go on",
            set_backfill_paused<false>);
  add_route(routes, "PUT", one + "/cancel", "cancel_backfill", Role::User, "Fail a backfill's queued runs",
            cancel_backfill);
}

}  // namespace etesian::api
