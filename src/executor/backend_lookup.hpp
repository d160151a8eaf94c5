#pragma once

#include "loader/loader.hpp"

// A secrets backend is a user's Python class, so a task that is not Python reaches it through a helper job.
namespace etesian {

/// Whether this asks for a Variable or a Connection, and has yet to look in the backend.
[[nodiscard]] bool needs_backend(const Json& request, const Settings& settings);

/// Answers from the backend, or else as usual.
void ask_backend(const Settings& settings, Loader& loader, Runners& runners, const Json& request,
                 const Respond& respond);

/// `kind` is "variable" or "connection". The job's `value` is null if the backend has no such thing.
[[nodiscard]] Json backend_job(const Loader& loader, std::string_view kind, const std::string& key, bool for_task);

}  // namespace etesian
