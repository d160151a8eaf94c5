#pragma once

#include <map>
#include <optional>

#include "base/files.hpp"

namespace etesian {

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
