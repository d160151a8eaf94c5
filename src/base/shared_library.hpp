#pragma once

namespace etesian {

/// Throws a Failure that names the Debian `package` if the library is missing.
[[nodiscard]] void* shared_symbol(const char* library, const char* package, const char* name);

}  // namespace etesian

/// A function of a library that is loaded on first use. Linked in, libpq and libcurl with all that they need would
/// double the start-up time of every command, and most installations use neither.
// NOLINTBEGIN(bugprone-macro-parentheses): `function` is a name
#define ETESIAN_SHARED(library, package, function)                                                               \
  ([] {                                                                                                          \
    static const auto found = reinterpret_cast<decltype(&function)>(shared_symbol(library, package, #function)); \
    return found;                                                                                                \
  }())
// NOLINTEND(bugprone-macro-parentheses)
