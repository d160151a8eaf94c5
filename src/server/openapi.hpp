#pragma once

#include "server/route.hpp"

namespace etesian::api {

/// The OpenAPI 3.1 description of the routes, made from their table. Each operation's `x-role` is the role it needs.
[[nodiscard]] Json describe_routes(const Routes& routes, const std::string& base_path);

}  // namespace etesian::api
