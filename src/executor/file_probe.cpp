#include "executor/file_probe.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <climits>
#include <clocale>

#include "base/files.hpp"

namespace etesian {
namespace {

namespace fs = std::filesystem;

template <class Test>
bool any_entry(const Path& folder, Test test) {
  std::error_code error;
  for (fs::directory_iterator at(folder, error); !error && at != fs::directory_iterator(); at.increment(error)) {
    if (test(at->path())) return true;
  }
  return false;
}

bool holds_file(const Path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) || any_entry(path, [&](const Path& inner) {
           return !fs::is_directory(inner, ignored) || (!fs::is_symlink(inner, ignored) && holds_file(inner));
         });
}

bool matches_below(const Path& base, Path::const_iterator part, Path::const_iterator end, bool recursive) {
  // No file has such a path, and each further part would deepen the stack.
  if (base.native().size() > PATH_MAX) return false;
  if (part == end) return holds_file(base);
  const std::string pattern = part->string();
  const auto rest = std::next(part);
  if (pattern.find_first_of("*?[") == std::string::npos) return matches_below(base / pattern, rest, end, recursive);
  const bool any_depth = recursive && pattern == "**";
  if (any_depth && matches_below(base / "", rest, end, recursive)) return true;
  return any_entry(base, [&](const Path& entry) {
    return fnmatch(pattern.c_str(), entry.filename().c_str(), FNM_PERIOD | FNM_NOESCAPE) == 0 &&
           matches_below(entry, any_depth ? part : rest, end, recursive);
  });
}

}  // namespace

bool file_exists(const std::string& pattern, bool recursive) {
  if (pattern.empty() || pattern.find('\0') != std::string::npos) return false;
  const Path path(pattern);
  // So that `?` stands for a character, not a byte.
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t before = uselocale(utf8);
  const bool found = matches_below(".", path.begin(), path.end(), recursive);
  uselocale(before);
  return found;
}

}  // namespace etesian
