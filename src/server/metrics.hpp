#pragma once

#include "server/route.hpp"

namespace etesian::api {

/// Prometheus's text format. Every figure is read from the store, so any server of a home gives the same.
[[nodiscard]] Response get_metrics(Exchange& in);

}  // namespace etesian::api
