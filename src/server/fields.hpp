#pragma once

#include "base/names.hpp"
#include "server/http.hpp"

// What a route takes and gives. One declaration both checks a request and describes it in OpenAPI.
namespace etesian::api {

struct Field;
using Fields = std::vector<Field>;

struct Field {
  enum class Kind { Text, Integer, Number, Flag, Time, Object, Any };

  std::string name;
  Kind kind = Kind::Any;
  std::vector<std::string> choices;
  /// For an object: the only members that it may have. If this is empty, it may have any.
  Fields members;
  bool is_list = false;
  /// Otherwise it may be absent or null.
  bool is_required = false;
  /// For a required member of a reply: it is always there, but may be null.
  bool is_nullable = false;
  Json fallback;
  /// Bound a number, or the length of a text. By default an integer fits an `int`.
  std::optional<long long> minimum, maximum;

  [[nodiscard]] Field list() const;
  [[nodiscard]] Field required() const;
  [[nodiscard]] Field otherwise(Json value) const;
  [[nodiscard]] Field at_least(long long bound) const;
  [[nodiscard]] Field at_most(long long bound) const;
};

[[nodiscard]] Fields operator+(Fields first, const Fields& second);

namespace field {

[[nodiscard]] Field text(std::string name);
[[nodiscard]] Field integer(std::string name);
[[nodiscard]] Field number(std::string name);
[[nodiscard]] Field flag(std::string name);
/// ISO 8601; UTC if it has no offset.
[[nodiscard]] Field instant(std::string name);
[[nodiscard]] Field object(std::string name, Fields members = {});
[[nodiscard]] Field any(std::string name);
[[nodiscard]] Field choice(std::string name, std::vector<std::string> choices);

template <Named E>
[[nodiscard]] Field choice(std::string name) {
  constexpr auto names = names_of(E{});
  return choice(std::move(name), std::vector<std::string>(names.begin(), names.end()));
}

}  // namespace field

/// These return an object with the defaults filled in, or throw a 422. A name that isn't declared is refused.
[[nodiscard]] Json read_query(const Fields& fields, std::string_view text);
[[nodiscard]] Json read_object(const Fields& fields, Json object, std::vector<std::string> where = {"body"});

/// JSON Schema. An `open` object may have further members.
[[nodiscard]] Json schema_of(const Field& field, bool open);

}  // namespace etesian::api
