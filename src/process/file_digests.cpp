#include "process/file_digests.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include "base/text.hpp"

namespace etesian {

std::string stamp_of_file(const struct stat& status) {
  return fmt::format("{} {} {}.{}", status.st_ino, status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

std::optional<std::string> FileDigests::of(const Path& file) {
  struct stat status {};
  if (stat(file.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  const std::string now = stamp_of_file(status);
  auto& [stamp, hash] = known_[file];
  if (stamp == now) return hash;
  const Result<std::string> bytes = read_file(file);
  if (!bytes) return std::nullopt;
  stamp = now;
  return hash = digest(*bytes);
}

}  // namespace etesian
