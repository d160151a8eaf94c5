#pragma once

#include "server/route.hpp"

// What the routes for Variables, Connections and pools share.
namespace etesian::api {

/// One kind of thing that people define by name.
struct Catalogue {
  /// "Variable".
  const char* noun;
  /// The member of a body that has the name.
  const char* key;
  Fields fields;
  bool (*has)(const Exchange& in, const std::string& name);
  /// Creates it, or changes the members that `entity` has.
  void (*put)(const Exchange& in, const Json& entity);
  void (*remove)(const Exchange& in, const std::string& name);

  /// Throws a 404 or a 409 unless its existence is as `expected`.
  void expect(const Exchange& in, const std::string& name, bool expected) const;
  /// The members of a PATCH that are to be changed, with the name, which must be that of one that exists.
  [[nodiscard]] Json patch_of(const Exchange& in, const std::string& name) const;

  /// Airflow's bulk request: creations, updates and deletions, with each one's result.
  [[nodiscard]] Response apply_actions(const Exchange& in) const;
};

[[nodiscard]] Fields bulk_body();
[[nodiscard]] Fields bulk_reply();

}  // namespace etesian::api
