#pragma once

#include <map>

#include "store/dag_scope.hpp"
#include "store/paging.hpp"
#include "store/store.hpp"

// Lists of what people define by name: Variables, Connections and pools.
namespace etesian {

// Unlike `Store::variable` and `Store::connection`, these decrypt nothing, so they work without the key. A Variable's
// value, and a Connection's password and extra, are still encrypted in what they return.
[[nodiscard]] Names variable_keys(Store& store);
[[nodiscard]] Names connection_ids(Store& store);
[[nodiscard]] std::optional<Variable> sealed_variable(Store& store, const std::string& key);
[[nodiscard]] bool has_connection(Store& store, const std::string& conn_id);
[[nodiscard]] Page<Variable> page_of_sealed_variables(Store& store, const std::optional<std::string>& key_pattern,
                                                      const Paging& paging);
[[nodiscard]] Page<Connection> page_of_sealed_connections(Store& store, const std::optional<std::string>& id_pattern,
                                                          const Paging& paging);

[[nodiscard]] std::vector<Variable> all_variables(Store& store);
[[nodiscard]] std::vector<Connection> all_connections(Store& store);

[[nodiscard]] std::optional<Pool> find_pool(Store& store, const std::string& name);
[[nodiscard]] Page<Pool> page_of_pools(Store& store, const std::optional<std::string>& name_pattern,
                                       const Paging& paging);

/// The slots of a pool, by the state of the tasks that hold or want them.
struct PoolUse {
  long long running = 0, deferred = 0, scheduled = 0;

  [[nodiscard]] long long occupied(const Pool& pool) const { return running + (pool.include_deferred ? deferred : 0); }
};

[[nodiscard]] std::map<std::string, PoolUse> use_of_pools(Store& store, const DagScope& scope);

}  // namespace etesian
