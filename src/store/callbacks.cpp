#include "store/callbacks.hpp"

#include "store/listing.hpp"

namespace etesian {

std::optional<Callback> find_callback(Store& store, const DagScope& scope, const std::string& id) {
  return scope.if_inside(store.callback(id));
}

Page<Callback> page_of_callbacks(Store& store, const DagScope& scope, const CallbackFilter& filter,
                                 const Paging& paging) {
  Listing list(store.database(), "callback");
  list.within(scope);
  list.equal("dag_id", filter.dag_id);
  list.equal("run_id", filter.run_id);
  list.equal("task_id", filter.task_id);
  list.equal("state", filter.state);
  list.order(paging, {{"created_at", "created_at"}}, "position; id");
  return list.page<Callback>(paging);
}

std::vector<Callback> latest_callbacks(Store& store, const DagScope& scope, const CallbackFilter& filter, int limit) {
  return store.database().all<Callback>(
      "callback WHERE (?1 IS NULL OR dag_id = ?1) AND (?2 IS NULL OR run_id = ?2) AND (?3 IS NULL OR state = ?3)"
      " AND (?4 IS NULL OR task_id = ?4) AND (?5 IS NULL OR dag_id IN (SELECT value FROM json_each(?5)))"
      " ORDER BY created_at DESC, position DESC LIMIT ?6",
      filter.dag_id, filter.run_id, filter.state, filter.task_id, scope.dag_ids, limit);
}

}  // namespace etesian
