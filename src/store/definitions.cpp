#include "store/definitions.hpp"

#include "store/listing.hpp"

namespace etesian {

Names variable_keys(Store& store) {
  return store.database().all<std::string>(R"(SELECT "key" FROM variable ORDER BY "key")");
}

Names connection_ids(Store& store) {
  return store.database().all<std::string>("SELECT conn_id FROM connection ORDER BY conn_id");
}

std::optional<Variable> sealed_variable(Store& store, const std::string& key) {
  return store.database().first<Variable>(R"(variable WHERE "key" = ?)", key);
}

bool has_connection(Store& store, const std::string& conn_id) {
  return store.database().first<int>("SELECT 1 FROM connection WHERE conn_id = ?", conn_id).has_value();
}

Page<Variable> page_of_sealed_variables(Store& store, const std::optional<std::string>& key_pattern,
                                        const Paging& paging) {
  constexpr const char* key = R"("key")";
  Listing list(store.database(), "variable");
  list.like(key, key_pattern);
  list.order(paging, {{"id", key}, {"key", key}, {"description", "description"}, {"is_encrypted", "NULL"}}, key);
  return list.page<Variable>(paging);
}

Page<Connection> page_of_sealed_connections(Store& store, const std::optional<std::string>& id_pattern,
                                            const Paging& paging) {
  Listing list(store.database(), "connection");
  list.like("conn_id", id_pattern);
  std::map<std::string, std::string> orders{{"id", "conn_id"}, {"connection_id", "conn_id"}};
  for (const char* name : {"conn_id", "conn_type", "description", "host", "port"}) orders[name] = name;
  list.order(paging, orders, "conn_id");
  return list.page<Connection>(paging);
}

std::vector<Variable> all_variables(Store& store) {
  std::vector<Variable> variables;
  for (const std::string& key : variable_keys(store)) {
    if (std::optional<Variable> found = store.variable(key)) variables.push_back(std::move(*found));
  }
  return variables;
}

std::vector<Connection> all_connections(Store& store) {
  std::vector<Connection> connections;
  for (const std::string& conn_id : connection_ids(store)) {
    if (std::optional<Connection> found = store.connection(conn_id)) connections.push_back(std::move(*found));
  }
  return connections;
}

std::optional<Pool> find_pool(Store& store, const std::string& name) {
  return store.database().first<Pool>("pool WHERE name = ?", name);
}

Page<Pool> page_of_pools(Store& store, const std::optional<std::string>& name_pattern, const Paging& paging) {
  Listing list(store.database(), "pool");
  list.like("name", name_pattern);
  list.order(paging, {{"id", "name"}, {"name", "name"}, {"pool", "name"}}, "name");
  return list.page<Pool>(paging);
}

std::map<std::string, PoolUse> use_of_pools(Store& store, const DagScope& scope) {
  std::map<std::string, PoolUse> uses;
  for (const TaskInstance& task :
       store.database().all<TaskInstance>("task_instance WHERE (dag_id, run_id) IN (SELECT dag_id, run_id FROM run "
                                          "WHERE state = 'running' AND is_test = 0)"
                                          " AND state IN ('scheduled', 'running', 'restarting', 'deferred')")) {
    if (!scope.contains(task.dag_id)) continue;
    if (task.state != TaskState::Scheduled) {
      (task.state == TaskState::Deferred ? uses[task.pool].deferred : uses[task.pool].running) += task.pool_slots;
      continue;
    }
    const DagPtr dag = store.dag(task.dag_id);
    if (const Task* defined = dag ? dag->find(task.task_id) : nullptr)
      uses[defined->pool].scheduled += defined->pool_slots;
  }
  return uses;
}

}  // namespace etesian
