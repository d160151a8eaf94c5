#include "store/xcoms.hpp"

#include "store/change_feed.hpp"
#include "store/listing.hpp"

namespace etesian {

Page<XComEntry> page_of_xcoms(Store& store, const DagScope& scope, const XComFilter& filter, const Paging& paging) {
  const bool needs_run = filter.logical_date.is_bounded() || filter.run_after.is_bounded();
  Listing list(store.database(), needs_run ? "xcom JOIN run USING (dag_id, run_id)" : "xcom");
  list.within(scope);
  list.equal("dag_id", filter.dag_id);
  list.equal("run_id", filter.dag_run_id);
  list.equal("task_id", filter.task_id);
  list.equal(R"("key")", filter.xcom_key);
  list.equal("map_index", filter.map_index);
  list.equal("map_index", filter.map_index_filter);
  list.like(R"("key")", filter.xcom_key_pattern);
  list.like("run_id", filter.run_id_pattern);
  list.like("task_id", filter.task_id_pattern);
  list.like("(SELECT display_name FROM dag JOIN dag_version USING (dag_id, version) WHERE dag_id = xcom.dag_id)",
            filter.dag_display_name_pattern);
  list.range("logical_date", filter.logical_date);
  list.range("run_after", filter.run_after);
  list.order(paging, {}, R"(dag_id; run_id; task_id; map_index; "key")");
  return list.page<XComEntry>(paging);
}

std::vector<XCom> links_of(Store& store, const DagScope& scope, const TaskInstance& task) {
  constexpr std::string_view prefix = "_link_";
  std::vector<XCom> links = store.database().all<XCom>(
      R"(xcom WHERE dag_id = ? AND run_id = ? AND task_id = ? AND map_index = ? AND "key" LIKE '_link_%')",
      scope.id_if_inside(task.dag_id), task.run_id, task.task_id, task.map_index);
  // To LIKE, `_` is any character.
  std::erase_if(links, [&](const XCom& xcom) { return !xcom.key.starts_with(prefix); });
  for (XCom& link : links) link.key.erase(0, prefix.size());
  return links;
}

void edit_xcom(Store& store, const XCom& xcom) {
  store.put_xcom(xcom);
  note_change(store.database(), "run", xcom.dag_id, xcom.run_id);
}

}  // namespace etesian
