#include "server/paging.hpp"
#include "server/shapes.hpp"
#include "store/findings.hpp"

namespace etesian::api {
namespace {

Response list_findings(Exchange& in) {
  const check::Findings findings = stored_findings(in.store(), in.scope, in.query.get<FindingFilter>());
  return collection("findings", findings, std::ssize(findings));
}

/// Airflow's clients refuse a type of warning that Airflow doesn't have, so most findings cannot be listed here.
Response list_dag_warnings(Exchange& in) {
  const auto page = page_of_dag_warnings(in.store(), in.scope, in.query.get<DagWarningFilter>(), paging_of(in));
  return collection("dag_warnings", page.rows, page.total);
}

}  // namespace

void add_finding_routes(Routes& routes) {
  using namespace field;
  const Field code = choice<check::Code>("code"), severity = choice<check::Severity>("severity");
  const Field type = choice("warning_type", {"asset conflict", "non-existent pool"});
  add_route(routes, "GET", "/api/v2/etesian/findings", "list_findings", Role::Viewer,
            "List the mistakes that the checks have found", list_findings)
      .with_query({text("dag_id"), severity, code})
      .with_reply(shape::list("findings",
                              shape::of({code, severity, text("file"), integer("line"), text("message"), text("fix")},
                                        {text("dag_id"), text("task_id")})));
  add_route(routes, "GET", "/api/v2/dagWarnings", "list_dag_warnings", Role::Viewer,
            "List the DAGs that use a pool that does not exist", list_dag_warnings)
      .with_query(paging("dag_id") + Fields{text("dag_id"), type})
      .with_reply(shape::list("dag_warnings", shape::of({text("dag_id"), type, text("message"), instant("timestamp"),
                                                         text("dag_display_name")})));
}

}  // namespace etesian::api
