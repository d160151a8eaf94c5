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
void add_partition_routes(Routes& routes);
void add_pool_routes(Routes& routes);
void add_run_routes(Routes& routes);
void add_session_routes(Routes& routes);
void add_source_routes(Routes& routes);
void add_state_routes(Routes& routes);
void add_ui_routes(Routes& routes);
void add_user_routes(Routes& routes);
void add_variable_routes(Routes& routes);
void add_view_routes(Routes& routes);
void add_why_routes(Routes& routes);
void add_xcom_routes(Routes& routes);

const Routes& all_routes() {
  static const Routes table = [] {
    Routes routes;
    for (const auto add :
         {add_approval_routes, add_asset_routes,      add_backfill_routes, add_attempt_routes,    add_clearing_routes,
          add_marking_routes,  add_connection_routes, add_dag_routes,      add_dependency_routes, add_event_routes,
          add_finding_routes,  add_instance_routes,   add_log_routes,      add_monitor_routes,    add_pool_routes,
          add_run_routes,      add_session_routes,    add_source_routes,   add_state_routes,      add_ui_routes,
          add_user_routes,     add_variable_routes,   add_view_routes,     add_why_routes,        add_xcom_routes,
          add_partition_routes}) {
      add(routes);
    }
    return routes;
  }();
  return table;
}

}  // namespace etesian::api
