#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/files.hpp"

// Reading what g++ and clang++ write.
namespace etesian {

/// The files that a `-MMD` rule names after its colon.
[[nodiscard]] std::vector<std::string> prerequisites_in(std::string_view rule);

/// The first error, at the user's own line even if it arose in a template of ours or the system's. The detail is the
/// start of the output. `ending` is the cause if the output has none.
[[nodiscard]] Diagnostic first_compiler_error(const std::string& output, const Path& file, const std::string& ending);

}  // namespace etesian
