#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace etesian {

/// A place in a user's file. No file means "nowhere in particular"; line 0 means the whole file.
struct Location {
  std::string file;
  int line = 0;

  bool operator==(const Location&) const = default;
};

/// What went wrong, as data, so that every interface can show it in its own way.
struct Diagnostic {
  Location where;
  std::string cause;
  std::string fix;
  /// Supporting text of any length, such as a traceback.
  std::string detail;
  /// What `check` files it under, if it arises in loading and isn't of the usual kind. See docs/protocol.md.
  std::string code;

  bool operator==(const Diagnostic&) const = default;
};

[[nodiscard]] std::string to_string(const Location& where);

/// "cause; fix", for a task's error or a reply of the API.
[[nodiscard]] std::string in_one_line(const Diagnostic& diagnostic);

/// "dags/billing.py:42: error: cause", then the fix and the detail on lines of their own.
[[nodiscard]] std::string to_string(const Diagnostic& diagnostic, std::string_view severity = "error");

/// A failure of the world that ends the whole operation: bad input, a full disk, a lost process.
class Failure : public std::runtime_error {
 public:
  explicit Failure(Diagnostic diagnostic);
  explicit Failure(std::string cause, std::string fix = {});

  [[nodiscard]] const Diagnostic& diagnostic() const { return diagnostic_; }

 private:
  Diagnostic diagnostic_;
};

/// Throws a Failure that reads "cannot ACTION: " and the meaning of errno.
[[noreturn]] void fail_with_errno(std::string_view action);

/// Ends the process if one of our own promises is broken. It is on in every build: going on could store a wrong result.
void ensure(bool holds, std::string_view promise, const char* file = __builtin_FILE(), int line = __builtin_LINE());

}  // namespace etesian
