#include "yaml/scalars.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <regex>

#include "base/text.hpp"

namespace etesian::yaml {
namespace {

/// std::regex recurses for each character.
constexpr size_t longest_number = 500;

/// YAML knows "yes", "Yes" and "YES", but not "yEs".
bool spells(const std::string& text, std::initializer_list<std::string_view> words) {
  return text.size() <= 5 && std::ranges::any_of(words, [&](std::string_view word) {
           return text == word || text == upper(word) || text == upper(word.substr(0, 1)).append(word.substr(1));
         });
}

/// decimal = decimal * base + digit, at any size.
void append_digit(std::string& decimal, int base, int digit) {
  for (auto at = decimal.rbegin(); at != decimal.rend(); ++at) {
    digit += (*at - '0') * base;
    *at = static_cast<char>('0' + digit % 10);
    digit /= 10;
  }
  if (digit > 0) decimal.insert(0, std::to_string(digit));
}

std::string in_decimal(std::string_view digits) {
  std::vector<std::string> parts = split(digits, ':');
  std::string decimal = parts.front();
  for (size_t at = 1; at < parts.size(); ++at) append_digit(decimal, 60, std::stoi(parts[at]));
  if (!digits.starts_with('0')) return decimal;
  const int base = digits.starts_with("0x") ? 16 : digits.starts_with("0b") ? 2 : 8;
  decimal = "0";
  for (const char digit : digits.substr(base == 8 ? 1 : 2)) {
    append_digit(decimal, base, std::stoi(std::string(1, digit), nullptr, 16));
  }
  return decimal;
}

std::string float_in_decimal(std::string_view digits) {
  const std::vector<std::string> parts = split(digits, ':');
  if (parts.size() == 1) return parts.front();
  double sum = 0, unit = 1;
  for (auto part = parts.rbegin(); part != parts.rend(); ++part, unit *= 60) {
    sum += std::strtod(part->c_str(), nullptr) * unit;
  }
  return fmt::format("{}", sum);
}

bool resolve_number(Node& node) {
  static const std::regex integer("[-+]?(0b[01_]+|0x[0-9a-fA-F_]+|0[0-7_]*|[1-9][0-9_]*(:[0-5]?[0-9])*)");
  static const std::regex real(R"(([-+]?[0-9][0-9_]*\.[0-9_]*|\.[0-9][0-9_]*)([eE][-+][0-9]+)?)"
                               R"(|[-+]?[0-9][0-9_]*(:[0-5]?[0-9])+\.[0-9_]*)");
  static const std::regex endless(R"([-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))");
  const std::string sign = node.text.starts_with('-') ? "-" : "";
  std::string digits = node.text.substr(node.text.starts_with('+') ? 1 : sign.size());
  std::erase(digits, '_');
  if (std::regex_match(node.text, integer)) {
    const std::string decimal = in_decimal(digits);
    node.kind = Kind::Int;
    node.value = decimal == "0" ? decimal : sign + decimal;
  } else if (std::regex_match(node.text, real)) {
    node.kind = Kind::Float;
    node.value = sign + float_in_decimal(digits);
  } else if (std::regex_match(node.text, endless)) {
    node.kind = Kind::Float;
    node.value = sign + lower(digits.substr(1));
  }
  return node.kind != Kind::Text;
}

void resolve_timestamp(Node& node) {
  static const std::regex stamp(R"((\d{4})-(\d\d?)-(\d\d?))"
                                R"((?:(?:[Tt]|[ \t]+)(\d\d?):(\d\d):(\d\d)(?:\.(\d*))?)"
                                R"((?:[ \t]*(Z|([-+])(\d\d?)(?::(\d\d))?))?)?)");
  std::smatch parts;
  if (!std::regex_match(node.text, parts, stamp) || (!parts[4].matched && node.text.size() != 10)) return;
  const auto number = [&](size_t at) { return parts[at].matched ? std::stoi(parts[at]) : 0; };
  const cctz::civil_day day(number(1), number(2), number(3));
  if (day.year() < 1 || day.month() != number(2) || day.day() != number(3) || number(4) > 23 || number(5) > 59 ||
      number(6) > 59 || number(10) > 23 || number(11) > 59) {
    refuse(node, fmt::format("there is no such date as {}", node.text),
           "write year-month-day, or put it in quotes if it is text");
  }
  node.kind = parts[4].matched ? Kind::Time : Kind::Date;
  node.value = fmt::format("{:04}-{:02}-{:02}", number(1), number(2), number(3));
  if (node.kind == Kind::Date) return;
  node.value += fmt::format("T{:02}:{:02}:{:02}", number(4), number(5), number(6));
  if (parts[7].length() > 0) node.value += fmt::format(".{:0<6.6}", parts[7].str());
  if (parts[8].matched) node.value += fmt::format("{}{:02}:{:02}", parts[9] == "-" ? '-' : '+', number(10), number(11));
}

}  // namespace

void resolve_scalar(Node& node) {
  const std::string& text = node.text;
  node.kind = Kind::Text;
  node.value = text;
  if (text.empty() || text == "~" || spells(text, {"null"})) {
    node.kind = Kind::Null;
  } else if (spells(text, {"true", "yes", "on", "false", "no", "off"})) {
    node.kind = Kind::Bool;
    node.value = spells(text, {"true", "yes", "on"}) ? "true" : "false";
  } else if (text.find_first_of("0123456789+-.") == 0 && text.size() <= longest_number) {
    if (!resolve_number(node)) resolve_timestamp(node);
  } else if (text.find_first_not_of("0123456789") == std::string::npos) {
    refuse(node, fmt::format("a number has over {} digits", longest_number), "put it in quotes");
  }
}

}  // namespace etesian::yaml
