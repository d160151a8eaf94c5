#pragma once

#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <typeinfo>
#include <utility>
#include <vector>

#include "etesian/errors.hpp"

namespace etesian::inline v1 {

class Value;

/// How a type is stored as JSON. Specialise it for a type that ETESIAN_MEMBERS cannot describe.
///
///   template <>
///   struct etesian::Codec<Money> {
///     static std::string name() { return "Money"; }
///     static Value write(const Money& money) { return Value::of(money.cents()); }
///     static Money read(const Value& value) { return Money::from_cents(value.as<long>()); }
///   };
template <class T>
struct Codec {};

/// bool, a number, std::string, Value, a struct with ETESIAN_MEMBERS, or a std::vector, std::optional or
/// std::map<std::string, ...> of those.
template <class T>
concept Storable = requires {
  Codec<T>::name();
};

namespace detail {
struct Access;

template <class T>
constexpr bool check_storable() {
  static_assert(Storable<T>,
                "etesian: this type cannot be passed between tasks; use bool, a number, std::string, a std::vector, "
                "std::optional or std::map of those, or a struct whose members are listed with ETESIAN_MEMBERS");
  return Storable<T>;
}
}  // namespace detail

/// Any JSON value, for data whose shape is not known. It never changes, and is cheap to copy.
///
///   int limit = context.conf()["limits"][0].as<int>();
class Value {
 public:
  using List = std::vector<Value>;
  using Object = std::vector<std::pair<std::string, Value>>;

  /// Null.
  Value();
  Value(const Value&);
  Value& operator=(const Value&);
  ~Value();

  ///   Value::of(std::vector{1, 2}).json() == "[1,2]"
  template <class T>
  [[nodiscard]] static Value of(const T& value) {
    if constexpr (std::is_convertible_v<const T&, const char*>) {
      return of_text(value);
    } else if constexpr (detail::check_storable<T>()) {
      return Codec<T>::write(value);
    } else {
      return {};
    }
  }
  ///   Value::parse(R"({"limit": 3})")
  [[nodiscard]] static Value parse(const std::string& json);

  /// Throws a ValueError that says which part does not fit. Nothing is converted: "3" and 3.5 are not ints.
  ///
  ///   value.as<std::vector<Row>>()
  template <class T>
  [[nodiscard]] T as() const {
    if constexpr (detail::check_storable<T>()) return Codec<T>::read(*this);
  }
  /// An object's member. One that is absent is null, and so can be read as a std::optional.
  ///
  ///   context.conf()["limit"].as<std::optional<int>>().value_or(10)
  [[nodiscard]] Value operator[](const std::string& name) const;
  /// A list's item.
  ///
  ///   value[0].as<int>()
  [[nodiscard]] Value operator[](size_t index) const;
  ///   if (context.conf()["dry_run"].is_null()) upload();
  [[nodiscard]] bool is_null() const;
  ///   std::cout << value.json();
  [[nodiscard]] std::string json() const;

 private:
  template <class>
  friend struct Codec;
  friend struct detail::Access;

  static Value of_bool(bool value);
  static Value of_signed(long long value);
  static Value of_unsigned(unsigned long long value);
  static Value of_number(double value);
  static Value of_text(const std::string& value);
  static Value of_list(const List& items);
  static Value of_object(const Object& members);

  // `wanted` gives the type's name, should the value not fit.
  using Name = std::string (*)();
  bool to_bool() const;
  long long to_signed(long long lowest, long long highest, Name wanted) const;
  unsigned long long to_unsigned(unsigned long long highest, Name wanted) const;
  double to_number(Name wanted) const;
  std::string to_text() const;
  size_t count_items(Name wanted) const;
  Object to_members(Name wanted) const;
  void require_object(Name wanted) const;
  [[noreturn]] void refuse(const std::string& wanted) const;

  /// Null for a member that is absent.
  std::shared_ptr<const void> json_;
  /// From the outermost value, as in "rows[2].id".
  std::string path_;
};

namespace detail {

std::string name_of(const std::type_info& type);

/// ETESIAN_MEMBERS declares `etesian_visit` beside the struct.
struct IgnoreMember {
  template <class Pointer>
  void operator()(const char* /*name*/, Pointer /*member*/) const {}
};
template <class T>
concept Listed = requires(const T* type) {
  etesian_visit(type, IgnoreMember{});
};

template <class T>
constexpr bool is_vector = false;
template <class T>
constexpr bool is_vector<std::vector<T>> = true;
template <class T>
constexpr bool is_optional = false;
template <class T>
constexpr bool is_optional<std::optional<T>> = true;

/// What the DAG document and error messages say of a C++ type.
struct Type {
  std::string name = "void";
  /// As JSON Schema names it; "" if it may be anything.
  const char* json = "";
  bool may_be_missing = false;
  std::vector<std::string> members{};
};

template <class T>
Type type_of() {
  Type type;
  if constexpr (is_optional<T>) {
    type = type_of<typename T::value_type>();
    type.may_be_missing = true;
  } else if constexpr (Listed<T>) {
    etesian_visit(static_cast<const T*>(nullptr), [&](const char* name, auto) { type.members.emplace_back(name); });
    type.json = "object";
  } else {
    type.json = std::is_same_v<T, bool>          ? "boolean"
                : std::is_integral_v<T>          ? "integer"
                : std::is_floating_point_v<T>    ? "number"
                : std::is_same_v<T, std::string> ? "string"
                : is_vector<T>                   ? "array"
                                                 : "";
    type.may_be_missing = std::is_same_v<T, Value>;
  }
  if constexpr (!std::is_void_v<T>) {
    if constexpr (check_storable<T>()) type.name = Codec<T>::name();
  }
  return type;
}

}  // namespace detail

template <>
struct Codec<Value> {
  static std::string name() { return "Value"; }
  static Value write(const Value& value) { return value; }
  static Value read(const Value& value) { return value; }
};

template <>
struct Codec<std::string> {
  static std::string name() { return "std::string"; }
  static Value write(const std::string& text) { return Value::of_text(text); }
  static std::string read(const Value& value) { return value.to_text(); }
};

template <class T>
requires std::is_arithmetic_v<T>
struct Codec<T> {
  static std::string name() { return detail::name_of(typeid(T)); }
  static Value write(T number) {
    if constexpr (std::is_same_v<T, bool>) {
      return Value::of_bool(number);
    } else if constexpr (std::is_floating_point_v<T>) {
      return Value::of_number(static_cast<double>(number));
    } else if constexpr (std::is_signed_v<T>) {
      return Value::of_signed(number);
    } else {
      return Value::of_unsigned(number);
    }
  }
  static T read(const Value& value) {
    using Limits = std::numeric_limits<T>;
    if constexpr (std::is_same_v<T, bool>) {
      return value.to_bool();
    } else if constexpr (std::is_floating_point_v<T>) {
      return static_cast<T>(value.to_number(name));
    } else if constexpr (std::is_signed_v<T>) {
      return static_cast<T>(value.to_signed(Limits::min(), Limits::max(), name));
    } else {
      return static_cast<T>(value.to_unsigned(Limits::max(), name));
    }
  }
};

template <Storable T>
struct Codec<std::optional<T>> {
  static std::string name() { return "std::optional<" + Codec<T>::name() + ">"; }
  static Value write(const std::optional<T>& maybe) { return maybe ? Codec<T>::write(*maybe) : Value(); }
  static std::optional<T> read(const Value& value) {
    if (value.is_null()) return std::nullopt;
    return Codec<T>::read(value);
  }
};

template <Storable T>
struct Codec<std::vector<T>> {
  static std::string name() { return "std::vector<" + Codec<T>::name() + ">"; }
  static Value write(const std::vector<T>& items) {
    Value::List list;
    for (const T& item : items) list.push_back(Codec<T>::write(item));
    return Value::of_list(list);
  }
  static std::vector<T> read(const Value& value) {
    std::vector<T> items;
    for (size_t at = 0, count = value.count_items(name); at < count; ++at) items.push_back(Codec<T>::read(value[at]));
    return items;
  }
};

template <Storable T>
struct Codec<std::map<std::string, T>> {
  static std::string name() { return "std::map<std::string, " + Codec<T>::name() + ">"; }
  static Value write(const std::map<std::string, T>& map) {
    Value::Object members;
    for (const auto& [key, member] : map) members.emplace_back(key, Codec<T>::write(member));
    return Value::of_object(members);
  }
  static std::map<std::string, T> read(const Value& value) {
    std::map<std::string, T> map;
    for (const auto& [key, member] : value.to_members(name)) map.emplace(key, Codec<T>::read(member));
    return map;
  }
};

template <detail::Listed T>
struct Codec<T> {
  static std::string name() { return etesian_visit(static_cast<const T*>(nullptr), detail::IgnoreMember{}); }
  static Value write(const T& whole) {
    Value::Object members;
    etesian_visit(&whole, [&](const char* key, auto member) { members.emplace_back(key, Value::of(whole.*member)); });
    return Value::of_object(members);
  }
  static T read(const Value& value) {
    value.require_object(name);
    T whole{};
    etesian_visit(&whole, [&]<class Member, class Owner>(const char* key, Member Owner::*member) {
      whole.*member = value[std::string(key)].as<Member>();
    });
    return whole;
  }
};

}  // namespace etesian::inline v1
