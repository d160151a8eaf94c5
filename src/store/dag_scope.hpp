#pragma once

#include <optional>
#include <set>
#include <string>

namespace etesian {

/// The DAGs that someone may see. A query that is given a scope answers as if the other DAGs did not exist.
struct DagScope {
  /// Without a set, every DAG is in the scope.
  std::optional<std::set<std::string>> dag_ids;

  [[nodiscard]] bool contains(const std::string& dag_id) const { return !dag_ids || dag_ids->contains(dag_id); }
};

inline const DagScope all_dags;

}  // namespace etesian
