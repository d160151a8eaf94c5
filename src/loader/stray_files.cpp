#include "loader/stray_files.hpp"

#include <algorithm>
#include <fstream>

#include "base/text.hpp"

namespace etesian {

Path with_lower_case_extension(Path file) { return file.replace_extension(lower(file.extension().native())); }

bool is_zip_of_python(const Path& file) {
  std::ifstream stream(file, std::ios::binary);
  std::string bytes(4, '\0');
  // The archive that `zipapp` makes starts as a script does.
  if (!stream.read(bytes.data(), 4) || (bytes != "PK\3\4" && file.extension() != ".pyz")) return false;
  // The list of its members is at the end.
  const std::streamoff size = stream.seekg(0, std::ios::end).tellg();
  bytes.resize(std::min<std::streamoff>(size, 1 << 20));
  stream.seekg(size - std::ssize(bytes)).read(bytes.data(), std::ssize(bytes));
  const size_t members = bytes.find("PK\1\2");
  return members != std::string::npos && bytes.find(".py", members) != std::string::npos;
}

}  // namespace etesian
