#pragma once

#include <string>

namespace etesian {

/// FileSensor's test: the pattern, by Python's glob rules, matches a file or a folder with a file somewhere in it.
[[nodiscard]] bool file_exists(const std::string& pattern, bool recursive);

}  // namespace etesian
