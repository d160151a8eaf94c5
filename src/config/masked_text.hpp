#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "config/secrets.hpp"

namespace etesian {

/// A stored text as people see it, and the way back from their edit of that. JSON keeps its layout both ways.
class MaskedText {
 public:
  /// In JSON, the members that `rules` finds sensitive are hidden whole. So is the text itself, if its `name` is.
  MaskedText(std::string stored, const Masker& masker, const SecretRules& rules = {}, std::string_view name = {});
  [[nodiscard]] static MaskedText wholly(std::string stored);

  [[nodiscard]] const std::string& shown() const { return shown_; }
  [[nodiscard]] bool hides_something() const { return shown_ != stored_; }

  /// The edited text with each `***` replaced by what it stood for. Nothing if one cannot be traced, because its line,
  /// or its JSON string, was changed or moved.
  [[nodiscard]] std::optional<std::string> restore(const std::string& edited) const;

 private:
  MaskedText() = default;

  std::string stored_, shown_;
  /// As `shown_`, but masked one JSON value or one line at a time, so that its parts are those of `stored_`.
  std::string by_parts_;
};

[[nodiscard]] bool has_mask(std::string_view text);
/// Whether a `***` stands where only a secret would, unlike those of "*** Warning ***".
[[nodiscard]] bool looks_masked(std::string_view text);

}  // namespace etesian
