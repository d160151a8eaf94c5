#pragma once

#include "yaml/definition.hpp"

namespace etesian::yaml {

/// Reads one DAG's mapping, into which its defaults have been merged. Throws a Failure for its first fault.
[[nodiscard]] DagDefinition read_dag(const Node& id, const Node& mapping, const Surroundings& surroundings,
                                     std::vector<Diagnostic>& warnings);

/// `tasks` or `task_groups`, which may be a list or a mapping, as names with their mappings. `id_key` is where the
/// members of a list have their names.
[[nodiscard]] std::vector<Entry> by_name(const NodePtr& members, const std::string& id_key);

/// The one name for all the ways to write an argument, such as `schedule` for `schedule_interval`.
[[nodiscard]] std::string_view usual_spelling(std::string_view key);

/// Whether the entry is there only to be referred to by aliases.
[[nodiscard]] bool holds_anchors(const Entry& entry);

}  // namespace etesian::yaml
