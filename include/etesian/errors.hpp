#pragma once

#include <stdexcept>
#include <string>

// A program built with one version of these headers cannot be linked with the library of another.
namespace etesian::inline v1 {

/// A line of the user's source. As a default argument, it is the caller's.
struct Place {
  const char* file = "";
  int line = 0;

  static constexpr Place here(const char* file = __builtin_FILE(), int line = __builtin_LINE()) { return {file, line}; }
};

/// A mistake in a DAG, thrown while it is being built. The engine shows it as an import error.
///
///   EXPECT_THROW(Dag("d").stage("report", needs_totals), BuildError);
class BuildError : public std::logic_error {
 public:
  BuildError(Place where, const std::string& cause, std::string fix = {});

  [[nodiscard]] Place where() const { return where_; }
  [[nodiscard]] const std::string& cause() const { return cause_; }
  [[nodiscard]] const std::string& fix() const { return fix_; }

 private:
  Place where_;
  std::string cause_, fix_;
};

/// An XCom, param, Variable or Connection is missing, or is not of the type that was asked for.
class ValueError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Ends a task as skipped.
///
///   if (rows.empty()) throw Skip("nothing to load");
class Skip : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Fails a task with no retry. Any other exception fails only this try.
///
///   if (status == 401) throw Fatal("the key was revoked");
class Fatal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace etesian::inline v1
