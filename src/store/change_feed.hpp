#pragma once

#include "store/dag_scope.hpp"
#include "store/store.hpp"

// The latest few thousand changes, from which any process can tell what to read again.
namespace etesian {

struct Change {
  long long id = 0;
  /// run, dag, file, backfill, asset, pool, variable, connection, secret or user.
  std::string kind;
  std::string dag_id, run_id;
};
BOOST_DESCRIBE_STRUCT(Change, (), (id, kind, dag_id, run_id))

void note_change(Database& database, std::string_view kind, std::string_view dag_id = {}, std::string_view run_id = {});
void note_changes(Database& database, const Changes& changes);

[[nodiscard]] long long last_change_id(Store& store);

/// Each thing that changed after `id`, once, the latest last. Nothing if the feed no longer reaches that far back.
/// A change that is of no DAG is in every scope.
[[nodiscard]] std::optional<std::vector<Change>> changes_after(Store& store, const DagScope& scope, long long id);

}  // namespace etesian
