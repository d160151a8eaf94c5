#pragma once

#include <cctz/civil_time.h>

#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/instant.hpp"

namespace etesian {
struct Connection;
}

namespace etesian::templates {

/// Thrown wherever Python would raise, or might do something that is not modelled here.
struct Declined : std::exception {};

[[noreturn]] void decline();

inline void decline_unless(bool sure) {
  if (!sure) decline();
}

/// The most bytes in a template with expressions, in a value, or in the output.
constexpr size_t max_text_size = size_t{4} << 20U;

using Integer = std::int64_t;
using None = std::monostate;

/// A missing name or member. Only the result of an `if` without `else` can be printed.
struct Undefined {
  bool prints_as_nothing = false;
};

/// The result of `tojson`. It escapes whatever is added to it, so it is only printed.
struct Markup {
  std::string text;
};

/// A member of one of Airflow's string enumerations. It equals its text, but may print otherwise.
struct EnumMember {
  std::string text;
  std::string printed;
};

struct DateTime {
  /// Python's own datetime, without a zone or in UTC, lacks pendulum's methods.
  enum class Kind : std::uint8_t { Naive, Standard, Pendulum };

  Instant instant;
  Kind kind = Kind::Pendulum;
  TimeZone zone = cctz::utc_time_zone();
};

struct Date {
  cctz::civil_day day;
};

struct TimeDelta {
  Duration length;
};

/// The difference of two pendulum dates, which shares little but `total_seconds` with a timedelta.
struct Period {
  Duration length;
};

/// An object of the context, whose members are found on demand.
enum class Object : std::uint8_t {
  Dag,
  Task,
  TaskInstance,
  DagRun,
  Var,
  VarValue,
  VarJson,
  Conn,
  Macros,
  DateTimeClass
};

class Value;

struct Sequence {
  /// A generator or a dict's view is Lazy: it can only be iterated.
  enum class Kind : std::uint8_t { List, Tuple, Lazy };

  Kind kind = Kind::List;
  std::shared_ptr<const std::vector<Value>> items;
};

using Members = std::vector<std::pair<std::string, Value>>;

/// Keys are strings, in the order of insertion.
struct Dict {
  std::shared_ptr<const Members> members;
};

/// A Python value. It is immutable, and copies share their containers.
class Value {
 public:
  using Content = std::variant<None, Undefined, bool, Integer, double, std::string, Markup, EnumMember, Sequence, Dict,
                               DateTime, Date, TimeDelta, Period, TimeZone, Object, std::shared_ptr<const Connection>>;

  Value() = default;
  Value(int number) : Value(Integer{number}) {}
  Value(std::string text) : Value(Content(std::move(text))) {}
  Value(Members members);
  Value(std::vector<Value> items, Sequence::Kind kind = Sequence::Kind::List);
  template <class T>
  requires(!std::is_same_v<T, Value> && std::is_constructible_v<Content, T>) Value(T content)
      : Value(Content(std::move(content))) {}
  explicit Value(Content content);

  template <class T>
  [[nodiscard]] const T* get_if() const {
    return std::get_if<T>(&content_);
  }
  template <class T>
  [[nodiscard]] bool is() const {
    return std::holds_alternative<T>(content_);
  }
  /// Declines if the value has another type.
  template <class T>
  [[nodiscard]] const T& as() const {
    decline_unless(is<T>());
    return std::get<T>(content_);
  }

  /// Roughly its bytes, with all that it contains. It never exceeds `max_text_size`.
  [[nodiscard]] size_t weight() const { return weight_; }

 private:
  void add_weight_of(const Value& part);

  Content content_;
  size_t weight_ = 8;
};

[[nodiscard]] const Value* find_member(const Members& members, std::string_view key);

/// As assigning to a Python dict: a key that is there keeps its place.
void set_member(Members& members, std::string key, Value value);

/// Text from outside, which must be UTF-8.
[[nodiscard]] Value checked_text(std::string text);

[[nodiscard]] bool is_number(const Value& value);
/// An int or a float. Declines an int that a float would round.
[[nodiscard]] double to_real(const Value& value);

[[nodiscard]] bool is_true(const Value& value);
[[nodiscard]] bool are_equal(const Value& left, const Value& right);
[[nodiscard]] std::partial_ordering order(const Value& left, const Value& right);

/// What a `for` loop would see.
[[nodiscard]] std::vector<Value> elements(const Value& value);

[[nodiscard]] bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names);

}  // namespace etesian::templates
