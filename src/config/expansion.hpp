#pragma once

#include <string>
#include <string_view>

#include "config/settings.hpp"

namespace etesian {

/// Replaces `$NAME`, `${NAME}` and a leading `~` or `~user`, again and again until nothing changes.
/// An unset variable or an unknown user stays as it is.
[[nodiscard]] Result<std::string> expand(std::string text, const Environment& environment);

/// What a `_cmd` setting prints. The command is split into words as a shell would, but no shell runs it.
[[nodiscard]] Result<std::string> output_of_command(std::string_view command, const Environment& environment);

}  // namespace etesian
