#pragma once

#include "yaml/definition.hpp"

// Definitions and values as they cross to and from Python: the `yaml.read` request of docs/protocol.md.
namespace etesian::yaml {

[[nodiscard]] Json to_wire(const Definitions& definitions);

/// Every node is placed at `where`.
[[nodiscard]] NodePtr from_wire(const Json& value, const Location& where);

}  // namespace etesian::yaml
