#pragma once

#include "server/route.hpp"

// What the routes that make runs share.
namespace etesian::api {

/// The body of a request that triggers a run.
[[nodiscard]] Fields trigger_fields();
/// Triggers the run that such a body describes, and answers with it.
[[nodiscard]] Response trigger_from_body(const Exchange& in, const Dag& dag, RunType type);

/// A time in the body that may select partitions: see `partition_bound`. It must be there.
[[nodiscard]] Instant bound_in_body(const Exchange& in, const Dag& dag, const char* name);

}  // namespace etesian::api
