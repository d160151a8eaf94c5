#include "server/triggering.hpp"

#include "config/user_json.hpp"
#include "ops/partitions.hpp"
#include "ops/runs.hpp"
#include "server/views.hpp"
#include "server/write_back.hpp"

namespace etesian::api {

Fields trigger_fields() {
  using namespace field;
  return {text("dag_run_id"),           instant("logical_date"),
          instant("run_after"),         instant("data_interval_start"),
          instant("data_interval_end"), object("conf").otherwise(Json::object()),
          text("note").at_most(1000),   text("partition_key")};
}

Response trigger_from_body(const Exchange& in, const Dag& dag, RunType type) {
  const TriggerRun command{.dag_id = dag.dag_id,
                           .run_id = member_or<std::string>(in.body, "dag_run_id").empty()
                                         ? std::nullopt
                                         : optional_member<std::string>(in.body, "dag_run_id"),
                           .logical_date = optional_member<Instant>(in.body, "logical_date"),
                           .run_after = optional_member<Instant>(in.body, "run_after"),
                           .conf = conf_text(in, dag.dag_id, in.body.at("conf")),
                           .data_interval_start = optional_member<Instant>(in.body, "data_interval_start"),
                           .data_interval_end = optional_member<Instant>(in.body, "data_interval_end"),
                           .run_type = type,
                           .partition_key = optional_member<std::string>(in.body, "partition_key")};
  if (command.data_interval_start.has_value() != command.data_interval_end.has_value() ||
      command.data_interval_start > command.data_interval_end) {
    throw invalid({"body"}, "Give both data_interval_start and data_interval_end, in order, or neither");
  }
  const Note note{unmasked_if_given(in, "note", optional_member<std::string>(in.body, "note")),
                  in.has_cookie ? "ui" : "rest_api"};
  return json_response(run_view(
      in, trigger_run(in.workspace(), in.submitter(), dag, command, {.note = note, .user = in.user.username})));
}

Instant bound_in_body(const Exchange& in, const Dag& dag, const char* name) {
  if (!dag.partitioning.is_partitioned) return in.body.at(name).get<Instant>();
  // The checked body has it in UTC, and no longer as it was written.
  const std::string written = parse_user_json(in.request.body).value().at(name);
  return partition_bound(dag, written, cctz::utc_time_zone());
}

}  // namespace etesian::api
