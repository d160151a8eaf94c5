#pragma once

#include "yaml/definition.hpp"

namespace etesian::yaml {

/// Thrown when a DAG has something that only Python can build, or can judge.
struct NeedsPython {
  Location where;
  std::string what;
};

/// The answers of `dialect.get`: see docs/protocol.md.
struct KnownDialect {
  std::optional<int> fixed, even_if_assumed, folder_default;
};

/// The DAG's document, built without Python: the same one that Python builds.
/// Throws NeedsPython, or a Failure for a fault.
[[nodiscard]] Json native_document(const DagDefinition& dag, const KnownDialect& known, const Settings& settings,
                                   const Surroundings& surroundings, std::vector<Diagnostic>& warnings);

}  // namespace etesian::yaml
