#pragma once

#include <optional>
#include <string_view>

namespace etesian {

/// A file of the web UI, such as "index.html" or "app.js". They are part of the program, so no name becomes a path.
[[nodiscard]] std::optional<std::string_view> ui_file(std::string_view name);

}  // namespace etesian
