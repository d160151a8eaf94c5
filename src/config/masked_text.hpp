#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "config/secrets.hpp"

namespace etesian {

/// A stored text with "***" for its secrets, which can put them back in a user's edited copy. JSON keeps its layout.
class MaskedText {
 public:
  /// Also hides the JSON members whose names `rules` finds sensitive, and the whole text if `name` is sensitive.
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
  /// As `shown_`, but masked one JSON value or line at a time, so that each can be matched with the same in `stored_`.
  std::string by_parts_;
};

[[nodiscard]] bool has_mask(std::string_view text);
/// Whether a `***` seems to replace a secret, as in "user:***@host" or "key=***", and unlike in "*** Warning ***".
[[nodiscard]] bool looks_masked(std::string_view text);

}  // namespace etesian
