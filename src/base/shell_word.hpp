#pragma once

#include <string>
#include <string_view>

namespace etesian {

/// The word as a person would type it in a shell: in quotes only if it needs them.
[[nodiscard]] std::string shell_word(std::string_view word);

}  // namespace etesian
