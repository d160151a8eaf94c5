#include "template/date_formats.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "template/calendar.hpp"

namespace etesian::templates {
namespace {

using namespace std::chrono_literals;

constexpr size_t max_date_format_size = 4096;

bool has_letter(std::string_view letters, char letter) { return letters.find(letter) != std::string_view::npos; }

std::string strftime_field(const DateTime& date, char letter) {
  const WallTime wall = wall_time(date);
  if (letter == '%') return "%";
  if (letter == 'f') return fmt::format("{:06}", wall.microsecond);
  if (has_letter("zZ", letter) && date.kind == DateTime::Kind::Naive) return "";
  decline_unless(has_letter("YymdeHIMSjpaAbBuwUWVGFTDRzZ", letter));
  return cctz::format({'%', letter}, date.instant, date.zone);
}

std::string ordinal(int number) {
  const int last = number % 100 / 10 == 1 ? 0 : number % 10;
  return std::to_string(number) + (last > 3 ? "th" : std::array{"th", "st", "nd", "rd"}[last]);
}

/// A run of one letter, or "Do".
std::string pendulum_field(const DateTime& date, std::string_view token) {
  constexpr std::pair<std::string_view, std::string_view> as_strftime[] = {
      {"YYYY", "%Y"}, {"YY", "%y"},   {"Y", "%Y"},  {"MMMM", "%B"}, {"MMM", "%b"},  {"MM", "%m"},  {"M", "%-m"},
      {"DDDD", "%j"}, {"DDD", "%-j"}, {"DD", "%d"}, {"D", "%-d"},   {"dddd", "%A"}, {"ddd", "%a"}, {"d", "%w"},
      {"E", "%u"},    {"HH", "%H"},   {"H", "%-H"}, {"hh", "%I"},   {"h", "%-I"},   {"mm", "%M"},  {"m", "%-M"},
      {"ss", "%S"},   {"s", "%-S"},   {"A", "%p"},  {"ZZ", "%z"}};
  for (const auto& [known, directive] : as_strftime) {
    if (token == known) return python_strftime(date, directive);
  }
  const WallTime wall = wall_time(date);
  if (token == "Do") return ordinal(wall.clock.day());
  if (token == "Q") return std::to_string((wall.clock.month() + 2) / 3);
  if (token == "Z") return strftime_field(date, 'z').insert(3, ":");
  decline_unless(std::string_view("SSSSSS").starts_with(token));
  return strftime_field(date, 'f').substr(0, token.size());
}

/// Takes a field of `width` digits from the text. One of two digits may have lost its leading zero.
Integer take_digits(std::string_view& text, size_t width, bool may_be_short) {
  const size_t found = std::min({text.find_first_not_of("0123456789"), text.size(), width});
  decline_unless(found == width || (found == 1 && may_be_short));
  const Integer number = parse_integer(text.substr(0, found)).value_or(0);
  text.remove_prefix(found);
  return number;
}

}  // namespace

std::string iso_format(const DateTime& date, char separator) {
  const WallTime wall = wall_time(date);
  std::string text = iso_format(Date{cctz::civil_day(wall.clock)}) + separator;
  text += fmt::format("{:02}:{:02}:{:02}", wall.clock.hour(), wall.clock.minute(), wall.clock.second());
  if (wall.microsecond != 0) text += fmt::format(".{:06}", wall.microsecond);
  return date.kind == DateTime::Kind::Naive ? text : text + cctz::format("%Ez", date.instant, date.zone);
}

std::string iso_format(const Date& date) {
  return fmt::format("{:04}-{:02}-{:02}", date.day.year(), date.day.month(), date.day.day());
}

std::string python_strftime(const DateTime& date, std::string_view format) {
  decline_unless(format.size() <= max_date_format_size && !has_letter(format, '\0'));
  std::string text;
  for (size_t at = 0; at < format.size(); ++at) {
    if (format[at] != '%') {
      text += format[at];
      continue;
    }
    const bool unpadded = format.substr(at).starts_with("%-");
    at += unpadded ? 2 : 1;
    decline_unless(at < format.size() && (!unpadded || has_letter("mdHIMSj", format[at])));
    const std::string field = strftime_field(date, format[at]);
    text += unpadded ? field.substr(std::min(field.find_first_not_of('0'), field.size() - 1)) : field;
  }
  return text;
}

DateTime python_strptime(std::string_view text, std::string_view format) {
  constexpr std::string_view directives = "YmdHMS";
  DateFields fields = {1900, 1, 1, 0, 0, 0, 0};
  std::string seen;
  for (size_t at = 0; at < format.size(); ++at) {
    if (format[at] != '%') {
      decline_unless(text.starts_with(format[at]));
      text.remove_prefix(1);
      continue;
    }
    decline_unless(++at < format.size());
    const char letter = format[at] == 'y' ? 'Y' : format[at];
    decline_unless(has_letter(directives, letter) && !has_letter(seen, letter));
    seen += letter;
    Integer number = take_digits(text, format[at] == 'Y' ? 4 : 2, letter != 'Y');
    if (format[at] == 'y') number += number <= 68 ? 2000 : 1900;
    fields[directives.find(letter)] = number;
  }
  decline_unless(text.empty());
  return naive_date(from_fields(fields));
}

std::string pendulum_format(const DateTime& date, std::string_view format) {
  decline_unless(format.size() <= max_date_format_size && !has_letter(format, '\\'));
  std::string text;
  while (!format.empty()) {
    size_t length = 1;
    if (format[0] == '[') {
      const std::string_view quoted = format.substr(1, format.find('[', 1) - 1);
      const size_t end = quoted.rfind(']');
      decline_unless(end != std::string_view::npos && end > 0);
      text += quoted.substr(0, end);
      length = end + 2;
    } else if (has_letter("MDdeEwWQYgGaAhHkmsSxXzZL", format[0])) {
      length = std::min(format.find_first_not_of(format[0]), format.size());
      if (format.substr(length).starts_with('o')) ++length;
      text += pendulum_field(date, format.substr(0, length));
    } else {
      text += format[0];
    }
    format.remove_prefix(length);
  }
  return text;
}

}  // namespace etesian::templates
