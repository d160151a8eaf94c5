#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace etesian {

using Secrets = std::vector<std::string>;

/// Finds secrets in text: as written, URL-encoded, or escaped by JSON and Python's repr, up to six times over.
class SecretSet {
 public:
  struct Match {
    size_t begin, end;
    /// Its place in `all()`.
    size_t secret;
  };

  void add(const Secrets& secrets);
  [[nodiscard]] bool contains(const std::string& secret) const;
  [[nodiscard]] const Secrets& all() const { return secrets_; }

  /// Appends the matches that begin before `end`.
  void find(std::string_view text, size_t end, std::vector<Match>& matches) const;
  /// Where the tail of `text` that could be the start of a secret begins; its size if there is none.
  [[nodiscard]] size_t start_of_unfinished(std::string_view text) const;
  /// The most bytes that a match can have.
  [[nodiscard]] size_t longest() const { return longest_; }

 private:
  struct Pattern {
    size_t secret;
    size_t longest;
  };

  void add_spelling(std::string spelling, bool is_as_written);
  void find_by_index(std::string_view text, size_t end, std::vector<Match>& matches) const;

  Secrets secrets_;
  /// Spellings that no further escaping changes.
  std::map<std::string, Pattern, std::less<>> fixed_;
  /// Those with a quote or a backslash, and those too short for `starts_`.
  std::map<std::string, Pattern, std::less<>> escapable_;
  /// A filter, with a bit set for the hash of how each of `fixed_` starts. Empty while they are few enough to try each.
  std::vector<bool> starts_;
  size_t longest_ = 0, longest_fixed_ = 0;
};

/// Has every Masker of this process hide these too. The set must live as long as the process.
void mask_everywhere(const SecretSet& secrets);

/// Replaces secrets by "***" in a stream that arrives in pieces of any size.
class Masker {
 public:
  void add(const Secrets& secrets) { own_.add(secrets); }
  /// The secrets given to `add`, without those of `mask_everywhere`.
  [[nodiscard]] const SecretSet& own() const { return own_; }
  [[nodiscard]] bool is_empty() const { return longest() == 0; }

  /// The masked text so far. A tail that could be the start of a secret is held back until more arrives.
  [[nodiscard]] std::string feed(std::string_view piece);
  /// What was held back, at the end of the stream.
  [[nodiscard]] std::string finish();

  /// Masks a complete text. It has no effect on the stream that `feed` is given.
  [[nodiscard]] std::string mask(std::string_view text) const;
  /// The part of a text from `begin` to `end`. A secret that crosses either is hidden too, if `text` reaches
  /// `longest()` bytes further on that side.
  [[nodiscard]] std::string mask_part(std::string_view text, size_t begin, size_t end) const;
  [[nodiscard]] size_t longest() const;
  /// The secrets that a text holds, in any spelling.
  [[nodiscard]] Secrets found_in(std::string_view text) const;

 private:
  [[nodiscard]] std::string mask_up_to(std::string_view text, size_t end, size_t& hidden) const;

  SecretSet own_;
  std::string held_;
  /// How many bytes at the front of `held_` belong to a "***" that has been given out.
  size_t hidden_ = 0;
};

}  // namespace etesian
