#pragma once

#include "yaml/node.hpp"

namespace etesian::yaml {

/// Gives a node, whose `text` was written without quotes, the kind and value that YAML 1.1 and PyYAML give it.
/// Throws a Failure for a date that does not exist.
void resolve_scalar(Node& node);

}  // namespace etesian::yaml
