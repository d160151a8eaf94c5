#pragma once

#include <set>

#include "yaml/keys.hpp"
#include "yaml/native.hpp"

namespace etesian::yaml {

/// Reads the arguments of a DAG or a task, falling back on its default_args. A value that is not of the type asked for
/// throws NeedsPython. So does `require_all_taken` for an argument that was never read, so none is silently ignored.
class Given {
 public:
  /// The first layer is the DAG's or task's own arguments; the others are default_args, the nearest first.
  explicit Given(std::vector<const Arguments*> layers) : layers_(std::move(layers)) {}

  /// Null if it is absent.
  const Argument* take(std::string_view name);
  /// Null if it is absent or empty.
  const Node* take_value(std::string_view name);

  std::optional<std::string> text(std::string_view name);
  /// A list of texts; absent for no value.
  std::optional<std::vector<std::string>> texts(std::string_view name, bool may_be_single = false);
  std::optional<Instant> instant(std::string_view name);
  // In these three, a YAML null gives nothing if there is no fallback. With a fallback it throws NeedsPython.
  std::optional<bool> flag(std::string_view name, std::optional<bool> fallback = {});
  std::optional<int> integer(std::string_view name, int least, std::optional<int> fallback = {});
  std::optional<double> seconds(std::string_view name, std::optional<double> fallback = {});

  [[noreturn]] void leave_to_python(std::string_view name);
  /// Throws NeedsPython if an argument has not been read. One from default_args counts only if it is among `keys`.
  void require_all_taken(const Keys& keys) const;

 private:
  const Node* take_kind(std::string_view name, Kind kind, bool may_be_empty);

  std::vector<const Arguments*> layers_;
  std::set<std::string, std::less<>> taken_;
};

}  // namespace etesian::yaml
