#pragma once

#include <optional>
#include <string>

#include "store/store.hpp"

namespace etesian {

/// For a task with an instance for each result of a mapped one: the result that goes to the instance
/// `source.map_index`. It costs the same however many there are. Nothing if an instance of the source gave no result,
/// so that the two tasks' indexes may differ.
[[nodiscard]] std::optional<std::string> aligned_result(Store& store, const XComQuery& source,
                                                        const std::string& reader_id);

}  // namespace etesian
