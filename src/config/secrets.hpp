#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "config/connection.hpp"
#include "config/masker.hpp"
#include "config/settings.hpp"

namespace etesian {

/// Decides which strings are secrets: by the names that they go under, or by their place in an address.
class SecretRules {
 public:
  /// Without settings no name is sensitive.
  SecretRules() = default;
  explicit SecretRules(const Settings& settings);

  /// Every string of `value` if `name` is absent or sensitive; else those under sensitive names inside it.
  [[nodiscard]] Secrets in_value(const Json& value, const std::optional<std::string>& name) const;
  [[nodiscard]] Secrets in_variable(const std::string& key, const std::string& value) const;
  /// The secrets to mask in a log: those of `in_parts_of`, and the whole text of `extra`.
  [[nodiscard]] Secrets in_connection(const Connection& connection) const;
  /// The secrets to mask in an API reply, which still shows the parts of `extra` that aren't secret.
  [[nodiscard]] Secrets in_parts_of(const Connection& connection) const;
  [[nodiscard]] Secrets in_setting(std::string_view section, std::string_view key, const std::string& value) const;
  /// Those in all the settings and in the whole environment. It runs each `_cmd`.
  [[nodiscard]] Secrets in_configuration(const Settings& settings) const;

  [[nodiscard]] bool is_sensitive(std::string_view name) const;

 private:
  [[nodiscard]] bool names_a_credential(std::string_view name) const;
  [[nodiscard]] bool names_a_credential_in_address(std::string_view name) const;
  void collect(const Json& value, bool sensitive, Secrets& found) const;
  void collect_text(std::string_view text, bool sensitive, Secrets& found) const;
  void collect_from_urls(std::string_view text, Secrets& found) const;
  void collect_from_connection_string(std::string_view text, Secrets& found) const;
  void keep(std::string_view secret, Secrets& found) const;

  std::vector<std::string> sensitive_words_;
  size_t shortest_ = 5;
};

/// Has every Masker of this process hide the secrets of its settings and environment. Only the first call counts.
void mask_configuration(const Settings& settings);

/// The secrets that the strings of `value` hold.
[[nodiscard]] Secrets secrets_within(const Json& value, const Masker& masker);

}  // namespace etesian
