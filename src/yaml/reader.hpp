#pragma once

#include "yaml/node.hpp"

namespace etesian::yaml {

constexpr size_t most_bytes = size_t{8} << 20;
/// The limit on a document's values. Each use of an alias counts as a full copy of what it refers to.
constexpr size_t most_values = 1'000'000;
constexpr int deepest_nesting = 100;

/// Reads one YAML 1.1 document in UTF-8 as PyYAML does, merge keys included. What PyYAML would pass over, a key given
/// twice, is a `fault` of the value under that key. `file` is for messages.
[[nodiscard]] Result<NodePtr> read_document(std::string_view text, const std::string& file);

}  // namespace etesian::yaml
