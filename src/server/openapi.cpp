#include "server/openapi.hpp"

#include <set>

#include "base/text.hpp"

namespace etesian::api {
namespace {

Json content_of(const char* type, Json schema) {
  return Json::object({{type, Json::object({{"schema", std::move(schema)}})}});
}

Json parameters_of(const Route& route) {
  static const std::set<std::string> integers{"asset_alias_id",  "asset_id",        "backfill_id",
                                              "event_log_id",    "import_error_id", "map_index",
                                              "task_try_number", "try_number",      "version_number"};
  Json parameters = Json::array();
  const auto add = [&](const Field& one, const char* place) {
    parameters.push_back(
        {{"name", one.name}, {"in", place}, {"required", one.is_required}, {"schema", schema_of(one, false)}});
  };
  for (const std::string& segment : split(route.path, '/')) {
    if (!segment.starts_with('{')) continue;
    const std::string name = segment.substr(1, segment.find_first_of("*}") - 1);
    add((integers.contains(name) ? field::integer(name) : field::text(name)).required(), "path");
  }
  for (const Field& one : route.query) add(one, "query");
  return parameters;
}

Json operation_of(const Route& route) {
  Json operation{{"operationId", route.name},
                 {"summary", route.summary},
                 {"x-role", route.role},
                 {"parameters", parameters_of(route)}};
  if (route.role == Role::Anyone) operation["security"] = Json::array();
  if (!route.body.empty()) {
    operation["requestBody"] = {
        {"required", std::ranges::any_of(route.body, &Field::is_required)},
        {"content", content_of("application/json", schema_of(field::object("", route.body), false))}};
  }
  Json success{{"description", "Done"}};
  if (!route.reply.empty())
    success["content"] = content_of("application/json", schema_of(field::object("", route.reply), true));
  operation["responses"][std::to_string(route.status)] = std::move(success);
  for (const char* statuses : {"4XX", "503"}) operation["responses"][statuses]["$ref"] = "#/components/responses/Error";
  return operation;
}

}  // namespace

Json describe_routes(const Routes& routes, const std::string& base_path) {
  Json description = Json::parse(R"({
    "openapi": "3.1.0",
    "info": {
      "title": "etesian",
      "description": "Airflow 3.1's REST API, and etesian's own routes under /api/v2/etesian. A reply's schema lists its chief members."
    },
    "security": [{"token": []}],
    "components": {
      "securitySchemes": {"token": {"type": "http", "scheme": "bearer", "description": "From POST /auth/token."}},
      "responses": {
        "Error": {
          "description": "Why not, in words; for a 422, a list of the faults and where they are.",
          "content": {"application/json": {"schema": {
            "type": "object", "required": ["detail"], "properties": {"detail": {"type": ["string", "array"]}}
          }}}
        }
      }
    }
  })");
  description["info"]["version"] = ETESIAN_VERSION;
  if (!base_path.empty()) description["servers"].push_back(Json::object({{"url", base_path}}));
  for (const Route& route : routes) {
    // The UI's pages and files are no part of the API.
    if (route.path.starts_with("/{") || route.path.starts_with("/static/")) continue;
    std::string path = route.path;
    std::erase(path, '*');
    description["paths"][path][lower(route.method)] = operation_of(route);
  }
  return description;
}

}  // namespace etesian::api
