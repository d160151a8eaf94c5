#pragma once

#include "base/files.hpp"

// Recognising DAG files whose names don't say what they are.
namespace etesian {

[[nodiscard]] Path with_lower_case_extension(Path file);

/// Whether this is a zip archive that may hold a Python module. Airflow loads one under any name.
[[nodiscard]] bool is_zip_of_python(const Path& file);

}  // namespace etesian
