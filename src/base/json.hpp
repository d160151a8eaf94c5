#pragma once

#include <cmath>
#include <concepts>
#include <limits>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "base/instant.hpp"

namespace etesian {

using Json = nlohmann::ordered_json;
template <class Iterator>
using JsonInput = nlohmann::detail::iterator_input_adapter<Iterator>;

/// One line of JSON. Bytes that are not UTF-8 become U+FFFD.
[[nodiscard]] std::string to_text(const Json& value);

/// The member `key`, or `fallback` if it is absent or null.
template <class T>
[[nodiscard]] T member_or(const Json& object, const char* key, T fallback = {}) {
  const auto found = object.find(key);
  return found == object.end() || found->is_null() ? std::move(fallback) : found->template get<T>();
}

template <class T>
[[nodiscard]] std::optional<T> optional_member(const Json& object, const char* key) {
  return member_or<std::optional<T>>(object, key);
}

void to_json(Json& json, const Diagnostic& diagnostic);
void from_json(const Json& json, Diagnostic& diagnostic);

}  // namespace etesian

// Compiled once, in json.cpp, and not again for every layer.
extern template class nlohmann::basic_json<nlohmann::ordered_map>;
extern template class nlohmann::detail::serializer<etesian::Json>;
extern template class nlohmann::detail::parser<etesian::Json, etesian::JsonInput<const char*>>;
extern template class nlohmann::detail::parser<etesian::Json, etesian::JsonInput<std::string::iterator>>;
extern template class nlohmann::detail::parser<etesian::Json, etesian::JsonInput<std::string::const_iterator>>;

/// In JSON an absent value is null, an instant is ISO 8601 text, and a duration is a number of seconds.
template <class T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(etesian::Json& json, const std::optional<T>& value) {
    if (value) json = *value;
  }
  static void from_json(const etesian::Json& json, std::optional<T>& value) {
    value = json.is_null() ? std::nullopt : std::optional<T>(json.get<T>());
  }
};

/// A number that doesn't fit counts as the nearest that does. People write sys.maxsize for "no limit", which would wrap
/// round to -1. An int keeps some room, so that one can be added to it.
template <std::integral T>
requires(sizeof(T) >= sizeof(int)) struct nlohmann::adl_serializer<T> {
  static void to_json(auto& json, T value) { nlohmann::to_json(json, value); }
  static void from_json(const auto& json, T& value) {
    constexpr long double most = std::same_as<T, int> ? 2'000'000'000 : std::numeric_limits<T>::max();
    constexpr long double least = std::is_signed_v<T> ? -most : 0;
    value = static_cast<T>(std::fmin(std::fmax(json.template get<long double>(), least), most));
  }
};

template <>
struct nlohmann::adl_serializer<etesian::Instant> {
  static void to_json(etesian::Json& json, etesian::Instant value);
  static void from_json(const etesian::Json& json, etesian::Instant& value);
};

template <>
struct nlohmann::adl_serializer<etesian::Duration> {
  static void to_json(etesian::Json& json, etesian::Duration value);
  static void from_json(const etesian::Json& json, etesian::Duration& value);
};
