#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "base/json.hpp"

namespace etesian {

/// An enum that people and files spell by name. Beside it, define `constexpr auto names_of(TheEnum)`, which returns
/// the names in the order of the enumerators.
template <class E>
concept Named = std::is_enum_v<E> && requires(E value) {
  names_of(value);
};

template <Named E>
[[nodiscard]] constexpr std::string_view name_of(E value) {
  return names_of(value)[static_cast<size_t>(value)];
}

template <Named E>
[[nodiscard]] Result<E> parse_name(std::string_view name) {
  constexpr auto names = names_of(E{});
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return static_cast<E>(found - names.begin());
  return Diagnostic{.cause = fmt::format("'{}' is not one of {}", name, fmt::join(names, ", "))};
}

}  // namespace etesian

template <etesian::Named E>
struct nlohmann::adl_serializer<E> {
  static void to_json(etesian::Json& json, E value) { json = etesian::name_of(value); }
  static void from_json(const etesian::Json& json, E& value) {
    value = etesian::parse_name<E>(json.get_ref<const std::string&>()).value();
  }
};
