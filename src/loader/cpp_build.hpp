#pragma once

#include <map>

#include "base/described.hpp"
#include "loader/front_end.hpp"

namespace etesian {

/// One compilation of a `.cpp` file, as the cache remembers it.
struct CppBuild {
  std::string file;
  /// A hash of the compiler's command and of our library.
  std::string recipe;
  /// The file and the headers that it included, but the system's, each with a hash of its content.
  std::map<std::string, std::string> sources;
  /// A hash of the program, unless there is an error.
  std::string program;
  std::optional<Diagnostic> error;
};
BOOST_DESCRIBE_STRUCT(CppBuild, (), (file, recipe, sources, program, error))

/// Where a source file's program is kept. A new one takes its place in one step.
[[nodiscard]] Path compiled_program(const Path& file, const Settings& settings);

/// Compiles the file through the runner, unless the cache has a build of the same sources. Several processes may do so
/// at once: a record that does not match the program beside it only costs another build.
void build_cpp_file(const std::shared_ptr<Reading>& reading, const std::function<void(const CppBuild&)>& then);

}  // namespace etesian
