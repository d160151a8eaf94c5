#include "template/value.hpp"

#include <algorithm>
#include <cmath>

#include "template/unicode.hpp"

namespace etesian::templates {
namespace {

// Members are found by a linear search.
constexpr size_t max_members = 2000;

bool is_plain_data(const Value& value) {
  if (const auto* sequence = value.get_if<Sequence>()) return sequence->kind != Sequence::Kind::Lazy;
  return value.is<None>() || value.is<bool>() || is_number(value) || value.is<std::string>() || value.is<Dict>();
}

bool counts_as_number(const Value& value) { return is_number(value) || value.is<bool>(); }

double numeric_value(const Value& value) {
  return value.is<bool>() ? static_cast<double>(value.as<bool>()) : to_real(value);
}

/// Python compares by the wall clock within a zone, so an hour that happens twice has its own rules.
Instant comparable_instant(const DateTime& date) {
  const auto again = date.zone.lookup(date.zone.lookup(date.instant).cs);
  decline_unless(again.kind == TimeZone::civil_lookup::UNIQUE);
  return date.instant;
}

bool have_equal_members(const Members& left, const Members& right) {
  return left.size() == right.size() && std::ranges::all_of(left, [&](const auto& member) {
           const Value* other = find_member(right, member.first);
           return other != nullptr && are_equal(member.second, *other);
         });
}

}  // namespace

void decline() { throw Declined(); }

Value::Value(Content content) : content_(std::move(content)) {
  if (const auto* text = get_if<std::string>()) weight_ += text->size();
  if (const auto* markup = get_if<Markup>()) weight_ += markup->text.size();
  if (const auto* real = get_if<double>()) decline_unless(std::isfinite(*real));
  decline_unless(weight_ <= max_text_size);
}

Value::Value(Members members) {
  for (const auto& [key, value] : members) {
    weight_ += key.size();
    add_weight_of(value);
  }
  content_ = Dict{std::make_shared<const Members>(std::move(members))};
}

Value::Value(std::vector<Value> items, Sequence::Kind kind) {
  for (const Value& item : items) add_weight_of(item);
  content_ = Sequence{kind, std::make_shared<const std::vector<Value>>(std::move(items))};
}

void Value::add_weight_of(const Value& part) {
  weight_ += part.weight_;
  decline_unless(weight_ <= max_text_size && !part.is<Undefined>());
}

const Value* find_member(const Members& members, std::string_view key) {
  const auto found = std::ranges::find(members, key, &Members::value_type::first);
  return found == members.end() ? nullptr : &found->second;
}

void set_member(Members& members, std::string key, Value value) {
  const auto found = std::ranges::find(members, key, &Members::value_type::first);
  if (found != members.end()) {
    found->second = std::move(value);
  } else {
    decline_unless(members.size() < max_members);
    members.emplace_back(std::move(key), std::move(value));
  }
}

Value checked_text(std::string text) {
  decline_unless(is_utf8(text));
  return text;
}

bool is_number(const Value& value) { return value.is<Integer>() || value.is<double>(); }

double to_real(const Value& value) {
  if (const auto* real = value.get_if<double>()) return *real;
  constexpr Integer exact = Integer{1} << 53U;
  const Integer integer = value.as<Integer>();
  decline_unless(integer >= -exact && integer <= exact);
  return static_cast<double>(integer);
}

bool is_true(const Value& value) {
  if (value.is<DateTime>() || value.is<Date>()) return true;
  if (const auto* object = value.get_if<Object>(); object != nullptr && *object == Object::DagRun) return true;
  decline_unless(is_plain_data(value));
  if (const auto* text = value.get_if<std::string>()) return !text->empty();
  if (const auto* sequence = value.get_if<Sequence>()) return !sequence->items->empty();
  if (const auto* dict = value.get_if<Dict>()) return !dict->members->empty();
  return !value.is<None>() && numeric_value(value) != 0;
}

bool are_equal(const Value& left, const Value& right) {
  if (const auto* member = left.get_if<EnumMember>()) return are_equal(member->text, right);
  if (right.is<EnumMember>()) return are_equal(right, left);
  if (!is_plain_data(left) || !is_plain_data(right) || (counts_as_number(left) && counts_as_number(right))) {
    return std::is_eq(order(left, right));
  }
  if (left.is<std::string>() && right.is<std::string>()) return left.as<std::string>() == right.as<std::string>();
  if (left.is<Dict>() && right.is<Dict>()) {
    return have_equal_members(*left.as<Dict>().members, *right.as<Dict>().members);
  }
  if (left.is<Sequence>() && right.is<Sequence>()) {
    return left.as<Sequence>().kind == right.as<Sequence>().kind &&
           std::ranges::equal(*left.as<Sequence>().items, *right.as<Sequence>().items, are_equal);
  }
  return left.is<None>() && right.is<None>();
}

std::partial_ordering order(const Value& left, const Value& right) {
  if (left.is<Integer>() && right.is<Integer>()) return left.as<Integer>() <=> right.as<Integer>();
  if (counts_as_number(left)) return numeric_value(left) <=> numeric_value(right);
  // UTF-8 sorts as its code points do.
  if (const auto* text = left.get_if<std::string>()) return *text <=> right.as<std::string>();
  if (const auto* delta = left.get_if<TimeDelta>()) return delta->length <=> right.as<TimeDelta>().length;
  if (const auto* date = left.get_if<Date>()) return date->day - right.as<Date>().day <=> 0;
  const auto& first = left.as<DateTime>();
  const auto& second = right.as<DateTime>();
  decline_unless((first.kind == DateTime::Kind::Naive) == (second.kind == DateTime::Kind::Naive));
  return comparable_instant(first) <=> comparable_instant(second);
}

std::vector<Value> elements(const Value& value) {
  if (const auto* sequence = value.get_if<Sequence>()) return *sequence->items;
  std::vector<Value> result;
  if (const auto* dict = value.get_if<Dict>()) {
    for (const auto& member : *dict->members) result.emplace_back(member.first);
  } else {
    decline_unless(value.weight() <= max_text_size / sizeof(Value));
    for (const char32_t point : code_points(value.as<std::string>())) result.emplace_back(to_utf8({&point, 1}));
  }
  return result;
}

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

}  // namespace etesian::templates
