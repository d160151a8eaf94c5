#include "config/masker.hpp"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <set>
#include <utility>

#include "config/spellings.hpp"

namespace etesian {
namespace {

constexpr std::string_view escapable_marks = "\\\"'";
/// Each layer of escaping doubles the backslashes, so this allows for six.
constexpr size_t backslash_growth = 64;
constexpr size_t most_unindexed = 16, indexed_bytes = 4, index_bits = 18;

const SecretSet no_secrets;
std::atomic<const SecretSet*> masked_everywhere{&no_secrets};

size_t hash_of_start(const char* text) {
  std::uint32_t word = 0;
  std::memcpy(&word, text, indexed_bytes);
  return (word * 2654435761U) >> (32 - index_bits);
}

size_t search_from(std::string_view text, size_t from, std::string_view wanted) {
  const void* found = memmem(text.data() + from, text.size() - from, wanted.data(), wanted.size());
  return found ? static_cast<size_t>(static_cast<const char*>(found) - text.data()) : std::string_view::npos;
}

struct Comparison {
  /// Of the match; 0 if there is none.
  size_t size = 0;
  /// The text ended before the verdict was final.
  bool is_open = false;
};

/// Compares the start of `text` with `pattern`, allowing more backslashes wherever escaping would put them.
Comparison compare_escaped(std::string_view text, std::string_view pattern) {
  size_t at = 0;
  while (!pattern.empty()) {
    const size_t wanted = std::min(pattern.find_first_not_of('\\'), pattern.size());
    pattern.remove_prefix(wanted);
    if (wanted > 0 || (at > 0 && (pattern[0] == '"' || pattern[0] == '\''))) {
      size_t run = 0;
      for (; at < text.size() && text[at] == '\\' && run < (wanted + 1) * backslash_growth; ++at) ++run;
      if (run < wanted) return {0, at == text.size()};
      if (pattern.empty()) return {at, at == text.size()};
    }
    if (at == text.size()) return {0, true};
    if (text[at++] != pattern[0]) return {};
    pattern.remove_prefix(1);
  }
  return {at, false};
}

}  // namespace

void SecretSet::add(const Secrets& secrets) {
  for (const std::string& secret : secrets) {
    if (secret.empty() || contains(secret)) continue;
    secrets_.push_back(secret);
    add_spelling(secret, true);
    for (std::string& spelling : other_spellings(secret)) add_spelling(std::move(spelling), false);
  }
  if (fixed_.size() <= most_unindexed || !starts_.empty()) return;
  starts_.resize(size_t{1} << index_bits);
  for (const auto& entry : fixed_) starts_[hash_of_start(entry.first.data())] = true;
}

void SecretSet::add_spelling(std::string spelling, bool is_as_written) {
  const auto marks = static_cast<size_t>(
      std::ranges::count_if(spelling, [](char letter) { return letter == '\\' || letter == '"' || letter == '\''; }));
  const Pattern pattern{secrets_.size() - 1, spelling.size() + 2 * marks * backslash_growth};
  const bool is_fixed = marks == 0 && spelling.size() >= indexed_bytes;
  longest_ = std::max(longest_, pattern.longest);
  if (is_fixed) longest_fixed_ = std::max(longest_fixed_, pattern.longest);
  if (is_fixed && !starts_.empty()) starts_[hash_of_start(spelling.data())] = true;
  const auto entry = (is_fixed ? fixed_ : escapable_).try_emplace(std::move(spelling), pattern).first;
  if (is_as_written) entry->second = pattern;
}

bool SecretSet::contains(const std::string& secret) const {
  const auto is_in = [&](const auto& spellings) {
    const auto found = spellings.find(secret);
    return found != spellings.end() && secrets_[found->second.secret] == secret;
  };
  return is_in(fixed_) || is_in(escapable_);
}

void SecretSet::find(std::string_view text, size_t end, std::vector<Match>& matches) const {
  for (const auto& [spelling, pattern] : escapable_) {
    const std::string_view start =
        std::string_view(spelling).substr(0, std::max<size_t>(1, spelling.find_first_of(escapable_marks)));
    for (size_t at = search_from(text, 0, start); at < end; at = search_from(text, at + 1, start)) {
      const size_t size = compare_escaped(text.substr(at), spelling).size;
      if (size > 0) matches.push_back({at, at + size, pattern.secret});
    }
  }
  if (!starts_.empty()) return find_by_index(text, end, matches);
  for (const auto& [spelling, pattern] : fixed_) {
    for (size_t at = search_from(text, 0, spelling); at < end; at = search_from(text, at + 1, spelling)) {
      matches.push_back({at, at + spelling.size(), pattern.secret});
    }
  }
}

void SecretSet::find_by_index(std::string_view text, size_t end, std::vector<Match>& matches) const {
  for (size_t at = 0; at < end && at + indexed_bytes <= text.size(); ++at) {
    if (!starts_[hash_of_start(text.data() + at)]) continue;
    // A spelling that matches is a prefix of `rest`, so it is the last entry that sorts up to `rest`, or a prefix of
    // that entry. Each round tries that entry, and then cuts `rest` down to what could still match.
    for (std::string_view rest = text.substr(at); rest.size() >= indexed_bytes;) {
      auto entry = fixed_.upper_bound(rest);
      if (entry == fixed_.begin()) break;
      const auto& [spelling, pattern] = *--entry;
      const auto shared = static_cast<size_t>(std::ranges::mismatch(rest, spelling).in1 - rest.begin());
      if (shared == spelling.size()) matches.push_back({at, at + shared, pattern.secret});
      rest = rest.substr(0, std::min(shared, spelling.size() - 1));
    }
  }
}

size_t SecretSet::start_of_unfinished(std::string_view text) const {
  size_t start = text.size() - std::min(text.size(), longest_fixed_);
  for (; start < text.size(); ++start) {
    const auto next = fixed_.upper_bound(text.substr(start));
    if (next != fixed_.end() && next->first.starts_with(text.substr(start))) break;
  }
  for (const auto& [spelling, pattern] : escapable_) {
    const size_t earliest = text.size() - std::min(text.size(), pattern.longest);
    for (size_t at = text.find(spelling[0], earliest); at < start; at = text.find(spelling[0], at + 1)) {
      if (compare_escaped(text.substr(at), spelling).is_open) start = at;
    }
  }
  return start;
}

void mask_everywhere(const SecretSet& secrets) { masked_everywhere = &secrets; }

/// Masks `text` as far as `end`. Secrets that overlap become one "***", so that no part of either shows.
/// `hidden` counts the bytes that an earlier "***" covers: from the start on entry, and from `end` on return.
std::string Masker::mask_up_to(std::string_view text, size_t end, size_t& hidden) const {
  std::vector<SecretSet::Match> matches;
  for (const SecretSet* set : {&own_, masked_everywhere.load()}) set->find(text, end, matches);
  std::ranges::sort(matches, {}, &SecretSet::Match::begin);

  std::string masked;
  masked.reserve(end);
  size_t done = hidden;
  for (const SecretSet::Match& match : matches) {
    if (match.begin >= done) masked.append(text.substr(done, match.begin - done)).append("***");
    done = std::max(done, match.end);
  }
  if (done < end) masked.append(text.substr(done, end - done));
  hidden = std::max(done, end) - end;
  return masked;
}

std::string Masker::feed(std::string_view piece) {
  if (!held_.empty()) piece = held_.append(piece);
  const size_t end = std::min(own_.start_of_unfinished(piece), masked_everywhere.load()->start_of_unfinished(piece));
  std::string masked = mask_up_to(piece, end, hidden_);
  held_ = std::string(piece.substr(end));
  return masked;
}

std::string Masker::finish() {
  const std::string rest = std::exchange(held_, {});
  return mask_up_to(rest, rest.size(), hidden_);
}

std::string Masker::mask(std::string_view text) const { return mask_part(text, 0, text.size()); }

std::string Masker::mask_part(std::string_view text, size_t begin, size_t end) const {
  return mask_up_to(text, end, begin);
}

Secrets Masker::found_in(std::string_view text) const {
  std::set<std::string> found;
  for (const SecretSet* set : {&own_, masked_everywhere.load()}) {
    std::vector<SecretSet::Match> matches;
    set->find(text, text.size(), matches);
    for (const SecretSet::Match& match : matches) found.insert(set->all()[match.secret]);
  }
  return {found.begin(), found.end()};
}

size_t Masker::longest() const { return std::max(own_.longest(), masked_everywhere.load()->longest()); }

}  // namespace etesian
