#include "store/approvals.hpp"

#include "store/instance_listing.hpp"

namespace etesian {

void put_question(Store& store, Approval approval, const TaskInstance& task, std::string origin, Instant now) {
  if (const std::optional<Approval> last = store.approval(task); last && last->origin == origin) return;
  approval.dag_id = task.dag_id;
  approval.run_id = task.run_id;
  approval.task_id = task.task_id;
  approval.map_index = task.map_index;
  approval.try_number = task.try_number;
  approval.origin = std::move(origin);
  approval.created_at = now;
  store.apply({.approvals = {std::move(approval)}});
}

std::vector<Approval> find_approvals(Store& store, const DagScope& scope, const std::optional<std::string>& dag_id,
                                     const std::optional<std::string>& run_id, bool with_answered) {
  std::vector<Approval> found = store.database().all<Approval>(
      "approval WHERE dag_id = coalesce(?, dag_id) AND run_id = coalesce(?, run_id) AND (? = 1 OR responded_at IS NULL)"
      " ORDER BY created_at",
      dag_id, run_id, with_answered);
  std::erase_if(found, [&](const Approval& one) { return !scope.contains(one.dag_id); });
  return found;
}

Page<TaskInstance> page_of_askers(Store& store, const DagScope& scope, const ApprovalFilter& filter,
                                  const Paging& paging) {
  const std::string from =
      "approval a JOIN task_instance t USING (dag_id, run_id, task_id, map_index) JOIN run USING (dag_id, run_id)";
  Listing list(store.database(), from);
  if (paging.orders_by("task_instance_operator")) join_operators(list, from, store, filter.dag_id);
  list.within(scope);
  list.equal("dag_id", filter.dag_id);
  list.equal("run_id", filter.dag_run_id);
  list.like("dag_id", filter.dag_id_pattern);
  list.equal("task_id", filter.task_id);
  list.like("task_id", filter.task_id_pattern);
  list.equal("map_index", filter.map_index);
  list.one_of("t.state", filter.state);
  list.equal("CASE WHEN responded_at IS NULL THEN 0 ELSE 1 END", filter.response_received);
  for (const Names& names : {filter.responded_by_user_id, filter.responded_by_user_name}) {
    // The person who answered is stored with the username as both id and name.
    Names people;
    for (const std::string& name : names) people.push_back(to_text(Person{name, name}));
    list.one_of("responded_by", people);
  }
  list.like("subject", filter.subject_search);
  list.like("body", filter.body_search);
  list.range("a.created_at", filter.created_at);
  std::map<std::string, std::string> orders{{"ti_id", "a.created_at"},
                                            {"created_at", "a.created_at"},
                                            {"responded_by_user_id", "responded_by"},
                                            {"responded_by_user_name", "responded_by"},
                                            {"rendered_map_index", "map_index"},
                                            {"task_instance_operator", "operator_name"},
                                            {"task_instance_state", "t.state"}};
  for (const char* name : {"subject", "responded_at", "dag_id", "run_id", "run_after"}) orders[name] = name;
  list.order(paging, orders, "dag_id; run_id; task_id; map_index");
  const Page<InstanceKey> keys = list.page<InstanceKey>(paging);
  return {instances_at(store, keys.rows), keys.total};
}

}  // namespace etesian
