#include "base/text.hpp"
#include "config/known_settings.hpp"
#include "ops/heartbeat.hpp"
#include "server/metrics.hpp"
#include "server/openapi.hpp"
#include "server/shapes.hpp"
#include "store/writer.hpp"

// What the server says about itself.
namespace etesian::api {
namespace {

/// One process does the work of Airflow's scheduler, triggerer and DAG processor.
constexpr std::array scheduler_parts{"scheduler", "triggerer", "dag_processor"};

Heartbeat heartbeat_or_trouble(const Exchange& in) {
  try {
    // Any query shows whether the database answers.
    std::ignore = writer_token(in.store());
    const Heartbeat heartbeat = read_heartbeat(in.store(), in.settings());
    return heartbeat.is_alive ? heartbeat : Heartbeat{heartbeat.last_beat};
  } catch (const Failure&) {
    return {.can_store = false};
  }
}

Response get_health(Exchange& in) {
  const Heartbeat heartbeat = heartbeat_or_trouble(in);
  const auto status = [](bool is_well) { return is_well ? "healthy" : "unhealthy"; };
  Json body = Json::object();
  body["metadatabase"]["status"] = status(heartbeat.can_store);
  for (const std::string part : scheduler_parts) {
    body[part] = {{"status", status(heartbeat.is_alive)}, {"latest_" + part + "_heartbeat", heartbeat.last_beat}};
  }
  return json_response(std::move(body));
}

/// Clients choose what to send by `version`, so it is that of the Airflow whose API this is.
Response get_version(Exchange& /*in*/) {
  return json_response({{"version", "3.3.2"}, {"git_version", nullptr}, {"etesian_version", ETESIAN_VERSION}});
}

Response get_openapi(Exchange& in) { return json_response(describe_routes(all_routes(), in.base_path())); }

Response settings_response(const Exchange& in, const std::optional<std::string>& only_section,
                           const std::optional<std::string>& only_key) {
  const Settings& settings = in.settings();
  const std::string exposure = lower(settings.text("api", "expose_config"));
  if (exposure != "non-sensitive-only" && parse_flag(exposure) != true)
    throw HttpError(403, "[api] expose_config is off");
  const SecretRules rules(settings);
  Json sections = Json::array();
  for (const auto& [section, keys] : settings.keys()) {
    Json options = Json::array();
    for (const std::string& key : keys) {
      if (only_section.value_or(section) != section || only_key.value_or(key) != key) continue;
      const bool is_secret = is_sensitive_setting({section, key}) || rules.is_sensitive(key);
      options.push_back({{"key", key}, {"value", is_secret ? "< hidden >" : settings.find(section, key).value_or("")}});
    }
    if (!options.empty()) sections.push_back({{"name", section}, {"options", std::move(options)}});
  }
  if (sections.empty()) throw HttpError(404, "there is no such setting");
  return json_response(Json::object({{"sections", std::move(sections)}}));
}

Response get_config(Exchange& in) {
  return settings_response(in, optional_member<std::string>(in.query, "section"), std::nullopt);
}

Response get_config_value(Exchange& in) { return settings_response(in, in.path("section"), in.path("option")); }

}  // namespace

void add_monitor_routes(Routes& routes) {
  using namespace field;
  const Fields status = shape::of({choice("status", {"healthy", "unhealthy"})});
  Fields health{object("metadatabase", status)};
  for (const std::string part : scheduler_parts)
    health.push_back(object(part, status + Fields{instant("latest_" + part + "_heartbeat")}));
  const Fields config = shape::of(
      {object("sections", shape::of({text("name"), object("options", shape::of({text("key"), text("value")})).list()}))
           .list()});
  add_route(routes, "GET", "/api/v2/monitor/health", "get_health", Role::Anyone,
            "Say whether the database and the scheduler are well", get_health)
      .with_reply(shape::of(health));
  add_route(routes, "GET", "/api/v2/version", "get_version", Role::Anyone,
            "Give the versions of the API and of etesian", get_version)
      .with_reply(shape::of({text("version"), text("etesian_version")}));
  add_route(routes, "GET", "/openapi.json", "get_openapi", Role::Anyone, "Describe these routes", get_openapi);
  add_route(routes, "GET", "/metrics", "get_metrics", Role::Viewer,
            "Give figures for Prometheus, which may use Basic authentication", get_metrics);
  add_route(routes, "GET", "/api/v2/config", "get_config", Role::Op, "List the settings", get_config)
      .with_query({text("section")})
      .with_reply(config);
  add_route(routes, "GET", "/api/v2/config/section/{section}/option/{option}", "get_config_value", Role::Op,
            "Get one setting", get_config_value)
      .with_reply(config);
}

}  // namespace etesian::api
