#pragma once

#include <sys/stat.h>
#include <map>
#include <optional>

#include "base/files.hpp"

namespace etesian {

/// A text that changes whenever the file does.
[[nodiscard]] std::string stamp_of_file(const struct stat& status);

/// Hashes of files' contents, each read again only once the file has changed.
class FileDigests {
 public:
  /// Nothing for what is no readable file.
  [[nodiscard]] std::optional<std::string> of(const Path& file);

 private:
  /// With the stamp that each was read at.
  std::map<Path, std::pair<std::string, std::string>> known_;
};

}  // namespace etesian
