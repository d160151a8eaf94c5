#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "config/connection.hpp"
#include "config/settings.hpp"

namespace etesian {

using Secrets = std::vector<std::string>;

/// Decides which strings are secrets, by the names that they go under.
class SecretRules {
 public:
  explicit SecretRules(const Settings& settings);

  /// Every string of `value` if `name` is absent or sensitive; else those under sensitive names inside it.
  [[nodiscard]] Secrets in_value(const Json& value, const std::optional<std::string>& name) const;
  [[nodiscard]] Secrets in_variable(const std::string& key, const std::string& value) const;
  [[nodiscard]] Secrets in_connection(const Connection& connection) const;

  [[nodiscard]] bool is_sensitive(std::string_view name) const;

 private:
  void collect(const Json& value, bool sensitive, Secrets& found) const;
  void keep(const std::string& secret, Secrets& found) const;

  std::vector<std::string> sensitive_words_;
  size_t shortest_;
};

/// The secrets that were met last, so that tokens that keep changing don't pile up.
class RecentSecrets {
 public:
  explicit RecentSecrets(size_t most) : most_(most) {}

  /// Returns those that had to make room.
  Secrets add(const Secrets& secrets);
  [[nodiscard]] const Secrets& all() const { return oldest_first_; }

 private:
  size_t most_;
  Secrets oldest_first_;
};

/// Replaces secrets by "***" in a stream that arrives in pieces of any size.
class Masker {
 public:
  void add(const Secrets& secrets);
  void forget(const Secrets& secrets);

  /// The masked text so far. A tail that could be the start of a secret is held back until more arrives.
  [[nodiscard]] std::string feed(std::string_view piece);
  /// What was held back, at the end of the stream.
  [[nodiscard]] std::string finish();

  /// Masks a whole text, apart from the stream.
  [[nodiscard]] std::string mask(std::string_view text) const;
  /// The part of a text from `begin` to `end`. A secret that crosses either is hidden too, if `text` reaches
  /// `longest()` bytes further on that side.
  [[nodiscard]] std::string mask_part(std::string_view text, size_t begin, size_t end) const;
  [[nodiscard]] size_t longest() const;
  /// The secrets that a JSON text holds, in any of the spellings that are masked.
  [[nodiscard]] Secrets found_in(std::string_view json) const;

 private:
  [[nodiscard]] size_t start_of_unfinished(std::string_view text) const;
  [[nodiscard]] std::string mask_up_to(std::string_view text, size_t end, size_t& hidden) const;

  std::set<std::string> secrets_;
  std::string held_;
  /// How many bytes at the front of `held_` belong to a "***" that has been given out.
  size_t hidden_ = 0;
};

}  // namespace etesian
