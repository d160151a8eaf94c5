#include "server/fields.hpp"

#include <climits>
#include <cmath>

#include "base/text.hpp"
#include "config/known_settings.hpp"
#include "config/user_json.hpp"

namespace etesian::api {
namespace {

using Kind = Field::Kind;
using Where = std::vector<std::string>;

template <class Member, class Value>
Field with_member(Field copy, Member Field::*member, Value value) {
  copy.*member = std::move(value);
  return copy;
}

Where inside(Where where, std::string name) {
  where.push_back(std::move(name));
  return where;
}

const Field& declared(const Fields& fields, const std::string& name, const Where& where) {
  const auto found = std::ranges::find(fields, name, &Field::name);
  if (found != fields.end()) return *found;
  std::vector<std::string> known;
  for (const Field& one : fields) known.push_back(one.name);
  const std::string nearest = suggest(name.substr(0, 100), known);
  throw invalid(inside(where, name), "This route takes no such name" + (nearest.empty() ? "" : "; " + nearest),
                "extra_forbidden");
}

std::pair<long long, long long> bounds_of(const Field& field) {
  return {field.minimum.value_or(INT_MIN), field.maximum.value_or(INT_MAX)};
}

void check_number(const Field& field, Json& value, const Where& where) {
  const bool is_whole = field.kind == Kind::Integer;
  if (!value.is_number() || (is_whole && value.get<double>() != std::floor(value.get<double>()))) {
    throw invalid(where, is_whole ? "It must be an integer" : "It must be a number",
                  is_whole ? "int_parsing" : "float_parsing");
  }
  const auto [least, most] = bounds_of(field);
  if (value.get<double>() < static_cast<double>(least) || value.get<double>() > static_cast<double>(most)) {
    throw invalid(where, fmt::format("It must be from {} to {}", least, most));
  }
  if (is_whole) value = value.get<long long>();
}

void check_text(const Field& field, Json& value, const Where& where) {
  if (!value.is_string()) throw invalid(where, "It must be a string", "string_type");
  const std::string& text = value.get_ref<std::string&>();
  if (!is_utf8_text(text)) throw invalid(where, "It must be UTF-8 text with no NUL", "string_unicode");
  const auto letters = std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
  if (const auto [least, most] = bounds_of(field); letters < least || letters > most) {
    throw invalid(where, letters < least ? fmt::format("It must have at least {}", counted(least, "character"))
                                         : fmt::format("It must have at most {} characters", most));
  }
  if (!field.choices.empty() && std::ranges::count(field.choices, text) == 0) {
    throw invalid(where, fmt::format("It must be one of {}", fmt::join(field.choices, ", ")), "enum");
  }
  if (field.kind != Kind::Time) return;
  const Result<Instant> instant = parse_instant(text);
  if (!instant || !parse_instant(to_iso(*instant))) {
    throw invalid(where, "It must be a time such as 2024-03-05T06:30:00Z", "datetime_parsing");
  }
  value = *instant;
}

void check_item(const Field& field, Json& value, const Where& where) {
  switch (field.kind) {
    case Kind::Text:
    case Kind::Time:
      return check_text(field, value, where);
    case Kind::Integer:
    case Kind::Number:
      return check_number(field, value, where);
    case Kind::Flag:
      if (!value.is_boolean()) throw invalid(where, "It must be true or false", "bool_parsing");
      return;
    case Kind::Object:
      if (!value.is_object()) throw invalid(where, "It must be an object", "dict_type");
      if (!field.members.empty()) value = read_object(field.members, std::move(value), where);
      return;
    case Kind::Any:
      return;
  }
}

/// What doesn't read as its type stays text, for the check to refuse.
Json typed(const Field& field, const std::string& text) {
  if (field.kind == Kind::Integer || field.kind == Kind::Number) {
    if (const auto whole = parse_integer(text)) return *whole;
    if (const auto number = parse_number(text)) return *number;
  } else if (field.kind == Kind::Flag) {
    const std::string word = lower(text);
    if (word == "true" || word == "1" || word == "yes" || word == "on") return true;
    if (word == "false" || word == "0" || word == "no" || word == "off") return false;
  }
  return text;
}

}  // namespace

Field Field::list() const { return with_member(*this, &Field::is_list, true); }
Field Field::required() const { return with_member(*this, &Field::is_required, true); }
Field Field::otherwise(Json value) const { return with_member(*this, &Field::fallback, std::move(value)); }
Field Field::at_least(long long bound) const { return with_member(*this, &Field::minimum, bound); }
Field Field::at_most(long long bound) const { return with_member(*this, &Field::maximum, bound); }

Fields operator+(Fields first, const Fields& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

namespace field {

Field text(std::string name) { return {std::move(name), Kind::Text}; }
Field integer(std::string name) { return {std::move(name), Kind::Integer}; }
Field number(std::string name) { return {std::move(name), Kind::Number}; }
Field flag(std::string name) { return {std::move(name), Kind::Flag}; }
Field instant(std::string name) { return {std::move(name), Kind::Time}; }
Field object(std::string name, Fields members) { return {std::move(name), Kind::Object, {}, std::move(members)}; }
Field any(std::string name) { return {std::move(name), Kind::Any}; }
Field choice(std::string name, std::vector<std::string> choices) {
  return {std::move(name), Kind::Text, std::move(choices)};
}

}  // namespace field

Json read_query(const Fields& fields, std::string_view text) {
  Json object = Json::object();
  for (const auto& [name, value] : parse_query(text)) {
    const Field& one = declared(fields, name, {"query"});
    if (one.is_list) {
      object[name].push_back(typed(one, value));
    } else {
      object[name] = typed(one, value);
    }
  }
  return read_object(fields, std::move(object), {"query"});
}

Json read_object(const Fields& fields, Json object, std::vector<std::string> where) {
  if (!object.is_object()) throw invalid(where, "It must be a JSON object", "dict_type");
  for (auto member = object.begin(); member != object.end(); ++member) {
    const Field& one = declared(fields, member.key(), where);
    const Where here = inside(where, one.name);
    if (member->is_null() && !one.is_required) continue;
    if (!one.is_list) {
      check_item(one, *member, here);
    } else if (member->is_array()) {
      for (Json& item : *member) check_item(one, item, here);
    } else {
      throw invalid(here, "It must be a list", "list_type");
    }
  }
  for (const Field& one : fields) {
    if (one.is_required && !object.contains(one.name))
      throw invalid(inside(where, one.name), "Field required", "missing");
    if (!one.fallback.is_null() && object[one.name].is_null()) object[one.name] = one.fallback;
  }
  return object;
}

Json schema_of(const Field& field, bool open) {
  constexpr std::array types{"string", "integer", "number", "boolean", "string", "object"};
  Json schema = Json::object();
  if (field.kind != Kind::Any) schema["type"] = types.at(static_cast<size_t>(field.kind));
  if (field.kind == Kind::Time) schema["format"] = "date-time";
  if (!field.choices.empty()) schema["enum"] = field.choices;
  if (field.minimum) schema[field.kind == Kind::Text ? "minLength" : "minimum"] = *field.minimum;
  if (field.maximum) schema[field.kind == Kind::Text ? "maxLength" : "maximum"] = *field.maximum;
  for (const Field& member : field.members) {
    Json inner = schema_of(member, open);
    const bool may_be_null = member.is_nullable || !member.is_required;
    if (may_be_null && !inner.empty()) inner = {{"anyOf", Json::array({inner, Json{{"type", "null"}}})}};
    schema["properties"][member.name] = std::move(inner);
    if (member.is_required) schema["required"].push_back(member.name);
    if (!open) schema["additionalProperties"] = false;
  }
  if (field.is_list) schema = {{"type", "array"}, {"items", schema}};
  if (!field.fallback.is_null()) schema["default"] = field.fallback;
  return schema;
}

}  // namespace etesian::api
