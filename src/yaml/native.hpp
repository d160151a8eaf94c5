#pragma once

#include "yaml/definition.hpp"

namespace etesian::yaml {

/// Thrown when a DAG has something that only Python can build, or can judge.
struct NeedsPython {
  Location where;
  std::string what;
};

/// The DAG's document, built without Python: the same one that Python builds. `fixed_dialect` is the one that a
/// setting or the DAG's history gives. Throws NeedsPython, or a Failure for a fault.
[[nodiscard]] Json native_document(const DagDefinition& dag, std::optional<int> fixed_dialect, const Settings& settings,
                                   const Surroundings& surroundings, std::vector<Diagnostic>& warnings);

}  // namespace etesian::yaml
