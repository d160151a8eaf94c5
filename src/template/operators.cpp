#include "template/operators.hpp"

#include <algorithm>
#include <limits>

#include "template/calendar.hpp"
#include "template/containers.hpp"
#include "template/dates.hpp"
#include "template/formatting.hpp"

namespace etesian::templates {
namespace {

Integer integer_power(Integer base, Integer exponent) {
  // Jinja2 writes a negative constant into Python without parentheses, where the sign then applies last.
  decline_unless(base >= 0 && exponent >= 0 && exponent < 64);
  Integer result = 1;
  while (exponent-- > 0) decline_unless(!__builtin_mul_overflow(result, base, &result));
  return result;
}

Integer integer_arithmetic(std::string_view symbol, Integer left, Integer right) {
  if (symbol == "**") return integer_power(left, right);
  if (symbol == "//" || symbol == "%") {
    decline_unless(right != 0 && left != std::numeric_limits<Integer>::min());
    // Python rounds down, and C++ towards zero.
    const bool rounded_up = left % right != 0 && (left < 0) != (right < 0);
    if (symbol == "//") return left / right - (rounded_up ? 1 : 0);
    return left % right + (rounded_up ? right : 0);
  }
  Integer result = 0;
  if (symbol == "+") decline_unless(!__builtin_add_overflow(left, right, &result));
  if (symbol == "-") decline_unless(!__builtin_sub_overflow(left, right, &result));
  if (symbol == "*") decline_unless(!__builtin_mul_overflow(left, right, &result));
  return result;
}

double real_arithmetic(std::string_view symbol, double left, double right) {
  if (symbol == "+") return left + right;
  if (symbol == "-") return left - right;
  if (symbol == "*") return left * right;
  decline_unless(symbol == "/" && right != 0);
  return left / right;
}

Value text_arithmetic(std::string_view symbol, const std::string& text, const Value& right) {
  if (symbol == "+") return text + right.as<std::string>();
  if (symbol == "%") return percent_format(text, right);
  decline_unless(symbol == "*" && !text.empty());
  decline_unless(right.as<Integer>() <= static_cast<Integer>(max_text_size / text.size()));
  const size_t size = text.size() * static_cast<size_t>(std::max<Integer>(right.as<Integer>(), 0));
  std::string repeated = text;
  while (repeated.size() < size) repeated += repeated;
  repeated.resize(size);
  return repeated;
}

Value date_difference(const DateTime& left, const DateTime& right) {
  const TimeZone utc = cctz::utc_time_zone();
  decline_unless(left.kind == right.kind && left.zone == utc && right.zone == utc);
  const Duration length = left.instant - right.instant;
  if (left.kind == DateTime::Kind::Naive) return TimeDelta{length};
  // pendulum goes through a float of seconds.
  decline_unless(std::chrono::abs(length) < std::chrono::years(30));
  return Period{length};
}

Value temporal_arithmetic(std::string_view symbol, const Value& left, const Value& right) {
  if (symbol == "*") return TimeDelta{times(right.as<Integer>(), left.as<TimeDelta>().length)};
  if (symbol == "-" && right.is<DateTime>()) return date_difference(left.as<DateTime>(), right.as<DateTime>());
  decline_unless(symbol == "+" || symbol == "-");
  if (right.is<DateTime>()) return shifted(right.as<DateTime>(), left.as<TimeDelta>().length);
  const Duration by = right.as<TimeDelta>().length * (symbol == "+" ? 1 : -1);
  if (const auto* delta = left.get_if<TimeDelta>()) return TimeDelta{times(1, delta->length + by)};
  if (const auto* date = left.get_if<Date>()) {
    decline_unless(by % std::chrono::days(1) == Duration::zero());
    return Date{cctz::civil_day(wall_time(shifted(naive_date({date->day}), by)).clock)};
  }
  return shifted(left.as<DateTime>(), by);
}

}  // namespace

Value apply_unary(std::string_view symbol, const Value& operand) {
  if (symbol == "not") return !is_true(operand);
  decline_unless(is_number(operand) || operand.is<TimeDelta>());
  return symbol == "+" ? operand : apply_arithmetic("*", operand, -1);
}

Value apply_arithmetic(std::string_view symbol, const Value& left, const Value& right) {
  if (left.is<Integer>() && right.is<Integer>() && symbol != "/") {
    return integer_arithmetic(symbol, left.as<Integer>(), right.as<Integer>());
  }
  if (is_number(left)) return real_arithmetic(symbol, to_real(left), to_real(right));
  if (const auto* text = left.get_if<std::string>()) return text_arithmetic(symbol, *text, right);
  if (is_temporal(left)) return temporal_arithmetic(symbol, left, right);

  const auto& first = left.as<Sequence>();
  const auto& second = right.as<Sequence>();
  decline_unless(symbol == "+" && first.kind == second.kind && first.kind != Sequence::Kind::Lazy);
  std::vector<Value> items = *first.items;
  items.insert(items.end(), second.items->begin(), second.items->end());
  return {std::move(items), first.kind};
}

bool apply_comparison(std::string_view symbol, const Value& left, const Value& right) {
  if (symbol == "==" || symbol == "!=") return are_equal(left, right) == (symbol == "==");
  if (symbol == "in" || symbol == "not in") return contains(right, left) == (symbol == "in");
  const std::partial_ordering ordering = order(left, right);
  if (std::is_eq(ordering)) return symbol.ends_with('=');
  return std::is_lt(ordering) == symbol.starts_with('<');
}

}  // namespace etesian::templates
