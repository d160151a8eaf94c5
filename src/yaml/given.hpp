#pragma once

#include <set>

#include "yaml/keys.hpp"
#include "yaml/native.hpp"

namespace etesian::yaml {

/// The arguments of a DAG or a task, over its defaults. A value that isn't plainly of the type asked for throws
/// NeedsPython, and so in the end does one that nothing asked for: no argument can be dropped unseen.
class Given {
 public:
  /// The first layer is its own; the others are default_args, the nearest first.
  explicit Given(std::vector<const Arguments*> layers) : layers_(std::move(layers)) {}

  /// Null if it is absent.
  const Argument* take(std::string_view name);
  /// Null if it is absent or empty.
  const Node* take_value(std::string_view name);

  std::optional<std::string> text(std::string_view name);
  /// A list of texts; absent for no value.
  std::optional<std::vector<std::string>> texts(std::string_view name, bool may_be_single = false);
  std::optional<Instant> instant(std::string_view name);
  // These take an empty value for none only if there is no fallback.
  std::optional<bool> flag(std::string_view name, std::optional<bool> fallback = {});
  std::optional<int> integer(std::string_view name, int least, std::optional<int> fallback = {});
  std::optional<double> seconds(std::string_view name, std::optional<double> fallback = {});

  [[noreturn]] void leave_to_python(std::string_view name);
  /// `keys` says which of the defaults apply.
  void require_all_taken(const Keys& keys) const;

 private:
  const Node* take_kind(std::string_view name, Kind kind, bool may_be_empty);

  std::vector<const Arguments*> layers_;
  std::set<std::string, std::less<>> taken_;
};

}  // namespace etesian::yaml
