#pragma once

#include "store/dag_scope.hpp"
#include "store/paging.hpp"
#include "store/store.hpp"

// The files behind DAGs: their versions, text and import errors. A file is in a scope if one of its DAGs is.
namespace etesian {

struct VersionKey {
  std::string dag_id, version;
  int number = 0;
};
BOOST_DESCRIBE_STRUCT(VersionKey, (), (dag_id, version, number))

struct VersionFilter {
  std::optional<std::string> dag_id, bundle_name, bundle_version;
  std::optional<int> version_number;
};
BOOST_DESCRIBE_STRUCT(VersionFilter, (), (dag_id, bundle_name, bundle_version, version_number))

[[nodiscard]] Page<VersionKey> page_of_versions(Store& store, const DagScope& scope, const VersionFilter& filter,
                                                const Paging& paging);
/// The DAG's own version, if no number is given.
[[nodiscard]] std::optional<VersionKey> find_version(Store& store, const Dag& dag, std::optional<int> number);
[[nodiscard]] std::optional<std::string> source_of_version(Store& store, const VersionKey& key);

[[nodiscard]] std::vector<DagFile> broken_files(Store& store);
[[nodiscard]] Page<DagFile> page_of_broken_files(Store& store, const DagScope& scope,
                                                 const std::optional<std::string>& path_pattern, const Paging& paging);

struct FileLoadTime {
  std::string path;
  long long load_micros = 0;
};
BOOST_DESCRIBE_STRUCT(FileLoadTime, (), (path, load_micros))

/// Every file's, by path.
[[nodiscard]] std::vector<FileLoadTime> file_load_times(Store& store, const DagScope& scope);

}  // namespace etesian
