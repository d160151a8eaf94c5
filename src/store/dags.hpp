#pragma once

#include "store/dag_scope.hpp"
#include "store/paging.hpp"
#include "store/store.hpp"

// Lists of DAGs, their tags, and users' favourites.
namespace etesian {

/// Airflow groups DAG files in bundles. The dags folder is our only one.
constexpr const char* only_bundle = "dags-folder";

struct DagFilter {
  std::optional<std::string> dag_id_pattern, dag_display_name_pattern, bundle_name, bundle_version;
  /// Part of the name or the URI of an asset that triggers the DAG.
  std::optional<std::string> asset_dependency;
  Names tags, owners;
  /// Whether a DAG needs "any" of `tags`, or "all".
  std::string tags_match_mode = "any";
  bool exclude_stale = true;
  std::optional<bool> paused, has_import_errors, has_asset_schedule, is_favorite;
  /// The user whose favourites `is_favorite` means.
  std::string username;
  std::optional<RunState> last_dag_run_state;
  /// One of the DAG's runs must pass all three.
  std::vector<RunState> dag_run_state;
  Range<Instant> dag_run_start_date, dag_run_end_date;
};
BOOST_DESCRIBE_STRUCT(DagFilter, (),
                      (dag_id_pattern, dag_display_name_pattern, bundle_name, bundle_version, asset_dependency, tags,
                       owners, tags_match_mode, exclude_stale, paused, has_import_errors, has_asset_schedule,
                       is_favorite, last_dag_run_state, dag_run_state, dag_run_start_date, dag_run_end_date))

/// The next run is not stored, so `next_dagrun` is accepted as an order but has no effect.
[[nodiscard]] Page<DagStatus> page_of_dags(Store& store, const DagScope& scope, const DagFilter& filter,
                                           const Paging& paging);

struct Tag {
  std::string name;
};
BOOST_DESCRIBE_STRUCT(Tag, (), (name))

[[nodiscard]] Page<Tag> page_of_tags(Store& store, const DagScope& scope, const std::optional<std::string>& pattern,
                                     const Paging& paging);

[[nodiscard]] bool is_favorite(Store& store, const std::string& username, const DagStatus& dag);
void add_favorite(Store& store, const std::string& username, const DagStatus& dag);
/// False if it wasn't one.
bool remove_favorite(Store& store, const std::string& username, const DagStatus& dag);

}  // namespace etesian
