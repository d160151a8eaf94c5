#include "template/formatting.hpp"

#include <algorithm>
#include <charconv>

#include "base/text.hpp"
#include "template/printing.hpp"
#include "template/unicode.hpp"

namespace etesian::templates {
namespace {

constexpr int max_format_width = 99;

int take_format_number(std::string_view& spec) {
  const size_t digits = std::min(spec.find_first_not_of("0123456789"), spec.size());
  const long long number = digits == 0 ? 0 : parse_integer(spec.substr(0, digits)).value_or(max_format_width + 1);
  decline_unless(number <= max_format_width);
  spec.remove_prefix(digits);
  return static_cast<int>(number);
}

/// Takes "[0][width][.precision]letter" from `spec`, and formats the value by it.
std::string take_formatted(std::string_view& spec, const Value& value) {
  const bool zeros = spec.starts_with('0');
  const auto width = static_cast<size_t>(take_format_number(spec));
  int decimals = 6;
  if (spec.starts_with('.')) {
    spec.remove_prefix(1);
    decline_unless(!spec.starts_with('f'));
    decimals = take_format_number(spec);
    decline_unless(spec.starts_with('f'));
  }
  decline_unless(spec.starts_with('d') || spec.starts_with('f') || (spec.starts_with('s') && !zeros));
  const char letter = spec[0];
  spec.remove_prefix(1);

  std::string text = letter == 'f' ? with_decimals(to_real(value), decimals) : printed(value);
  decline_unless(letter != 'd' || value.is<Integer>());
  const size_t padding = width - std::min(width, width == 0 ? 0 : code_points(text).size());
  return text.insert(zeros && text.starts_with('-') ? 1 : 0, padding, zeros ? '0' : ' ');
}

/// What is between the braces of one field.
std::string brace_field(std::string_view spec, const Value& value) {
  if (spec.empty()) return printed(value);
  // Text is padded on the right here, and a date reads the spec as a date format.
  decline_unless(is_number(value) && !spec.ends_with('s'));
  const std::string completed = std::string(spec) + (value.is<Integer>() && spec.back() <= '9' ? "d" : "");
  spec = completed;
  std::string text = take_formatted(spec, value);
  decline_unless(spec.empty());
  return text;
}

}  // namespace

std::string percent_format(std::string_view format, const Value& operand) {
  const auto* tuple = operand.get_if<Sequence>();
  const bool is_tuple = tuple != nullptr && tuple->kind == Sequence::Kind::Tuple;
  const std::vector<Value> values = is_tuple ? *tuple->items : std::vector{operand};
  // Markup takes the operation over, and Undefined counts as a mapping.
  decline_unless(!operand.is<Undefined>() && !operand.is<Markup>());
  size_t used = 0;
  std::string text;
  for (size_t at = format.find('%'); at != std::string_view::npos; at = format.find('%')) {
    text += format.substr(0, at);
    format.remove_prefix(at + 1);
    if (format.starts_with('%')) {
      text += '%';
      format.remove_prefix(1);
    } else {
      decline_unless(used < values.size());
      text += take_formatted(format, values[used++]);
    }
  }
  decline_unless(used == values.size());
  return text += format;
}

std::string brace_format(std::string_view format, const Arguments& arguments) {
  size_t automatic = 0;
  bool numbered = false;
  std::string text;
  for (size_t at = format.find_first_of("{}"); at != std::string_view::npos; at = format.find_first_of("{}")) {
    text += format.substr(0, at);
    format.remove_prefix(at);
    if (format.starts_with("{{") || format.starts_with("}}")) {
      text += format[0];
      format.remove_prefix(2);
      continue;
    }
    const size_t end = format.find('}');
    decline_unless(end != 0 && end != std::string_view::npos);
    const std::string_view field = format.substr(1, end - 1);
    const std::string_view name = field.substr(0, field.find(':'));
    const Value* value = find_member(arguments.keywords, name);
    if (value == nullptr) {
      decline_unless(name.empty() || (name.size() == 1 && name[0] >= '0' && name[0] <= '9'));
      numbered = numbered || !name.empty();
      const size_t index = name.empty() ? automatic++ : static_cast<size_t>(name[0] - '0');
      decline_unless(index < arguments.positional.size() && !(numbered && automatic > 0));
      value = &arguments.positional[index];
    }
    text += brace_field(field.substr(std::min(name.size() + 1, field.size())), *value);
    decline_unless(text.size() <= max_text_size);
    format.remove_prefix(end + 1);
  }
  return text += format;
}

std::string with_decimals(double number, int decimals) {
  std::array<char, 512> digits{};
  const auto [end, error] = std::to_chars(digits.begin(), digits.end(), number, std::chars_format::fixed, decimals);
  decline_unless(error == std::errc());
  return {digits.begin(), end};
}

}  // namespace etesian::templates
