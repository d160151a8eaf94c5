#include "template/strings.hpp"

#include <algorithm>
#include <cstring>

#include "base/text.hpp"
#include "template/formatting.hpp"
#include "template/unicode.hpp"

namespace etesian::templates {
namespace {

constexpr size_t max_string_parts = max_text_size / sizeof(Value);

std::string stripped(std::string_view text, const Value& characters, bool left, bool right) {
  if (characters.is<None>()) {
    if (left) text = without_leading_space(text);
    return std::string(right ? without_trailing_space(text) : text);
  }
  const auto& set = characters.as<std::string>();
  decline_unless(is_ascii(set) && set.size() <= 256);
  if (left) text.remove_prefix(std::min(text.find_first_not_of(set), text.size()));
  return std::string(right ? text.substr(0, text.find_last_not_of(set) + 1) : text);
}

/// Cuts at the first `limit` separators, or at all if it is negative.
std::vector<std::string> cut_at(std::string_view text, std::string_view separator, Integer limit) {
  decline_unless(!separator.empty());
  std::vector<std::string> parts;
  for (size_t at = 0; std::ssize(parts) != limit && (at = find_part(text, separator)) != std::string_view::npos;) {
    decline_unless(parts.size() < max_string_parts);
    parts.emplace_back(text.substr(0, at));
    text.remove_prefix(at + separator.size());
  }
  parts.emplace_back(text);
  return parts;
}

std::vector<std::string> cut_from_right(std::string text, std::string separator, Integer limit) {
  std::ranges::reverse(text);
  std::ranges::reverse(separator);
  std::vector<std::string> parts = cut_at(text, separator, limit);
  for (std::string& part : parts) std::ranges::reverse(part);
  std::ranges::reverse(parts);
  return parts;
}

std::vector<std::string> words_of(std::string_view text) {
  std::u32string points = code_points(text);
  std::ranges::replace_if(points, is_python_space, U' ');
  std::vector<std::string> words = cut_at(to_utf8(points), " ", -1);
  std::erase(words, "");
  return words;
}

Value split_text(const std::string& text, const Arguments& arguments, bool from_right) {
  const auto [separator, limit] = arguments.bind({{"sep", None{}}, {"maxsplit", -1}});
  std::vector<std::string> parts;
  if (separator.is<None>()) {
    decline_unless(limit.as<Integer>() < 0);
    parts = words_of(text);
  } else if (from_right) {
    parts = cut_from_right(text, separator.as<std::string>(), limit.as<Integer>());
  } else {
    parts = cut_at(text, separator.as<std::string>(), limit.as<Integer>());
  }
  return std::vector<Value>(parts.begin(), parts.end());
}

std::string joined(const std::vector<Value>& parts, const std::string& separator) {
  std::string text;
  for (const Value& part : parts) {
    if (&part != parts.data()) text += separator;
    text += part.as<std::string>();
    decline_unless(text.size() <= max_text_size);
  }
  return text;
}

std::string zero_filled(std::string text, Integer width) {
  decline_unless(width <= static_cast<Integer>(max_text_size));
  const Integer length = std::ssize(code_points(text));
  const size_t sign = text.starts_with('-') || text.starts_with('+') ? 1 : 0;
  return text.insert(sign, static_cast<size_t>(std::max(width, length) - length), '0');
}

}  // namespace

Value call_string_method(const std::string& text, std::string_view name, const Arguments& arguments) {
  if (name == "format") return brace_format(text, arguments);
  if (name == "join") return joined(elements(arguments.only()), text);
  if (name == "split" || name == "rsplit") return split_text(text, arguments, name == "rsplit");
  if (name == "startswith") return text.starts_with(arguments.only().as<std::string>());
  if (name == "endswith") return text.ends_with(arguments.only().as<std::string>());
  if (name == "zfill") return zero_filled(text, arguments.only().as<Integer>());
  if (is_one_of(name, {"strip", "lstrip", "rstrip"})) {
    return stripped(text, arguments.bind({{"", None{}}})[0], name != "rstrip", name != "lstrip");
  }
  if (name == "replace") {
    const auto [from, to, limit] = arguments.bind({{}, {}, {"", -1}});
    const std::vector<std::string> kept = cut_at(text, from.as<std::string>(), limit.as<Integer>());
    return joined({kept.begin(), kept.end()}, to.as<std::string>());
  }
  arguments.expect_none();
  decline_unless(is_ascii(text));
  if (name == "upper") return upper(text);
  if (name == "lower") return lower(text);
  decline_unless(name == "capitalize");
  return lower(text).replace(0, 1, upper(text.substr(0, 1)));
}

size_t find_part(std::string_view text, std::string_view part) {
  const void* found = ::memmem(text.data(), text.size(), part.data(), part.size());
  return found == nullptr ? std::string_view::npos : static_cast<size_t>(static_cast<const char*>(found) - text.data());
}

}  // namespace etesian::templates
