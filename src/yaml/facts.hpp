#pragma once

#include "yaml/graph.hpp"

namespace etesian::yaml {

/// The document's `facts`, which `etesian check` reads, for a DAG that has only native operators.
[[nodiscard]] Json facts_of(const DagDefinition& dag, const Graph& graph);

}  // namespace etesian::yaml
