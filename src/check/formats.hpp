#pragma once

#include "base/files.hpp"
#include "dag/finding.hpp"

// Findings as people and other tools read them. Paths under `root` are written relative to it.
namespace etesian::check {

/// The cause, the source line and the fix. `detail`, such as a traceback, follows those.
[[nodiscard]] std::string as_text(const Finding& finding, std::string_view source_line, std::string_view detail,
                                  const Path& root, bool in_colour);

/// A workflow command, which GitHub Actions shows beside the line.
[[nodiscard]] std::string as_annotation(const Finding& finding, const Path& root);

/// SARIF 2.1.0.
[[nodiscard]] Json as_sarif(const Findings& findings, const Path& root);

}  // namespace etesian::check
