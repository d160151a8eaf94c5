#include "config/masked_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "config/user_json.hpp"

namespace etesian {
namespace {

/// A JSON value, as its place in the text.
struct JsonSpan {
  /// With its quotes; empty unless it is a member of an object.
  std::string_view key;
  std::string_view text;
  std::vector<JsonSpan> members;

  [[nodiscard]] bool is_object() const { return text.starts_with('{'); }
  [[nodiscard]] bool is_container() const { return is_object() || text.starts_with('['); }
};

/// Takes one value off the front of text that is known to be JSON.
JsonSpan take_span(std::string_view& rest) {
  const auto skip_separators = [&] { rest.remove_prefix(rest.find_first_not_of(" \t\r\n,:")); };
  skip_separators();
  JsonSpan span{.text = rest};
  if (span.is_container()) {
    rest.remove_prefix(1);
    for (skip_separators(); rest[0] != '}' && rest[0] != ']'; skip_separators()) {
      const std::string_view key = span.is_object() ? take_span(rest).text : std::string_view();
      span.members.push_back(take_span(rest));
      span.members.back().key = key;
    }
    rest.remove_prefix(1);
  } else if (rest[0] == '"') {
    size_t at = 1;
    while (rest[at] != '"') at += rest[at] == '\\' ? 2 : 1;
    rest.remove_prefix(at + 1);
  } else {
    rest.remove_prefix(std::min(rest.size(), rest.find_first_of(" \t\r\n,]}")));
  }
  span.text.remove_suffix(rest.size());
  return span;
}

std::optional<JsonSpan> spans_of(std::string_view text) {
  if (trim(text).find_first_of("{[\"") != 0 || !parse_user_json(text)) return std::nullopt;
  return take_span(text);
}

/// A scalar's text: for a string, without its quotes and escapes.
std::string scalar_text(std::string_view json) {
  if (!json.starts_with('"')) return std::string(json);
  if (json.find('\\') == std::string_view::npos) return std::string(json.substr(1, json.size() - 2));
  return python_str(parse_user_json(json).value());
}

/// The same for two texts of the same value.
std::string canonical_json(std::string_view json) { return to_python_text(parse_user_json(json).value()); }

/// Parts of one text, in order, and what goes in their place.
using Splices = std::vector<std::pair<std::string_view, std::string>>;

std::string spliced(std::string_view text, const Splices& splices) {
  std::string result;
  for (const auto& [part, replacement] : splices) {
    const auto before = static_cast<size_t>(part.data() - text.data());
    result.append(text.substr(0, before)).append(replacement);
    text.remove_prefix(before + part.size());
  }
  return result.append(text);
}

void hide_in(const JsonSpan& span, const Masker& masker, const SecretRules& rules, Splices& splices) {
  const auto hide_scalar = [&](std::string_view json) {
    const std::string text = scalar_text(json), masked = masker.mask(text);
    if (masked != text) splices.emplace_back(json, to_text(masked));
  };
  if (!span.key.empty()) {
    hide_scalar(span.key);
    if (span.text != "null" && rules.is_sensitive(scalar_text(span.key))) {
      splices.emplace_back(span.text, R"("***")");
      return;
    }
  }
  if (!span.is_container()) hide_scalar(span.text);
  for (const JsonSpan& member : span.members) hide_in(member, masker, rules, splices);
}

/// For each edited part, the place of the shown one that looks the same. Several that look alike are told apart by
/// their order, unless one has come or gone.
std::vector<std::optional<size_t>> pair_up(const std::vector<std::string>& edited,
                                           const std::vector<std::string>& shown) {
  std::map<std::string_view, std::pair<std::vector<size_t>, std::vector<size_t>>> places;
  for (size_t at = 0; at < edited.size(); ++at) places[edited[at]].first.push_back(at);
  for (size_t at = 0; at < shown.size(); ++at) places[shown[at]].second.push_back(at);
  std::vector<std::optional<size_t>> origins(edited.size());
  for (const auto& entry : places) {
    const auto& [now, before] = entry.second;
    if (now.size() != before.size()) continue;
    for (size_t at = 0; at < now.size(); ++at) origins[now[at]] = before[at];
  }
  return origins;
}

/// Members go by their keys, and a list's items by their content.
std::vector<std::optional<size_t>> origins_of_members(const JsonSpan& edited, const JsonSpan& shown) {
  const auto looks = [](const JsonSpan& span) {
    std::vector<std::string> all;
    all.reserve(span.members.size());
    for (const JsonSpan& member : span.members)
      all.push_back(span.is_object() ? scalar_text(member.key) : canonical_json(member.text));
    return all;
  };
  auto origins = pair_up(looks(edited), looks(shown));
  // If all the others are where they were, the one that is left has been edited, or renamed.
  std::vector<size_t> changed;
  for (size_t at = 0; at < origins.size(); ++at) {
    if (origins[at] != at) changed.push_back(at);
  }
  if (changed.size() != 1 || origins.size() != shown.members.size()) return origins;
  // Renaming "password" itself would bring its value into view.
  const JsonSpan& member = edited.members[changed[0]];
  if (member.is_container() && !has_mask(member.key)) origins[changed[0]] = changed[0];
  return origins;
}

bool restore_in(const JsonSpan& edited, const JsonSpan& shown, const JsonSpan& stored, Splices& splices) {
  if (!has_mask(edited.text)) return true;
  if (!edited.is_container()) {
    splices.emplace_back(edited.text, stored.text);
    return !shown.is_container() && scalar_text(edited.text) == scalar_text(shown.text);
  }
  if (edited.text[0] != shown.text[0]) return false;
  const auto origins = origins_of_members(edited, shown);
  for (size_t at = 0; at < origins.size(); ++at) {
    const JsonSpan& member = edited.members[at];
    if (!has_mask(member.key) && !has_mask(member.text)) continue;
    const std::optional<size_t> origin = origins[at];
    if (!origin) return false;
    if (has_mask(member.key)) splices.emplace_back(member.key, stored.members[*origin].key);
    if (!restore_in(member, shown.members[*origin], stored.members[*origin], splices)) return false;
  }
  return true;
}

std::optional<std::string> restore_json(const std::string& edited, const JsonSpan& shown, const JsonSpan& stored) {
  const std::optional<JsonSpan> spans = spans_of(edited);
  Splices splices;
  if (!spans || !restore_in(*spans, shown, stored, splices)) return std::nullopt;
  return spliced(edited, splices);
}

std::optional<std::string> restore_lines(const std::string& edited, const std::string& shown,
                                         const std::string& stored) {
  std::vector<std::string> lines = split(edited, '\n');
  const std::vector<std::string> stored_lines = split(stored, '\n');
  const auto origins = pair_up(lines, split(shown, '\n'));
  for (size_t at = 0; at < lines.size(); ++at) {
    if (!has_mask(lines[at])) continue;
    const std::optional<size_t> origin = origins[at];
    if (!origin) return std::nullopt;
    lines[at] = stored_lines.at(*origin);
  }
  return fmt::format("{}", fmt::join(lines, "\n"));
}

}  // namespace

MaskedText::MaskedText(std::string stored, const Masker& masker, const SecretRules& rules, std::string_view name)
    : stored_(std::move(stored)) {
  if (rules.is_sensitive(name)) {
    *this = wholly(std::move(stored_));
  } else if (const std::optional<JsonSpan> spans = spans_of(stored_)) {
    Splices splices;
    hide_in(*spans, masker, rules, splices);
    by_parts_ = spliced(stored_, splices);
    shown_ = masker.mask(by_parts_);
  } else {
    shown_ = masker.mask(stored_);
    // A secret of several lines is one `***`, and then the lines no longer correspond.
    if (std::ranges::count(shown_, '\n') == std::ranges::count(stored_, '\n')) by_parts_ = shown_;
  }
}

MaskedText MaskedText::wholly(std::string stored) {
  MaskedText text;
  text.shown_ = stored.empty() ? "" : "***";
  text.stored_ = std::move(stored);
  return text;
}

std::optional<std::string> MaskedText::restore(const std::string& edited) const {
  if (edited == shown_ || edited == stored_) return stored_;
  if (!has_mask(edited)) return edited;
  std::optional<std::string> restored;
  if (!by_parts_.empty()) {
    const std::optional<JsonSpan> spans = spans_of(stored_);
    restored =
        spans ? restore_json(edited, spans_of(by_parts_).value(), *spans) : restore_lines(edited, by_parts_, stored_);
  }
  if (restored || hides_something() || looks_masked(edited)) return restored;
  return edited;
}

bool has_mask(std::string_view text) { return text.find("***") != std::string_view::npos; }

bool looks_masked(std::string_view text) {
  const auto has = [&](std::string_view part) { return text.find(part) != std::string_view::npos; };
  return trim(text) == "***" || has(R"("***")") || has(":***@") || has("=***");
}

}  // namespace etesian
