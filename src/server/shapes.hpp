#pragma once

#include "server/fields.hpp"

// The chief members of replies that several routes give, for the OpenAPI description.
namespace etesian::api::shape {

/// Members that are never null, and members that may be.
[[nodiscard]] Fields of(Fields certain, const Fields& optional = {});
[[nodiscard]] Fields list(const char* name, Fields row);

[[nodiscard]] Fields dag();
[[nodiscard]] Fields version();
[[nodiscard]] Fields run();
[[nodiscard]] Fields instance();
[[nodiscard]] Fields instances();

}  // namespace etesian::api::shape
