#include "config/spellings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <cstdint>
#include <utility>

#include "base/text.hpp"
#include "config/percent_encoding.hpp"

namespace etesian {
namespace {

enum class Controls { Python, Json };
enum class NonAscii { Kept, Repr, Ascii, Json, Bytes };

/// The spaces, invisible marks and private characters that repr escapes. It escapes unassigned ones too.
bool is_unprintable(std::uint32_t code) {
  constexpr std::pair<std::uint32_t, std::uint32_t> ranges[] = {{0x80, 0xA0},     {0xAD, 0xAD},     {0x2000, 0x200F},
                                                                {0x2028, 0x202F}, {0x205F, 0x206F}, {0x3000, 0x3000},
                                                                {0xE000, 0xF8FF}, {0xFEFF, 0xFEFF}};
  return std::ranges::any_of(ranges, [&](const auto& range) { return code >= range.first && code <= range.second; });
}

std::string python_escape(std::uint32_t code) {
  if (code <= 0xFF) return fmt::format("\\x{:02x}", code);
  return code <= 0xFFFF ? fmt::format("\\u{:04x}", code) : fmt::format("\\U{:08x}", code);
}

std::string json_escape(std::uint32_t code) {
  if (code <= 0xFFFF) return fmt::format("\\u{:04x}", code);
  return json_escape(0xD800 + ((code - 0x10000) >> 10)) + json_escape(0xDC00 + (code & 0x3FF));
}

std::string escape_control(char letter, Controls style) {
  const size_t named = std::string_view(style == Controls::Json ? "\n\r\t\b\f" : "\n\r\t").find(letter);
  if (named != std::string_view::npos) return {'\\', "nrtbf"[named]};
  return (style == Controls::Json ? json_escape : python_escape)(static_cast<unsigned char>(letter));
}

/// `bytes` is one character of UTF-8.
std::string escape_non_ascii(std::string_view bytes, NonAscii style) {
  std::string escaped;
  if (style == NonAscii::Bytes) {
    for (const char byte : bytes) escaped += python_escape(static_cast<unsigned char>(byte));
    return escaped;
  }
  std::uint32_t code = static_cast<unsigned char>(bytes[0]) & (0xFFU >> (bytes.size() + 1));
  for (const char byte : bytes.substr(1)) code = code << 6 | (static_cast<unsigned char>(byte) & 0x3FU);
  if (style == NonAscii::Json) return json_escape(code);
  const bool is_escaped = style == NonAscii::Ascii || (style == NonAscii::Repr && is_unprintable(code));
  return is_escaped ? python_escape(code) : std::string(bytes);
}

bool is_printable_ascii(char letter) { return letter >= ' ' && letter <= '~'; }

std::string escape_text(std::string_view text, Controls controls, NonAscii non_ascii) {
  std::string escaped;
  while (!text.empty()) {
    const auto first = static_cast<unsigned char>(text[0]);
    const std::string_view bytes = text.substr(0, static_cast<size_t>(std::clamp(std::countl_one(first), 1, 4)));
    if (is_printable_ascii(text[0])) {
      escaped += text[0];
    } else {
      escaped += first < 0x80 ? escape_control(text[0], controls) : escape_non_ascii(bytes, non_ascii);
    }
    text.remove_prefix(bytes.size());
  }
  return escaped;
}

}  // namespace

std::vector<std::string> other_spellings(std::string_view text) {
  std::vector<std::string> found;
  const auto is_never_changed = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-' || letter == '_';
  };
  if (std::ranges::all_of(text, is_never_changed)) return found;
  const auto add = [&](std::string spelling) {
    if (spelling != text && std::ranges::count(found, spelling) == 0) found.push_back(std::move(spelling));
  };
  add(percent_encode(text));
  add(percent_encode(text, "/"));
  std::string in_form = percent_encode(text, " ");
  std::ranges::replace(in_form, ' ', '+');
  add(std::move(in_form));
  // Inside single quotes: as `set -x`, shlex.quote and SQL write one.
  for (const std::string_view quote : {R"('\'')", R"('"'"')", "''"})
    add(fmt::format("{}", fmt::join(split(text, '\''), quote)));
  if (std::ranges::all_of(text, is_printable_ascii)) return found;
  // One layer may escape the control characters, and the next the rest.
  for (const Controls controls : {Controls::Python, Controls::Json}) {
    for (const NonAscii non_ascii :
         {NonAscii::Kept, NonAscii::Repr, NonAscii::Ascii, NonAscii::Json, NonAscii::Bytes}) {
      add(escape_text(text, controls, non_ascii));
    }
  }
  return found;
}

}  // namespace etesian
