#include <cxxabi.h>

#include <cmath>
#include <cstdlib>

#include "sdk/model.hpp"

namespace etesian::inline v1 {

using detail::Access;
using detail::Json;

BuildError::BuildError(Place where, const std::string& cause, std::string fix)
    : std::logic_error(std::string(where.file) + ":" + std::to_string(where.line) + ": " + cause +
                       (fix.empty() ? "" : "; " + fix)),
      where_(where),
      cause_(cause),
      fix_(std::move(fix)) {}

std::string detail::name_of(const std::type_info& type) {
  if (type == typeid(std::string)) return "std::string";
  const std::unique_ptr<char, void (*)(void*)> name(abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr),
                                                    std::free);
  return name ? name.get() : type.name();
}

Value Access::wrap(Json json) {
  Value value;
  value.json_ = std::make_shared<const Json>(std::move(json));
  return value;
}

const Json& Access::json(const Value& value) {
  static const Json null;
  return value.json_ ? *static_cast<const Json*>(value.json_.get()) : null;
}

Value::Value() = default;
Value::Value(const Value&) = default;
Value& Value::operator=(const Value&) = default;
Value::~Value() = default;

Value Value::parse(const std::string& json) {
  try {
    return Access::wrap(Json::parse(json));
  } catch (const Json::exception& error) {
    throw ValueError(std::string("the text is not JSON: ") + error.what());
  }
}

std::string Value::json() const {
  try {
    return Access::json(*this).dump();
  } catch (const Json::exception& error) {
    throw ValueError(std::string("a string that is not UTF-8 cannot be stored: ") + error.what());
  }
}

bool Value::is_null() const { return Access::json(*this).is_null(); }

Value Value::operator[](const std::string& name) const {
  const Json& object = Access::json(*this);
  if (!object.is_object()) refuse("an object");
  Value member;
  member.path_ = path_.empty() ? name : path_ + "." + name;
  if (const auto found = object.find(name); found != object.end()) member.json_ = {json_, &*found};
  return member;
}

Value Value::operator[](size_t index) const {
  const Json& list = Access::json(*this);
  if (!list.is_array()) refuse("a list");
  Value item;
  item.path_ = path_ + "[" + std::to_string(index) + "]";
  if (index < list.size()) item.json_ = {json_, &list[index]};
  return item;
}

Value Value::of_bool(bool value) { return Access::wrap(value); }
Value Value::of_signed(long long value) { return Access::wrap(value); }
Value Value::of_unsigned(unsigned long long value) { return Access::wrap(value); }
Value Value::of_text(const std::string& value) { return Access::wrap(value); }

Value Value::of_number(double value) {
  if (!std::isfinite(value)) throw ValueError("NaN and infinity cannot be stored, as JSON has neither");
  return Access::wrap(value);
}

Value Value::of_list(const List& items) {
  Json list = Json::array();
  for (const Value& item : items) list.push_back(Access::json(item));
  return Access::wrap(std::move(list));
}

Value Value::of_object(const Object& members) {
  Json::object_t object;
  object.reserve(members.size());
  for (const auto& [name, member] : members) object.emplace_back(name, Access::json(member));
  return Access::wrap(std::move(object));
}

bool Value::to_bool() const {
  if (!Access::json(*this).is_boolean()) refuse("bool");
  return Access::json(*this).get<bool>();
}

long long Value::to_signed(long long lowest, long long highest, Name wanted) const {
  const Json& json = Access::json(*this);
  if (json.is_number_unsigned()) return static_cast<long long>(to_unsigned(highest, wanted));
  if (!json.is_number_integer() || json.get<long long>() < lowest || json.get<long long>() > highest) refuse(wanted());
  return json.get<long long>();
}

unsigned long long Value::to_unsigned(unsigned long long highest, Name wanted) const {
  const Json& json = Access::json(*this);
  const bool is_natural = json.is_number_unsigned() || (json.is_number_integer() && json.get<long long>() >= 0);
  if (!is_natural || json.get<unsigned long long>() > highest) refuse(wanted());
  return json.get<unsigned long long>();
}

double Value::to_number(Name wanted) const {
  if (!Access::json(*this).is_number()) refuse(wanted());
  return Access::json(*this).get<double>();
}

std::string Value::to_text() const {
  if (!Access::json(*this).is_string()) refuse("std::string");
  return Access::json(*this).get<std::string>();
}

size_t Value::count_items(Name wanted) const {
  if (!Access::json(*this).is_array()) refuse(wanted());
  return Access::json(*this).size();
}

Value::Object Value::to_members(Name wanted) const {
  require_object(wanted);
  Object members;
  for (const auto& [name, json] : Access::json(*this).get_ref<const Json::object_t&>()) {
    Value& member = members.emplace_back(name, Value()).second;
    member.json_ = {json_, &json};
    member.path_ = path_.empty() ? name : path_ + "." + name;
  }
  return members;
}

void Value::require_object(Name wanted) const {
  if (!Access::json(*this).is_object()) refuse(wanted());
}

void Value::refuse(const std::string& wanted) const {
  const Json& json = Access::json(*this);
  // A string is shown whole or not at all, since half a secret would not be masked.
  std::string found = json.is_array() ? "a list" : json.is_object() ? "an object" : "a long string";
  if (json.is_null()) {
    found = json_ ? "null" : "missing";
  } else if (!json.is_structured() && (!json.is_string() || json.get_ref<const std::string&>().size() <= 80)) {
    found = std::string("the ") + json.type_name() + " " + json.dump(-1, ' ', false, Json::error_handler_t::replace);
  }
  throw ValueError((path_.empty() ? "it" : "its " + path_) + " is " + found + " where " + wanted + " is needed");
}

}  // namespace etesian::inline v1
