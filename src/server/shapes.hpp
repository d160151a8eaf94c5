#pragma once

#include "server/fields.hpp"

// The chief members of replies that several routes give, for the OpenAPI description. The web UI's types are generated
// from that, so a member that the UI reads has to be listed: see docs/development.md.
namespace etesian::api::shape {

/// Members that are always there: those that are never null, and those that may be.
[[nodiscard]] Fields of(Fields certain, Fields nullable = {});
[[nodiscard]] Fields list(const char* name, Fields row);

[[nodiscard]] Fields dag();
[[nodiscard]] Fields version();
[[nodiscard]] Fields run();
[[nodiscard]] Fields instance();
[[nodiscard]] Fields instances();

}  // namespace etesian::api::shape
