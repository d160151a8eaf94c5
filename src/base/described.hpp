#pragma once

#include <boost/describe/class.hpp>
#include <boost/describe/members.hpp>
#include <boost/mp11/algorithm.hpp>

#include "base/json.hpp"

namespace etesian {

/// A struct that BOOST_DESCRIBE_STRUCT lists. Its members' names are also their names in JSON and in SQL.
template <class T>
concept Described = boost::describe::has_describe_members<T>::value;

/// Calls `visit(name, member)` for each listed member, in order.
template <class T, class Visit>
void for_each_member(T& object, Visit visit) {
  using Members = boost::describe::describe_members<std::remove_const_t<T>, boost::describe::mod_public>;
  boost::mp11::mp_for_each<Members>([&](auto member) { visit(member.name, object.*member.pointer); });
}

}  // namespace etesian

/// A member that is absent or null in JSON keeps its default.
template <etesian::Described T>
struct nlohmann::adl_serializer<T> {
  static void to_json(etesian::Json& json, const T& value) {
    json = etesian::Json::object();
    etesian::for_each_member(value, [&](const char* name, const auto& member) { json[name] = member; });
  }
  static void from_json(const etesian::Json& json, T& value) {
    etesian::for_each_member(value, [&]<class Member>(const char* name, Member& member) {
      const auto found = json.find(name);
      if (found != json.end() && !found->is_null()) member = found->template get<Member>();
    });
  }
};
