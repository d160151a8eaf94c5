#include "server/route.hpp"

namespace etesian::api {

// One for each file of routes.
void add_approval_routes(Routes& routes);
void add_asset_routes(Routes& routes);
void add_backfill_routes(Routes& routes);
void add_attempt_routes(Routes& routes);
void add_clearing_routes(Routes& routes);
void add_marking_routes(Routes& routes);
void add_connection_routes(Routes& routes);
void add_dag_routes(Routes& routes);
void add_dependency_routes(Routes& routes);
void add_event_routes(Routes& routes);
void add_finding_routes(Routes& routes);
void add_instance_routes(Routes& routes);
void add_log_routes(Routes& routes);
void add_monitor_routes(Routes& routes);
void add_pool_routes(Routes& routes);
void add_run_routes(Routes& routes);
void add_session_routes(Routes& routes);
void add_source_routes(Routes& routes);
void add_ui_routes(Routes& routes);
void add_user_routes(Routes& routes);
void add_variable_routes(Routes& routes);
void add_view_routes(Routes& routes);
void add_why_routes(Routes& routes);
void add_xcom_routes(Routes& routes);

const Routes& all_routes() {
  static const Routes table = [] {
    Routes routes;
    add_approval_routes(routes);
    add_asset_routes(routes);
    add_backfill_routes(routes);
    add_attempt_routes(routes);
    add_clearing_routes(routes);
    add_marking_routes(routes);
    add_connection_routes(routes);
    add_dag_routes(routes);
    add_dependency_routes(routes);
    add_event_routes(routes);
    add_finding_routes(routes);
    add_instance_routes(routes);
    add_log_routes(routes);
    add_monitor_routes(routes);
    add_pool_routes(routes);
    add_run_routes(routes);
    add_session_routes(routes);
    add_source_routes(routes);
    add_ui_routes(routes);
    add_user_routes(routes);
    add_variable_routes(routes);
    add_view_routes(routes);
    add_why_routes(routes);
    add_xcom_routes(routes);
    return routes;
  }();
  return table;
}

}  // namespace etesian::api
