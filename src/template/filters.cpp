#include "template/filters.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

#include "base/text.hpp"
#include "template/calendar.hpp"
#include "template/containers.hpp"
#include "template/dates.hpp"
#include "template/formatting.hpp"
#include "template/operators.hpp"
#include "template/printing.hpp"
#include "template/strings.hpp"
#include "template/unicode.hpp"

namespace etesian::templates {
namespace {

/// As `printed`, for the filters that keep the type of a subclass of `str`.
std::string plain_text(const Value& value) {
  decline_unless(!value.is<Markup>() && !value.is<EnumMember>());
  return printed(value);
}

/// The number in a text, or nothing if Python surely finds none there.
std::optional<Value> number_in(std::string_view written) {
  std::string_view text = trim(written);
  decline_unless(is_ascii(text));
  if (text.find_first_of("0123456789") == std::string_view::npos) {
    decline_unless(lower(text).find("inf") == std::string::npos && lower(text).find("nan") == std::string::npos);
    return std::nullopt;
  }
  if (const auto integer = parse_integer(text); integer && !text.starts_with("-0")) return Integer{*integer};
  double real = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), real);
  decline_unless(error == std::errc() && end == text.end() && text.find_first_of(".eE") != std::string_view::npos);
  return real;
}

std::optional<Value> as_number(const Value& value) {
  if (value.is<None>()) return std::nullopt;
  if (const auto* flag = value.get_if<bool>()) return *flag ? 1 : 0;
  return is_number(value) ? value : number_in(value.as<std::string>());
}

Value int_filter(const Value& value, const Arguments& arguments) {
  const auto [fallback] = arguments.bind({{"default", 0}});
  const std::optional<Value> number = as_number(value);
  if (!number || number->is<Integer>()) return number.value_or(fallback);
  decline_unless(std::abs(number->as<double>()) < 9e18);
  return static_cast<Integer>(number->as<double>());
}

Value float_filter(const Value& value, const Arguments& arguments) {
  const auto [fallback] = arguments.bind({{"default", 0.0}});
  const std::optional<Value> number = as_number(value);
  return number ? to_real(*number) : fallback;
}

Value round_filter(const Value& value, const Arguments& arguments) {
  const auto [precision, method] = arguments.bind({{"precision", 0}, {"method", "common"}});
  const Integer decimals = precision.as<Integer>();
  decline_unless(decimals >= 0 && decimals <= 15 && is_number(value));
  const auto& how = method.as<std::string>();
  if (how == "common") {
    if (value.is<Integer>()) return value;
    return std::stod(with_decimals(value.as<double>(), static_cast<int>(decimals)));
  }
  decline_unless(how == "ceil" || how == "floor");
  const Value scale = apply_arithmetic("**", 10, decimals);
  const double scaled = to_real(apply_arithmetic("*", value, scale));
  return apply_arithmetic("/", int_filter(how == "ceil" ? std::ceil(scaled) : std::floor(scaled), {}), scale);
}

Value abs_filter(const Value& value, const Arguments& arguments) {
  arguments.expect_none();
  if (const auto* real = value.get_if<double>()) return std::abs(*real);
  return value.as<Integer>() < 0 ? apply_unary("-", value) : value;
}

Value default_filter(const Value& value, const Arguments& arguments) {
  const auto [fallback, if_false] = arguments.bind({{"default_value", ""}, {"boolean", false}});
  return value.is<Undefined>() || (is_true(if_false) && !is_true(value)) ? fallback : value;
}

Value replace_filter(const Value& value, const Arguments& arguments) {
  const auto [from, to, limit] = arguments.bind({{"old"}, {"new"}, {"count", -1}});
  return call_string_method(printed(value), "replace", {{printed(from), printed(to), limit}});
}

Value trim_filter(const Value& value, const Arguments& arguments) {
  return call_string_method(plain_text(value), "strip", {{arguments.bind({{"chars", None{}}})[0]}});
}

Value format_filter(const Value& value, const Arguments& arguments) {
  decline_unless(arguments.keywords.empty());
  return percent_format(plain_text(value), Value(arguments.positional, Sequence::Kind::Tuple));
}

Value join_filter(const Value& value, const Arguments& arguments) {
  std::vector<Value> items = elements(value);
  for (Value& item : items) item = printed(item);
  Arguments parts;
  parts.positional.emplace_back(std::move(items));
  return call_string_method(printed(arguments.bind({{"d", ""}})[0]), "join", parts);
}

Value map_filter(const Value& value, const Arguments& arguments) {
  // With arguments, each item could grow as large as they are.
  const auto& name = arguments.only().as<std::string>();
  const FilterFunction filter = filter_named(name);
  std::vector<Value> items = elements(value);
  for (Value& item : items) item = filter(item, {});
  return {std::move(items), Sequence::Kind::Lazy};
}

/// Jinja2 sorts text without regard to case.
std::vector<Value> sorted_elements(const Value& value, bool descending) {
  std::vector<std::pair<Value, Value>> keyed;
  for (Value& item : elements(value)) {
    Value key = item.is<std::string>() ? call_string_method(item.as<std::string>(), "lower") : item;
    decline_unless(key.is<std::string>() || is_number(key));
    keyed.emplace_back(std::move(key), std::move(item));
  }
  std::ranges::stable_sort(keyed, [&](const auto& left, const auto& right) {
    return apply_comparison(descending ? ">" : "<", left.first, right.first);
  });
  std::vector<Value> items;
  items.reserve(keyed.size());
  for (auto& pair : keyed) items.push_back(std::move(pair.second));
  return items;
}

Value sort_filter(const Value& value, const Arguments& arguments) {
  return sorted_elements(value, arguments.bind({{"reverse", false}})[0].as<bool>());
}

Value first_or_undefined(const std::vector<Value>& items) { return items.empty() ? Undefined{} : items.front(); }

Value sum_of(const Value& value) {
  // Python's versions add floats with different rounding.
  Value sum = 0;
  for (const Value& item : elements(value)) sum = apply_arithmetic("+", sum, item.as<Integer>());
  return sum;
}

Value stamp_of(const Value& value, std::string_view name) {
  if (value.is<None>()) return value;
  if (!value.is<Date>()) return date_stamp(value.as<DateTime>(), name);
  decline_unless(name.starts_with("ds"));
  return date_stamp(naive_date({value.as<Date>().day}), name);
}

/// A filter that takes no arguments, from a function of its value.
template <class Function>
FilterFunction unary(Function /*function*/) {
  return [](const Value& value, const Arguments& arguments) -> Value {
    arguments.expect_none();
    return Function{}(value);
  };
}

using FilterTable = std::map<std::string_view, FilterFunction>;

FilterFunction look_up_filter(const FilterTable& table, std::string_view name) {
  const auto found = table.find(name);
  decline_unless(found != table.end());
  return found->second;
}

bool is_divisible(const Value& value, const Value& by) {
  return apply_arithmetic("%", value.as<Integer>(), by).as<Integer>() == 0;
}

/// For the tests of a type, which the objects of the context might pass in ways that are not modelled.
const Value& known_data(const Value& value) {
  decline_unless(!value.is<Object>() && !value.is<Markup>() && !value.is<EnumMember>());
  return value;
}

}  // namespace

FilterFunction filter_named(std::string_view name) {
  static const FilterTable filters = {
      {"abs", abs_filter},
      {"capitalize", unary([](const Value& value) { return call_string_method(plain_text(value), "capitalize"); })},
      {"count", unary([](const Value& value) { return length_of(value); })},
      {"d", default_filter},
      {"default", default_filter},
      {"ds", unary([](const Value& value) { return stamp_of(value, "ds"); })},
      {"ds_nodash", unary([](const Value& value) { return stamp_of(value, "ds_nodash"); })},
      {"first", unary([](const Value& value) { return first_or_undefined(elements(value)); })},
      {"float", float_filter},
      {"format", format_filter},
      {"int", int_filter},
      {"join", join_filter},
      {"last", unary([](const Value& value) { return data_item(value, -1); })},
      {"length", unary([](const Value& value) { return length_of(value); })},
      {"list", unary([](const Value& value) { return elements(value); })},
      {"lower", unary([](const Value& value) { return call_string_method(plain_text(value), "lower"); })},
      {"map", map_filter},
      {"max", unary([](const Value& value) { return first_or_undefined(sorted_elements(value, true)); })},
      {"min", unary([](const Value& value) { return first_or_undefined(sorted_elements(value, false)); })},
      {"replace", replace_filter},
      {"round", round_filter},
      {"safe",
       unary([](const Value& value) { return Markup{value.is<Markup>() ? printed(value) : plain_text(value)}; })},
      {"sort", sort_filter},
      {"string", unary([](const Value& value) { return plain_text(value); })},
      {"sum", unary([](const Value& value) { return sum_of(value); })},
      {"tojson", unary([](const Value& value) { return Markup{printed_as_json(value)}; })},
      {"trim", trim_filter},
      {"ts", unary([](const Value& value) { return stamp_of(value, "ts"); })},
      {"ts_nodash", unary([](const Value& value) { return stamp_of(value, "ts_nodash"); })},
      {"ts_nodash_with_tz", unary([](const Value& value) { return stamp_of(value, "ts_nodash_with_tz"); })},
      {"upper", unary([](const Value& value) { return call_string_method(plain_text(value), "upper"); })},
  };
  return look_up_filter(filters, name);
}

FilterFunction test_named(std::string_view name) {
  static const FilterTable tests = {
      {"defined", unary([](const Value& value) { return !value.is<Undefined>(); })},
      {"divisibleby", [](const Value& value, const Arguments& by) -> Value { return is_divisible(value, by.only()); }},
      {"even", unary([](const Value& value) { return is_divisible(value, 2); })},
      {"false", unary([](const Value& value) { return value.is<bool>() && !value.as<bool>(); })},
      {"mapping", unary([](const Value& value) { return known_data(value).is<Dict>(); })},
      {"none", unary([](const Value& value) { return value.is<None>(); })},
      {"number", unary([](const Value& value) { return is_number(value) || value.is<bool>(); })},
      {"odd", unary([](const Value& value) { return !is_divisible(value, 2); })},
      {"string", unary([](const Value& value) { return known_data(value).is<std::string>(); })},
      {"true", unary([](const Value& value) { return value.is<bool>() && value.as<bool>(); })},
      {"undefined", unary([](const Value& value) { return value.is<Undefined>(); })},
  };
  return look_up_filter(tests, name);
}

}  // namespace etesian::templates
