#include "base/files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>

namespace etesian {

void Descriptor::close() {
  if (number_ >= 0) ::close(std::exchange(number_, -1));
}

Descriptor open_file(const Path& path, int flags, int mode) {
  Descriptor file(::open(path.c_str(), flags | O_CLOEXEC, mode));
  if (!file) fail_with_errno("open " + path.string());
  return file;
}

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(::write(descriptor, bytes.data(), bytes.size()));
    if (written < 0) return false;
    bytes.remove_prefix(static_cast<size_t>(written));
  }
  return true;
}

Result<std::string> read_file(const Path& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string content;
  std::array<char, 16384> block;
  while (file) {
    const ssize_t count = TEMP_FAILURE_RETRY(::read(file.get(), block.data(), block.size()));
    if (count == 0) return content;
    if (count < 0) break;
    content.append(block.data(), static_cast<size_t>(count));
  }
  const std::string reason = std::generic_category().message(errno);
  return Diagnostic{.where = {path}, .cause = "cannot read the file: " + reason};
}

std::optional<Diagnostic> refuse_if_oversized(const Path& path, std::uintmax_t size) {
  if (size <= std::uintmax_t{64} << 20) return std::nullopt;
  return Diagnostic{{path}, "the file is over the size limit of 64 MiB", "keep data in a file of its own"};
}

Result<std::string> read_text_file(const Path& path) {
  constexpr std::string_view mark = "\xEF\xBB\xBF";
  std::error_code absent;
  if (auto refusal = refuse_if_oversized(path, file_size(path, absent)); refusal && !absent) return *refusal;
  Result<std::string> content = read_file(path);
  if (content && content->starts_with(mark)) return content->substr(mark.size());
  return content;
}

void write_file(const Path& path, std::string_view bytes, int mode) {
  const Descriptor file = open_file(path, O_WRONLY | O_CREAT | O_TRUNC, mode);
  if (!write_all(file.get(), bytes)) fail_with_errno("write " + path.string());
}

}  // namespace etesian
