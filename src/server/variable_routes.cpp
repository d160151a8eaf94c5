#include "config/user_json.hpp"
#include "ops/definitions.hpp"
#include "server/catalogue.hpp"
#include "server/paging.hpp"
#include "server/shapes.hpp"
#include "server/write_back.hpp"
#include "store/definitions.hpp"

namespace etesian::api {
namespace {

MaskedText masked_value(const Exchange& in, const std::string& key, const std::string& value) {
  return {value, in.context.masker(), SecretRules(in.settings()), key};
}

void put_variable(const Exchange& in, const Json& entity) {
  const std::string key = entity.at("key");
  const auto old_value = [&] { return in.store().variable(key).value_or(Variable{}).value; };
  Variable variable = sealed_variable(in.store(), key).value_or(Variable{key});
  if (entity.contains("description")) {
    variable.description =
        unmasked_if_given(in, "description", optional_member<std::string>(entity, "description"), variable.description);
  }
  if (!entity.contains("value")) {
    variable.value = old_value();
  } else {
    variable.value = entity["value"].is_structured() ? to_python_text(entity["value"], 2) : python_str(entity["value"]);
    // The old value is read only if need be, so that one whose key is lost can be replaced.
    if (has_mask(variable.value))
      variable.value = unmasked("value", variable.value, masked_value(in, key, old_value()));
  }
  save(in.store(), variable);
}

Json variable_view(const Exchange& in, const std::string& key) {
  const std::optional<Variable> variable = in.store().variable(key);
  if (!variable) return nullptr;
  return {{"key", key},
          {"value", masked_value(in, key, variable->value).shown()},
          {"description", variable->description},
          {"team_name", nullptr},
          {"is_encrypted", true}};
}

Response list_variables(Exchange& in) {
  const auto pattern = optional_member<std::string>(in.query, "variable_key_pattern");
  return collection(in, "variables", page_of_sealed_variables(in.store(), pattern, paging_of(in)),
                    [&](const Exchange&, const Variable& sealed) { return variable_view(in, sealed.key); });
}

}  // namespace

void add_variable_routes(Routes& routes) {
  using namespace field;
  const Fields fields{text("key").required().at_least(1).at_most(250), any("value").required(), text("description"),
                      no_team()};
  const Fields variable = shape::of({text("key"), text("value"), flag("is_encrypted")}, {text("description")});
  const std::string all = "/api/v2/variables";
  add_route(routes, "GET", all, "get_variables", Role::Op, "List the stored Variables", list_variables)
      .with_query(paging("id") + Fields{text("variable_key_pattern")})
      .with_reply(shape::list("variables", variable));
  add_catalogue_routes(
      routes, all,
      {.noun = "Variable",
       .key = "key",
       .parameter = "variable_key*",
       .fields = fields,
       .patch_fields = fields,
       .reply = variable,
       .has = [](const Exchange& in, const std::string& key) { return sealed_variable(in.store(), key).has_value(); },
       .view = variable_view,
       .put = put_variable,
       .remove = [](const Exchange& in, const std::string& key) { in.store().delete_variable(key); }});
}

}  // namespace etesian::api
