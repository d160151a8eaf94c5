#pragma once

#include "server/route.hpp"

// What the routes for Variables, Connections and pools share.
namespace etesian::api {

/// One kind of thing that people define by name.
struct Catalogue {
  /// Such as "Variable". The routes' names and messages are made from it.
  std::string noun;
  /// The member of a body that has the name, and the path's parameter that has it, such as "variable_key*".
  const char *key, *parameter;
  /// The least role that may read one. Changing one takes an Op.
  Role reader = Role::Op;
  /// The body of a POST, the body of a PATCH, and the reply.
  Fields fields, patch_fields, reply;
  /// Whether `put` and `remove` submit commands. Those commit by themselves, so no transaction may be open.
  bool submits_commands = false;

  bool (*has)(const Exchange& in, const std::string& name) = nullptr;
  /// Null if there is none of that name.
  Json (*view)(const Exchange& in, const std::string& name) = nullptr;
  /// Creates it, or changes the members that `entity` has.
  void (*put)(const Exchange& in, const Json& entity) = nullptr;
  void (*remove)(const Exchange& in, const std::string& name) = nullptr;
  /// If there is one, it may refuse a PATCH of `name` before anything is looked up.
  void (*check_patch)(const Exchange& in, const std::string& name) = nullptr;
};

/// Adds the routes that get, create, change and delete one under `path`, and Airflow's bulk request.
void add_catalogue_routes(Routes& routes, const std::string& path, const Catalogue& catalogue);

/// There are no teams. A client that sends back what it has read sends this member too, as null.
[[nodiscard]] inline Field no_team() { return field::text("team_name").at_most(0); }

}  // namespace etesian::api
