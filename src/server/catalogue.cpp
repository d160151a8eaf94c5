#include "server/catalogue.hpp"

namespace etesian::api {
namespace {

/// Something that is created over an older one keeps nothing of it.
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
    if (otherwise == "fail") catalogue.expect(in, name, !creates);
    if (otherwise == "overwrite" || catalogue.has(in, name) != creates) due.emplace_back(name, &entity);
  }

  for (const auto& [name, entity] : due) {
    action.at("action") == "delete"
        ? catalogue.remove(in, name)
        : catalogue.put(in, creates ? with_every_field(*entity, catalogue.fields) : *entity);
    done.push_back(name);
  }
}

}  // namespace

void Catalogue::expect(const Exchange& in, const std::string& name, bool expected) const {
  if (has(in, name) == expected) return;
  throw HttpError(expected ? 404 : 409, fmt::format("there is {} {} '{}'", expected ? "no" : "already a", noun, name));
}

Json Catalogue::patch_of(const Exchange& in, const std::string& name) const {
  if (member_or(in.body, key, name) != name)
    throw HttpError(400, fmt::format("the body's {} is not the one in the path", key));
  expect(in, name, true);
  Json patch{{key, name}};
  for (const auto& [member, value] : in.body.items()) {
    if (in.updates(member) && member != key) patch[member] = value;
  }
  return patch;
}

Response Catalogue::apply_actions(const Exchange& in) const {
  Json actions = in.body.at("actions");
  for (Json& action : actions) {
    for (Json& entity : action["entities"]) {
      if (!entity.is_string() || action["action"] != "delete")
        entity = read_object(fields, entity, {"body", "actions", "entities"});
    }
  }
  Json results = Json::object();
  for (const Json& action : actions) {
    Json& result = results[action.at("action").get<std::string>()];
    if (result.is_null()) result = {{"success", Json::array()}, {"errors", Json::array()}};
    try {
      apply_action(*this, in, action, result["success"]);
    } catch (const HttpError& error) {
      result["errors"].push_back({{"error", error.detail}, {"status_code", error.status}});
    }
  }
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

}  // namespace etesian::api
