#include "server/catalogue.hpp"

#include "config/user_json.hpp"

namespace etesian::api {
namespace {

void redact_members(Json& value, const SecretRules& rules, const Masker& masker) {
  if (value.is_string()) value = masker.mask(value.get_ref<std::string&>());
  if (!value.is_structured()) return;
  for (auto member = value.begin(); member != value.end(); ++member) {
    if (value.is_object() && rules.is_sensitive(member.key()) && !member->is_null()) *member = "***";
    redact_members(*member, rules, masker);
  }
}

void restore_members(Json& given, const Json& shown, const Json& old) {
  if (given == shown) {
    given = old;
  } else if (given.is_object() && shown.is_object()) {
    for (auto member = given.begin(); member != given.end(); ++member) {
      if (shown.contains(member.key())) restore_members(*member, shown[member.key()], old[member.key()]);
    }
  } else if (shown != old && to_python_text(given).find("***") != std::string::npos) {
    throw HttpError(400, "a value was changed around its ***, which would replace the secret; give that value in full");
  }
}

/// The text itself, unless it is a JSON object or list.
Json structure_of(const std::string& text) {
  const Result<Json> parsed = parse_user_json(text);
  return parsed && parsed->is_structured() ? *parsed : Json(text);
}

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

std::string redacted(const Exchange& in, const std::string& name, const std::string& text) {
  const SecretRules rules(in.settings());
  if (!text.empty() && (name == "password" || rules.is_sensitive(name))) return "***";
  const Json whole = structure_of(text);
  Json shown = whole;
  redact_members(shown, rules, in.desk.masker());
  return shown.is_string() ? shown.get<std::string>() : shown == whole ? text : to_python_text(shown, -1, false);
}

std::string unredacted(const Exchange& in, const std::string& name, const std::string& given, const std::string& old) {
  if (given.find("***") == std::string::npos) return given;
  const std::string shown = redacted(in, name, old);
  if (given == shown) return old;
  if (shown == "***" || shown == old) return given;
  Json value = structure_of(given);
  restore_members(value, structure_of(shown), structure_of(old));
  return value.is_string() ? value.get<std::string>() : to_python_text(value, -1, false);
}

}  // namespace etesian::api
