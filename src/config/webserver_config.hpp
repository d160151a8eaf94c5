#pragma once

#include <optional>

#include "base/diagnostic.hpp"
#include "base/files.hpp"

namespace etesian {

/// The refusal of a `webserver_config.py` that may change who can sign in, at its first such line. The file is Python
/// and is never run, so only lines that are known to be harmless pass. A missing file passes.
[[nodiscard]] std::optional<Diagnostic> check_webserver_config(const Path& file);

}  // namespace etesian
