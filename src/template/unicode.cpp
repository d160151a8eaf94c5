#include "template/unicode.hpp"

#include <algorithm>
#include <boost/locale/utf.hpp>
#include <iterator>

namespace etesian::templates {
namespace {

using Utf8 = boost::locale::utf::utf_traits<char>;

}  // namespace

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char byte) { return static_cast<unsigned char>(byte) < 0x80; });
}

bool is_utf8(std::string_view text) {
  for (const auto* at = text.begin(); at != text.end();) {
    if (!boost::locale::utf::is_valid_codepoint(Utf8::decode(at, text.end()))) return false;
  }
  return true;
}

std::u32string code_points(std::string_view text) {
  std::u32string points;
  for (const auto* at = text.begin(); at != text.end();) points += char32_t{Utf8::decode(at, text.end())};
  return points;
}

std::string to_utf8(std::u32string_view points) {
  std::string text;
  for (const char32_t point : points) Utf8::encode(point, std::back_inserter(text));
  return text;
}

bool is_python_space(char32_t point) {
  constexpr std::u32string_view scattered = U"\x85\xA0\x1680\x2028\x2029\x202F\x205F\x3000";
  return (point >= '\t' && point <= '\r') || (point >= 0x1C && point <= ' ') || (point >= 0x2000 && point <= 0x200A) ||
         scattered.find(point) != std::u32string_view::npos;
}

std::string_view without_leading_space(std::string_view text) {
  const auto* next = text.begin();
  while (!text.empty() && is_python_space(Utf8::decode(next, text.end()))) text = {next, text.end()};
  return text;
}

std::string_view without_trailing_space(std::string_view text) {
  while (!text.empty()) {
    size_t last = text.size() - 1;
    while (last > 0 && Utf8::is_trail(text[last])) --last;
    if (!without_leading_space(text.substr(last)).empty()) break;
    text = text.substr(0, last);
  }
  return text;
}

}  // namespace etesian::templates
