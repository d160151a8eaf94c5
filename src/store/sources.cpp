#include "store/sources.hpp"

#include "store/dags.hpp"
#include "store/listing.hpp"

namespace etesian {
namespace {

Listing files_within(Store& store, const DagScope& scope) {
  Listing list(store.database(), "dag_file");
  list.given("EXISTS (SELECT 1 FROM json_each(?) WHERE value IN (SELECT value FROM json_each(dag_ids)))",
             scope.dag_ids);
  return list;
}

}  // namespace

Page<VersionKey> page_of_versions(Store& store, const DagScope& scope, const VersionFilter& filter,
                                  const Paging& paging) {
  Listing list(store.database(), "dag_version");
  list.within(scope);
  list.equal("dag_id", filter.dag_id);
  list.equal("number", filter.version_number);
  list.equal(fmt::format("'{}'", only_bundle), filter.bundle_name);
  list.equal("NULL", filter.bundle_version);
  list.order(paging,
             {{"id", "created_at"}, {"version_number", "number"}, {"bundle_name", "NULL"}, {"bundle_version", "NULL"}},
             "dag_id; number");
  return list.page<VersionKey>(paging);
}

std::optional<VersionKey> find_version(Store& store, const Dag& dag, std::optional<int> number) {
  Database& database = store.database();
  return number ? database.first<VersionKey>("dag_version WHERE dag_id = ? AND number = ?", dag.dag_id, *number)
                : database.first<VersionKey>("dag_version WHERE dag_id = ? AND version = ?", dag.dag_id, dag.version);
}

std::optional<std::string> source_of_version(Store& store, const VersionKey& key) {
  return store.database().first<std::string>(
      "SELECT text FROM dag_version JOIN dag_source ON digest = source WHERE dag_id = ? AND version = ?", key.dag_id,
      key.version);
}

Page<DagFile> page_of_broken_files(Store& store, const DagScope& scope, const std::optional<std::string>& path_pattern,
                                   const Paging& paging) {
  Listing list = files_within(store, scope);
  list.where("errors <> '[]'");
  list.like("path", path_pattern);
  list.order(paging,
             {{"id", "path"},
              {"import_error_id", "path"},
              {"filename", "path"},
              {"timestamp", "loaded_at"},
              {"bundle_name", "NULL"},
              {"stacktrace", "errors"}},
             "path");
  return list.page<DagFile>(paging);
}

std::vector<FileLoadTime> file_load_times(Store& store, const DagScope& scope) {
  Listing list = files_within(store, scope);
  list.order({}, {}, "path");
  return list.all<FileLoadTime>();
}

std::vector<DagFile> broken_files(Store& store) {
  return store.database().all<DagFile>("dag_file WHERE errors <> '[]' ORDER BY path");
}

}  // namespace etesian
