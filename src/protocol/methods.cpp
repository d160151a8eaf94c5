#include "protocol/methods.hpp"

#include <boost/describe/bases.hpp>
#include <boost/mp11/tuple.hpp>

#include "protocol/message.hpp"

namespace etesian::request {
namespace {

template <class T>
using Bases = boost::describe::describe_bases<T, boost::describe::mod_public>;

template <class Member>
constexpr bool may_be_needed = std::same_as<Member, std::string> || std::same_as<Member, Instant>;

template <class T>
T read_members(const Json& message) {
  T request;
  if constexpr (Described<T>) {
    boost::mp11::mp_for_each<Bases<T>>([&]<class Base>(Base) { message.get_to<typename Base::type>(request); });
    for_each_member(request, [&]<class Member>(const char* name, Member& member) {
      const std::string key = name_in_json(name);
      bool is_needed = false;
      if constexpr (may_be_needed<Member>) is_needed = member == Member{};
      member = is_needed ? message.at(key).get<Member>() : member_or(message, key.c_str(), member);
    });
  }
  return request;
}

template <class T>
Json write_members(const T& request) {
  Json message{{"method", method_for<T>.name}};
  if constexpr (Described<T>) {
    boost::mp11::mp_for_each<Bases<T>>(
        [&]<class Base>(Base) { message.update(Json(static_cast<const typename Base::type&>(request))); });
    const Json defaults = T{};
    for_each_member(request, [&]<class Member>(const char* name, const Member& member) {
      if (may_be_needed<Member> || defaults[name] != Json(member)) message[name_in_json(name)] = member;
    });
  }
  return message;
}

}  // namespace

Method method_of(const Json& message) {
  Method found;
  if (const auto name = message.find("method"); name != message.end() && name->is_string()) {
    boost::mp11::tuple_for_each(methods, [&](const Method& method) {
      if (method.name == name->get_ref<const std::string&>()) found = method;
    });
  }
  return found;
}

Any parse(const Json& message) {
  const auto name = message.at("method").get<std::string>();
  std::optional<Any> request;
  boost::mp11::tuple_for_each(methods, [&]<class T>(const Row<T>& row) {
    if (row.name == name) request = read_members<T>(message);
  });
  if (!request) refuse(name);
  return std::move(*request);
}

Json to_message(const Any& request) {
  return std::visit([](const auto& typed) { return write_members(typed); }, request);
}

void refuse(std::string_view method) {
  throw Failure(fmt::format("'{}' can only be asked by a running task, if at all", method));
}

}  // namespace etesian::request
