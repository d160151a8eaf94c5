#pragma once

#include <optional>
#include <string>

#include "store/store.hpp"

namespace etesian {

/// For the task `reader_id`, which is mapped over a mapped task's results: the result of the instance
/// `source.map_index`, found in constant time. Nothing if one instance gave no result, since the two tasks' indexes may
/// then differ.
[[nodiscard]] std::optional<std::string> aligned_result(Store& store, const XComQuery& source,
                                                        const std::string& reader_id);

}  // namespace etesian
