#pragma once

#include "server/fields.hpp"

// The chief members of replies, for the OpenAPI description. The web UI's types are generated from that, so a member
// that the UI reads has to be listed: see docs/development.md.
namespace etesian::api::shape {

/// Members that are never null, and members that may be.
[[nodiscard]] Fields of(Fields certain, const Fields& optional = {});
[[nodiscard]] Fields list(const char* name, Fields row);

[[nodiscard]] Fields dag();
[[nodiscard]] Fields version();
[[nodiscard]] Fields run();
[[nodiscard]] Fields instance();
[[nodiscard]] Fields instances();

// The routes that are made for the UI's views.
[[nodiscard]] Fields overview();
[[nodiscard]] Fields dag_summary();
[[nodiscard]] Fields graph();
[[nodiscard]] Fields grid();
[[nodiscard]] Fields timeline();

}  // namespace etesian::api::shape
