#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/result.hpp"

namespace etesian {

using Path = std::filesystem::path;

/// Owns one file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() { close(); }

  explicit operator bool() const { return number_ >= 0; }
  [[nodiscard]] int get() const { return number_; }
  void close();

 private:
  int number_ = -1;
};

/// Opens a file that no child process inherits, or throws a Failure.
[[nodiscard]] Descriptor open_file(const Path& path, int flags, int mode = 0666);

/// Writes every byte to a blocking descriptor. False, with errno set, if it could not.
[[nodiscard]] bool write_all(int descriptor, std::string_view bytes);

[[nodiscard]] Result<std::string> read_file(const Path& path);

/// The refusal of a file that is too large to be read as text.
[[nodiscard]] std::optional<Diagnostic> refuse_if_oversized(const Path& path, std::uintmax_t size);

/// As read_file, without the byte order mark that some editors put first.
[[nodiscard]] Result<std::string> read_text_file(const Path& path);

/// Creates or replaces a file, or throws a Failure.
void write_file(const Path& path, std::string_view bytes, int mode = 0666);

}  // namespace etesian
