#include "server/catalogue.hpp"

#include "base/text.hpp"
#include "store/transaction.hpp"

namespace etesian::api {
namespace {

HttpError missing(const Catalogue& catalogue, const std::string& name) {
  return {404, fmt::format("there is no {} '{}'", catalogue.noun, name)};
}

/// Throws a 404 or a 409 unless its existence is as `expected`.
void expect(const Catalogue& catalogue, const Exchange& in, const std::string& name, bool expected) {
  if (catalogue.has(in, name) == expected) return;
  throw expected ? missing(catalogue, name)
                 : HttpError(409, fmt::format("there is already a {} '{}'", catalogue.noun, name));
}

std::string name_in_path(const Catalogue& catalogue, const Exchange& in) {
  return in.path(split(catalogue.parameter, '*').front());
}

/// Makes what `change` reads and writes one transaction, if the kind allows it.
void change_atomically(const Catalogue& catalogue, const Exchange& in, const std::function<void()>& change) {
  if (catalogue.submits_commands) return change();
  in.store().vault().require_key();
  Transaction transaction(in.store());
  change();
  transaction.commit();
}

Response show_entity(const Catalogue& catalogue, const Exchange& in, const std::string& name, int status = 200) {
  Json view = catalogue.view(in, name);
  if (view.is_null()) throw missing(catalogue, name);
  return json_response(std::move(view), status);
}

Response get_entity(const Catalogue& catalogue, const Exchange& in) {
  return show_entity(catalogue, in, name_in_path(catalogue, in));
}

Response create_entity(const Catalogue& catalogue, const Exchange& in) {
  const std::string name = in.body.at(catalogue.key);
  change_atomically(catalogue, in, [&] {
    expect(catalogue, in, name, false);
    catalogue.put(in, in.body);
  });
  return show_entity(catalogue, in, name, 201);
}

Response patch_entity(const Catalogue& catalogue, const Exchange& in) {
  const std::string name = name_in_path(catalogue, in);
  if (catalogue.check_patch != nullptr) catalogue.check_patch(in, name);
  if (member_or(in.body, catalogue.key, name) != name)
    throw HttpError(400, fmt::format("the body's {} is not the one in the path", catalogue.key));
  change_atomically(catalogue, in, [&] {
    expect(catalogue, in, name, true);
    Json patch{{catalogue.key, name}};
    for (const auto& member : in.body.items()) {
      if (in.updates(member.key()) && member.key() != catalogue.key) patch[member.key()] = member.value();
    }
    catalogue.put(in, patch);
  });
  return show_entity(catalogue, in, name);
}

Response delete_entity(const Catalogue& catalogue, const Exchange& in) {
  const std::string name = name_in_path(catalogue, in);
  expect(catalogue, in, name, true);
  catalogue.remove(in, name);
  return no_content();
}

/// Gives each missing member a null or a false, so that what is created over an older one keeps nothing of it.
Json with_every_field(Json entity, const Fields& fields) {
  for (const Field& one : fields) {
    if (entity[one.name].is_null() && one.kind == Field::Kind::Flag) entity[one.name] = false;
  }
  return entity;
}

/// Adds each name to `done` once it has been changed. It changes none if any name is in the way.
void apply_action(const Catalogue& catalogue, const Exchange& in, const Json& action, Json& done) {
  const bool creates = action.at("action") == "create";
  const std::string otherwise = action.at(creates ? "action_on_existence" : "action_on_non_existence");
  std::vector<std::pair<std::string, const Json*>> due;
  for (const Json& entity : action.at("entities")) {
    const std::string name = entity.is_string() ? entity : entity.at(catalogue.key);
    if (otherwise == "fail") expect(catalogue, in, name, !creates);
    if (otherwise == "overwrite" || catalogue.has(in, name) != creates) due.emplace_back(name, &entity);
  }

  for (const auto& [name, entity] : due) {
    action.at("action") == "delete"
        ? catalogue.remove(in, name)
        : catalogue.put(in, creates ? with_every_field(*entity, catalogue.fields) : *entity);
    done.push_back(name);
  }
}

/// Airflow's bulk request: creations, updates and deletions, with each one's result.
Response apply_actions(const Catalogue& catalogue, const Exchange& in) {
  Json actions = in.body.at("actions");
  for (Json& action : actions) {
    for (Json& entity : action["entities"]) {
      if (!entity.is_string() || action["action"] != "delete")
        entity = read_object(catalogue.fields, entity, {"body", "actions", "entities"});
    }
  }
  Json results = Json::object();
  change_atomically(catalogue, in, [&] {
    for (const Json& action : actions) {
      Json& result = results[action.at("action").get<std::string>()];
      if (result.is_null()) result = {{"success", Json::array()}, {"errors", Json::array()}};
      try {
        apply_action(catalogue, in, action, result["success"]);
      } catch (const HttpError& error) {
        result["errors"].push_back({{"error", error.detail}, {"status_code", error.status}});
      }
    }
  });
  return json_response(std::move(results));
}

Fields bulk_body() {
  using namespace field;
  return {
      object("actions", {choice("action", {"create", "update", "delete"}).required(), any("entities").list().required(),
                         choice("action_on_existence", {"fail", "skip", "overwrite"}).otherwise("fail"),
                         choice("action_on_non_existence", {"fail", "skip"}).otherwise("fail")})
          .list()
          .required()};
}

Fields bulk_reply() {
  const Fields result{field::text("success").list().required(), field::object("errors").list().required()};
  return {field::object("create", result), field::object("update", result), field::object("delete", result)};
}

}  // namespace

void add_catalogue_routes(Routes& routes, const std::string& path, const Catalogue& catalogue) {
  const std::string &noun = catalogue.noun, word = lower(noun),
                    one = fmt::format("{}/{{{}}}", path, catalogue.parameter);
  const auto handler = [&](auto* answer) { return std::bind_front(answer, catalogue); };
  add_route(routes, "POST", path, "post_" + word, Role::Op, "Add a " + noun, handler(create_entity))
      .with_body(catalogue.fields)
      .with_status(201)
      .with_reply(catalogue.reply);
  add_route(routes, "PATCH", path, "bulk_" + word + 's', Role::Op, "Add, change and delete many " + noun + 's',
            handler(apply_actions))
      .with_body(bulk_body())
      .with_reply(bulk_reply());
  add_route(routes, "GET", one, "get_" + word, catalogue.reader, "Get a " + noun, handler(get_entity))
      .with_reply(catalogue.reply);
  add_route(routes, "PATCH", one, "patch_" + word, Role::Op, "Change a " + noun, handler(patch_entity))
      .with_query(update_mask())
      .with_body(catalogue.patch_fields)
      .with_reply(catalogue.reply);
  add_route(routes, "DELETE", one, "delete_" + word, Role::Op, "Delete a " + noun, handler(delete_entity))
      .with_status(204);
}

}  // namespace etesian::api
