#include "config/user_json.hpp"
#include "server/catalogue.hpp"
#include "server/listing.hpp"
#include "server/shapes.hpp"
#include "server/write_back.hpp"

namespace etesian::api {
namespace {

bool has_variable(const Exchange& in, const std::string& key) {
  return in.database().first<int>(R"(SELECT 1 FROM variable WHERE "key" = ?)", key).has_value();
}

MaskedText masked_value(const Exchange& in, const std::string& key, const std::string& value) {
  return {value, in.context.masker(), SecretRules(in.settings()), key};
}

void put_variable(const Exchange& in, const Json& entity) {
  const std::string key = entity.at("key");
  const auto old_value = [&] { return in.store().variable(key).value_or(Variable{}).value; };
  Variable variable = in.database().first<Variable>(R"(variable WHERE "key" = ?)", key).value_or(Variable{key});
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
  in.store().put_variable(variable);
}

const Catalogue& variables() {
  static const Catalogue catalogue{"Variable",
                                   "key",
                                   {field::text("key").required().at_least(1).at_most(250),
                                    field::any("value").required(), field::text("description")},
                                   has_variable,
                                   put_variable,
                                   [](const Exchange& in, const std::string& key) { in.store().delete_variable(key); }};
  return catalogue;
}

Json variable_view(const Exchange& in, const std::string& key) {
  const std::optional<Variable> variable = in.store().variable(key);
  if (!variable) throw HttpError(404, fmt::format("there is no Variable '{}'", key));
  return {{"key", key},
          {"value", masked_value(in, key, variable->value).shown()},
          {"description", variable->description},
          {"is_encrypted", true}};
}

Response list_variables(Exchange& in) {
  Listing list(in, "variable");
  list.like("variable_key_pattern", R"("key")");
  list.order({{"id", R"("key")"}, {"key", R"("key")"}, {"description", "description"}, {"is_encrypted", "NULL"}},
             R"("key")");
  Json rows = Json::array();
  for (const Variable& sealed : list.page<Variable>()) rows.push_back(variable_view(in, sealed.key));
  return collection("variables", std::move(rows), list.total());
}

Response get_variable(Exchange& in) { return json_response(variable_view(in, in.path("variable_key"))); }

Response create_variable(Exchange& in) {
  Transaction transaction(in.database());
  variables().expect(in, in.body.at("key"), false);
  put_variable(in, in.body);
  transaction.commit();
  return json_response(variable_view(in, in.body.at("key")), 201);
}

Response patch_variable(Exchange& in) {
  Transaction transaction(in.database());
  put_variable(in, variables().patch_of(in, in.path("variable_key")));
  transaction.commit();
  return get_variable(in);
}

Response delete_variable(Exchange& in) {
  variables().expect(in, in.path("variable_key"), true);
  in.store().delete_variable(in.path("variable_key"));
  return no_content();
}

Response change_variables(Exchange& in) {
  Transaction transaction(in.database());
  Response response = variables().apply_actions(in);
  transaction.commit();
  return response;
}

}  // namespace

void add_variable_routes(Routes& routes) {
  using namespace field;
  const Fields variable = shape::of({text("key"), text("value"), flag("is_encrypted")}, {text("description")});
  const std::string all = "/api/v2/variables", one = all + "/{variable_key*}";
  routes.push_back({"GET",
                    all,
                    "get_variables",
                    Role::Op,
                    "List the stored Variables",
                    paging("id") + Fields{text("variable_key_pattern")},
                    {},
                    list_variables,
                    200,
                    shape::list("variables", variable)});
  routes.push_back({"POST",
                    all,
                    "post_variable",
                    Role::Op,
                    "Add a Variable",
                    {},
                    variables().fields,
                    create_variable,
                    201,
                    variable});
  routes.push_back({"PATCH",
                    all,
                    "bulk_variables",
                    Role::Op,
                    "Add, change and delete many Variables",
                    {},
                    bulk_body(),
                    change_variables,
                    200,
                    bulk_reply()});
  routes.push_back({"GET", one, "get_variable", Role::Op, "Get a Variable", {}, {}, get_variable, 200, variable});
  routes.push_back({"PATCH", one, "patch_variable", Role::Op, "Change a Variable", update_mask(), variables().fields,
                    patch_variable, 200, variable});
  routes.push_back({"DELETE", one, "delete_variable", Role::Op, "Delete a Variable", {}, {}, delete_variable, 204});
}

}  // namespace etesian::api
