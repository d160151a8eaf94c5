#pragma once

#include "loader/helper_jobs.hpp"

// A secrets backend is a user's Python class, so a task that is not Python reaches it through a helper job.
namespace etesian {

/// Whether this asks for a Variable or a Connection, and has yet to look in the backend.
[[nodiscard]] bool needs_backend(const Json& request, const Settings& settings);

/// Answers from the backend, or else as usual.
void ask_backend(const Settings& settings, HelperJobs& helpers, const Json& request, const Respond& respond);

}  // namespace etesian
