#pragma once

#include "store/dag_scope.hpp"
#include "store/paging.hpp"
#include "store/store.hpp"

namespace etesian {

struct XComFilter {
  std::optional<std::string> dag_id, dag_run_id, task_id, xcom_key;
  std::optional<std::string> xcom_key_pattern, run_id_pattern, task_id_pattern, dag_display_name_pattern;
  std::optional<int> map_index, map_index_filter;
  Range<Instant> logical_date, run_after;
};
BOOST_DESCRIBE_STRUCT(XComFilter, (),
                      (dag_id, dag_run_id, task_id, xcom_key, xcom_key_pattern, run_id_pattern, task_id_pattern,
                       dag_display_name_pattern, map_index, map_index_filter, logical_date, run_after))

/// An XCom without its value, which can be large.
struct XComEntry {
  std::string dag_id, run_id, task_id;
  int map_index = -1;
  std::string key;
  Instant pushed_at;
};
BOOST_DESCRIBE_STRUCT(XComEntry, (), (dag_id, run_id, task_id, map_index, key, pushed_at))

[[nodiscard]] Page<XComEntry> page_of_xcoms(Store& store, const DagScope& scope, const XComFilter& filter,
                                            const Paging& paging);
/// A task leaves each of its operator's extra links as an XCom. These are those, with the link's name as the key.
[[nodiscard]] std::vector<XCom> links_of(Store& store, const DagScope& scope, const TaskInstance& task);
/// As Store::put_xcom, for a change by a person. It also adds to the change feed, so that the UI shows the change.
void edit_xcom(Store& store, const XCom& xcom);

}  // namespace etesian
