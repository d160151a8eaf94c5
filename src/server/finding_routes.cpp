#include "check/finding.hpp"
#include "server/listing.hpp"
#include "server/shapes.hpp"

namespace etesian::api {
namespace {

struct DagWarningRow {
  std::string dag_id, warning_type, message;
  Instant timestamp;
  std::string dag_display_name;
};
BOOST_DESCRIBE_STRUCT(DagWarningRow, (), (dag_id, warning_type, message, timestamp, dag_display_name))

Response list_findings(Exchange& in) {
  Listing list(in, "finding");
  list.equal("dag_id", "dag_id");
  list.equal("severity", "severity");
  list.equal("code", "code");
  list.order({}, "id");
  const check::Findings findings = list.all<check::Finding>();
  return collection("findings", findings, std::ssize(findings));
}

/// Airflow's clients refuse a type that it doesn't have, and of its two only the missing pool is found here.
Response list_dag_warnings(Exchange& in) {
  Listing list(in,
               "(SELECT finding.id, dag_id, 'non-existent pool' AS warning_type, message, loaded_at AS \"timestamp\","
               " display_name AS dag_display_name FROM finding JOIN dag USING (dag_id)"
               " JOIN dag_version USING (dag_id, version) JOIN dag_file ON path = dag.file"
               " WHERE code = 'pool-too-small' AND message LIKE '%there is no pool%') AS warning");
  list.equal("dag_id", "dag_id");
  list.equal("warning_type", "warning_type");
  list.order(
      {{"dag_id", "dag_id"}, {"warning_type", "warning_type"}, {"message", "message"}, {"timestamp", "\"timestamp\""}},
      "id");
  return collection("dag_warnings", list.page<DagWarningRow>(), list.total());
}

}  // namespace

void add_finding_routes(Routes& routes) {
  using namespace field;
  const Field code = choice<check::Code>("code"), severity = choice<check::Severity>("severity");
  const Field type = choice("warning_type", {"asset conflict", "non-existent pool"});
  routes.push_back(
      {"GET",
       "/api/v2/etesian/findings",
       "list_findings",
       Role::Viewer,
       "List the mistakes that the checks have found",
       {text("dag_id"), severity, code},
       {},
       list_findings,
       200,
       shape::list("findings", shape::of({code, severity, text("file"), integer("line"), text("message"), text("fix")},
                                         {text("dag_id"), text("task_id")}))});
  routes.push_back({"GET",
                    "/api/v2/dagWarnings",
                    "list_dag_warnings",
                    Role::Viewer,
                    "List the DAGs that use a pool that does not exist",
                    paging("dag_id") + Fields{text("dag_id"), type},
                    {},
                    list_dag_warnings,
                    200,
                    shape::list("dag_warnings", shape::of({text("dag_id"), type, text("message"), instant("timestamp"),
                                                           text("dag_display_name")}))});
}

}  // namespace etesian::api
