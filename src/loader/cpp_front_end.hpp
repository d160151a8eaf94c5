#pragma once

#include "loader/front_end.hpp"

namespace etesian {

/// Source files, which are compiled, and the programs that `etesian_add_dag` makes.
[[nodiscard]] FrontEnd cpp_front_end();

/// The executable that runs the C++ tasks of a DAG file, or nothing for a file in another language.
[[nodiscard]] std::optional<Path> program_for(const Path& file, const Settings& settings);

}  // namespace etesian
