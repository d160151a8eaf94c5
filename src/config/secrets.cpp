#include "config/secrets.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <span>
#include <unordered_set>

#include "base/text.hpp"
#include "config/percent_encoding.hpp"
#include "config/user_json.hpp"

namespace etesian {
namespace {

std::array<std::string, 4> spellings_of(const std::string& text) {
  const std::string quoted = to_python_text(text);
  return {text, percent_encode(text), percent_encode(text, "/"), quoted.substr(1, quoted.size() - 2)};
}

}  // namespace

SecretRules::SecretRules(const Settings& settings)
    : shortest_(static_cast<size_t>(std::max(1LL, settings.integer("logging", "min_length_masked_secret")))) {
  if (!settings.flag("core", "hide_sensitive_var_conn_fields")) return;
  sensitive_words_ = {"access_key",   "api_key",    "apikey", "authorization",   "connection_string",
                      "keyfile_dict", "passphrase", "passwd", "password",        "private_key",
                      "proxies",      "proxy",      "secret", "service_account", "token"};
  for (const std::string& word : split(settings.text("core", "sensitive_var_conn_names"), ',')) {
    if (!trim(word).empty()) sensitive_words_.push_back(lower(trim(word)));
  }
}

bool SecretRules::is_sensitive(std::string_view name) const {
  const std::string folded = lower(name);
  return std::ranges::any_of(sensitive_words_,
                             [&](const std::string& word) { return folded.find(word) != std::string::npos; });
}

void SecretRules::keep(const std::string& secret, Secrets& found) const {
  // A value pasted with its line end is printed without it.
  const std::string text(trim(secret));
  const auto letters = std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
  // Masking the stock password would blot out every path and module name.
  if (static_cast<size_t>(letters) < shortest_ || lower(text) == "airflow") return;

  const size_t first = found.size();
  for (const std::string& form : spellings_of(text)) {
    if (std::ranges::count(std::span(found).subspan(first), form) == 0) found.push_back(form);
  }
}

void SecretRules::collect(const Json& value, bool sensitive, Secrets& found) const {
  if (value.is_string() && sensitive) keep(value.get<std::string>(), found);
  if (!value.is_structured()) return;
  for (auto member = value.begin(); member != value.end(); ++member) {
    const bool named_so = value.is_object() && is_sensitive(member.key());
    collect(*member, sensitive || named_so, found);
    // A password of digits in a URI's query is read as a number.
    if (named_so && (member->is_number() || member->is_binary())) keep(to_python_text(*member), found);
  }
}

Secrets SecretRules::in_value(const Json& value, const std::optional<std::string>& name) const {
  Secrets found;
  collect(value, !name || is_sensitive(*name), found);
  return found;
}

Secrets SecretRules::in_variable(const std::string& key, const std::string& value) const {
  Secrets found;
  const bool sensitive = is_sensitive(key);
  if (sensitive) keep(value, found);
  if (const std::string_view text = trim(value); text.find_first_of("{[\"") == 0) {
    if (const Result<Json> parsed = parse_user_json(text)) collect(*parsed, sensitive, found);
  }
  return found;
}

Secrets SecretRules::in_connection(const Connection& connection) const {
  Secrets found;
  if (connection.password) keep(*connection.password, found);
  if (connection.extra) {
    keep(*connection.extra, found);
    if (const Result<Json> extra = parse_user_json(*connection.extra)) collect(*extra, false, found);
  }
  return found;
}

Secrets RecentSecrets::add(const Secrets& secrets) {
  std::unordered_set<std::string_view> fresh(secrets.begin(), secrets.end());
  if (fresh.empty()) return {};
  std::erase_if(oldest_first_, [&](const std::string& secret) { return fresh.contains(secret); });
  // Those that come together are kept together, however many they are.
  const size_t room = most_ - std::min(most_, fresh.size());
  const auto kept = oldest_first_.end() - static_cast<std::ptrdiff_t>(std::min(room, oldest_first_.size()));
  Secrets dropped(oldest_first_.begin(), kept);
  oldest_first_.erase(oldest_first_.begin(), kept);
  std::ranges::copy_if(secrets, std::back_inserter(oldest_first_),
                       [&](const std::string& secret) { return fresh.erase(secret) > 0; });
  return dropped;
}

void Masker::forget(const Secrets& secrets) {
  for (const std::string& secret : secrets) secrets_.erase(secret);
}

void Masker::add(const Secrets& secrets) {
  secrets_.insert(secrets.begin(), secrets.end());
  secrets_.erase("");
}

size_t Masker::start_of_unfinished(std::string_view text) const {
  size_t start = text.size();
  for (const std::string& secret : secrets_) {
    const size_t earliest = text.size() - std::min(text.size(), secret.size() - 1);
    for (size_t at = text.find(secret[0], earliest); at < start; at = text.find(secret[0], at + 1)) {
      if (secret.starts_with(text.substr(at))) start = at;
    }
  }
  return start;
}

/// Masks `text` as far as `end`. Secrets that overlap become one "***", so that no part of either shows.
/// `hidden` counts the bytes that an earlier "***" covers: from the start on entry, and from `end` on return.
std::string Masker::mask_up_to(std::string_view text, size_t end, size_t& hidden) const {
  std::vector<std::pair<size_t, size_t>> matches;
  for (const std::string& secret : secrets_) {
    for (size_t from = 0; from < end;) {
      const void* found = memmem(text.data() + from, text.size() - from, secret.data(), secret.size());
      const size_t at = found ? static_cast<size_t>(static_cast<const char*>(found) - text.data()) : end;
      if (at < end) matches.emplace_back(at, at + secret.size());
      from = at + 1;
    }
  }
  std::ranges::sort(matches);

  std::string masked;
  masked.reserve(end);
  size_t done = hidden;
  for (const auto& [first, last] : matches) {
    if (first >= done) masked.append(text.substr(done, first - done)).append("***");
    done = std::max(done, last);
  }
  if (done < end) masked.append(text.substr(done, end - done));
  hidden = std::max(done, end) - end;
  return masked;
}

std::string Masker::feed(std::string_view piece) {
  if (!held_.empty()) piece = held_.append(piece);
  const size_t end = start_of_unfinished(piece);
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

Secrets Masker::found_in(std::string_view json) const {
  Secrets found;
  const auto occurs = [&](const std::string& form) { return json.find(form) != std::string_view::npos; };
  std::ranges::copy_if(secrets_, std::back_inserter(found),
                       [&](const std::string& secret) { return std::ranges::any_of(spellings_of(secret), occurs); });
  return found;
}

size_t Masker::longest() const {
  size_t size = 0;
  for (const std::string& secret : secrets_) size = std::max(size, secret.size());
  return size;
}

}  // namespace etesian
