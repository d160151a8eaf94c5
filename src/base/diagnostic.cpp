#include "base/diagnostic.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

namespace etesian {

std::string to_string(const Location& where) {
  return where.line > 0 ? fmt::format("{}:{}", where.file, where.line) : where.file;
}

std::string to_string(const Diagnostic& diagnostic, std::string_view severity) {
  std::string text = diagnostic.where.file.empty() ? "" : to_string(diagnostic.where) + ": ";
  text += fmt::format("{}: {}", severity, diagnostic.cause);
  if (!diagnostic.fix.empty()) text += "\n  fix: " + diagnostic.fix;
  if (!diagnostic.detail.empty()) text += "\n" + diagnostic.detail;
  return text;
}

Failure::Failure(Diagnostic diagnostic) : std::runtime_error(diagnostic.cause), diagnostic_(std::move(diagnostic)) {}

Failure::Failure(std::string cause, std::string fix)
    : Failure(Diagnostic{.cause = std::move(cause), .fix = std::move(fix)}) {}

std::string in_one_line(const Diagnostic& diagnostic) {
  return diagnostic.cause + (diagnostic.fix.empty() ? "" : "; ") + diagnostic.fix;
}

void fail_with_errno(std::string_view action) {
  const std::string reason = std::generic_category().message(errno);
  throw Failure(fmt::format("cannot {}: {}", action, reason));
}

void ensure(bool holds, std::string_view promise, const char* file, int line) {
  if (holds) return;
  fmt::print(stderr, "{}:{}: a bug in etesian broke this promise: {}\n", file, line, promise);
  std::abort();
}

}  // namespace etesian
