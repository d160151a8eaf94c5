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
  /// What a query about one DAG binds as its id. Outside the scope that is null, which matches no row.
  [[nodiscard]] std::optional<std::string> id_if_inside(const std::string& dag_id) const {
    return contains(dag_id) ? std::optional(dag_id) : std::nullopt;
  }
  template <class Record>
  [[nodiscard]] std::optional<Record> if_inside(std::optional<Record> record) const {
    return record && contains(record->dag_id) ? std::move(record) : std::nullopt;
  }
};

inline const DagScope all_dags;

}  // namespace etesian
