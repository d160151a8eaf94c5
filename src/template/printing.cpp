#include "template/printing.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "template/date_formats.hpp"
#include "template/unicode.hpp"

namespace etesian::templates {
namespace {

/// Whether `repr` leaves a character as it is depends on Python's version of Unicode. These it always has.
bool is_surely_printable(char32_t point) {
  constexpr std::pair<char32_t, char32_t> ranges[] = {
      {0x20, 0x7E},     {0xA1, 0xAC},     {0xAE, 0x2FF},    {0x400, 0x4FF},   {0x2010, 0x2027}, {0x20A0, 0x20B9},
      {0x3001, 0x303F}, {0x3041, 0x3096}, {0x30A0, 0x30FF}, {0x4E00, 0x9FA5}, {0xAC00, 0xD7A3}, {0xFF01, 0xFF9F}};
  return std::ranges::any_of(ranges, [&](auto range) { return point >= range.first && point <= range.second; });
}

std::string python_quoted(const std::string& text) {
  const char quote = text.find('\'') != std::string::npos && text.find('"') == std::string::npos ? '"' : '\'';
  constexpr std::u32string_view controls = U"\n\r\t";
  std::string result(1, quote);
  for (const char32_t point : code_points(text)) {
    if (const size_t control = controls.find(point); control != std::u32string_view::npos) {
      result += {'\\', "nrt"[control]};
    } else if (is_surely_printable(point)) {
      if (point == '\\' || point == static_cast<char32_t>(quote)) result += '\\';
      result += to_utf8({&point, 1});
    } else {
      decline_unless(point <= 0xFF);
      result += fmt::format("\\x{:02x}", static_cast<unsigned>(point));
    }
  }
  return result + quote;
}

std::string json_quoted(const std::string& text) {
  constexpr std::u32string_view short_escapes = U"\"\\\n\r\t\b\f";
  constexpr std::u32string_view unsafe_in_html = U"<>&'";
  std::string result = "\"";
  for (const char32_t point : code_points(text)) {
    if (const size_t escape = short_escapes.find(point); escape != std::u32string_view::npos) {
      result += {'\\', "\"\\nrtbf"[escape]};
    } else if (point >= ' ' && point <= '~' && unsafe_in_html.find(point) == std::u32string_view::npos) {
      result += static_cast<char>(point);
    } else if (point <= 0xFFFF) {
      result += fmt::format("\\u{:04x}", static_cast<unsigned>(point));
    } else {
      const unsigned offset = point - 0x10000;
      result += fmt::format("\\u{:04x}\\u{:04x}", 0xD800 + (offset >> 10U), 0xDC00 + (offset & 0x3FFU));
    }
  }
  return result + '"';
}

std::string printed_number(const Value& value) {
  if (const auto* integer = value.get_if<Integer>()) return std::to_string(*integer);
  // fmt picks the same digits as Python, and changes to an exponent at the same sizes.
  const std::string text = fmt::to_string(value.as<double>());
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

template <class Items, class Print>
std::string comma_separated(const Items& items, Print print) {
  std::string text;
  for (const auto& item : items) text += (text.empty() ? "" : ", ") + print(item);
  return text;
}

std::string python_repr(const Value& value) {
  if (value.is<None>()) return "None";
  if (const auto* flag = value.get_if<bool>()) return *flag ? "True" : "False";
  if (const auto* text = value.get_if<std::string>()) return python_quoted(*text);
  if (const auto* dict = value.get_if<Dict>()) {
    const auto print = [](const auto& member) {
      return python_quoted(member.first) + ": " + python_repr(member.second);
    };
    return "{" + comma_separated(*dict->members, print) + "}";
  }
  if (const auto* sequence = value.get_if<Sequence>()) {
    decline_unless(sequence->kind != Sequence::Kind::Lazy);
    const std::string items = comma_separated(*sequence->items, python_repr);
    if (sequence->kind == Sequence::Kind::List) return "[" + items + "]";
    return "(" + items + (sequence->items->size() == 1 ? ",)" : ")");
  }
  return printed_number(value);
}

}  // namespace

std::string printed(const Value& value) {
  if (const auto* text = value.get_if<std::string>()) return *text;
  if (const auto* markup = value.get_if<Markup>()) return markup->text;
  if (const auto* member = value.get_if<EnumMember>()) return member->printed;
  if (const auto* date = value.get_if<DateTime>()) return iso_format(*date, ' ');
  if (const auto* date = value.get_if<Date>()) return iso_format(*date);
  if (const auto* delta = value.get_if<TimeDelta>()) return print_timedelta(delta->length);
  if (const auto* undefined = value.get_if<Undefined>(); undefined != nullptr && undefined->prints_as_nothing)
    return "";
  return python_repr(value);
}

std::string printed_as_json(const Value& value) {
  if (value.is<None>()) return "null";
  if (const auto* flag = value.get_if<bool>()) return *flag ? "true" : "false";
  if (const auto* text = value.get_if<std::string>()) return json_quoted(*text);
  if (const auto* dict = value.get_if<Dict>()) {
    Members sorted = *dict->members;
    std::ranges::sort(sorted, {}, &Members::value_type::first);
    const auto print = [](const auto& member) {
      return json_quoted(member.first) + ": " + printed_as_json(member.second);
    };
    return "{" + comma_separated(sorted, print) + "}";
  }
  if (const auto* sequence = value.get_if<Sequence>()) {
    decline_unless(sequence->kind != Sequence::Kind::Lazy);
    return "[" + comma_separated(*sequence->items, printed_as_json) + "]";
  }
  return printed_number(value);
}

}  // namespace etesian::templates
