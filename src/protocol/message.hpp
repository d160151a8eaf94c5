#pragma once

#include <ranges>

#include "base/described.hpp"

namespace etesian {

/// A struct that goes between processes, which may be of different releases. Its last member is `Json others`.
///
/// In JSON an empty member (false, "", [], nothing) is left out. What the struct has no place for, such as a null or a
/// member from a newer release, is kept in `others` and written back, so a message is passed on as it came.
template <class T>
concept Message = Described<T> && requires(T message) {
  message.others;
};

/// For a member that is written as null when it is empty.
template <class T>
using Nullable = std::optional<T>;

template <class T>
[[nodiscard]] bool is_left_out(const T& member) {
  if constexpr (std::same_as<T, Json>) {
    return member.is_null();
  } else if constexpr (std::ranges::range<T>) {
    return member.empty();
  } else if constexpr (std::same_as<T, bool> || requires { member.has_value(); }) {
    return !member;
  } else {
    return false;
  }
}

/// A member that is named after a keyword ends in an underscore, which JSON does not have.
[[nodiscard]] inline std::string name_in_json(std::string name) {
  if (name.ends_with('_')) name.pop_back();
  return name;
}

/// As `json.get<T>()`, but large members such as documents and XComs are moved and not copied.
template <Message T>
[[nodiscard]] T read_message(Json json) {
  T message;
  for_each_member(message, [&]<class Member>(const char* name, Member& member) {
    const auto found = json.find(name_in_json(name));
    if (found == json.end() || found->is_null()) return;
    if constexpr (std::same_as<Member, Json>) {
      member = std::move(*found);
    } else {
      member = found->template get<Member>();
    }
    if (!is_left_out(member)) json.erase(found);
  });
  message.others = std::move(json.get_ref<Json::object_t&>());
  return message;
}

}  // namespace etesian

template <etesian::Message T>
struct nlohmann::adl_serializer<T> {
  static void to_json(etesian::Json& json, const T& message) {
    json = etesian::Json::object();
    // An object that grows copies all that it holds.
    json.get_ref<etesian::Json::object_t&>().reserve(message.others.size() + 16);
    if (message.others.is_object()) json.update(message.others);
    etesian::for_each_member(message, [&](const char* name, const auto& member) {
      if (!etesian::is_left_out(member)) json[etesian::name_in_json(name)] = member;
    });
  }
  static void from_json(const etesian::Json& json, T& message) { message = etesian::read_message<T>(json); }
};
