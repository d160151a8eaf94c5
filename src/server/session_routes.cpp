#include <algorithm>

#include "ops/users.hpp"
#include "server/guard.hpp"
#include "server/shapes.hpp"

namespace etesian::api {
namespace {

long long token_seconds(const Settings& settings) { return settings.integer("api_auth", "jwt_expiration_time"); }

long long session_seconds(const Settings& settings) {
  long long seconds = token_seconds(settings);
  for (const char* key : {"session_lifetime_minutes", "session_max_lifetime_minutes"}) {
    if (const long long minutes = settings.integer("fab", key); minutes > 0) seconds = std::min(seconds, 60 * minutes);
  }
  return seconds;
}

/// Fills in the exchange's user and token, or throws.
void sign_in(Exchange& in, long long seconds) {
  in.user = require_password(in, in.body.at("username"), in.body.at("password"));
  const std::chrono::seconds lifetime(seconds);
  Transaction transaction(in.store());
  in.token = issue_token(in.store(), in.user.username, clock_now() + lifetime);
  log_sign_in(in, "login", in.user.username);
  transaction.commit();
}

Response with_cookie(const Exchange& in, Response response, const std::string& token, long long seconds) {
  const Settings& settings = in.settings();
  const bool is_secure = settings.flag("fab", "cookie_secure") || !settings.text("api", "ssl_cert").empty() ||
                         settings.text("api", "base_url").starts_with("https:");
  const std::string same_site = settings.text("fab", "cookie_samesite");
  response.headers.emplace_back(
      "Set-Cookie",
      fmt::format("{}={}; Path={}/; Max-Age={}; HttpOnly; SameSite={}{}", session_cookie, token, in.base_path(),
                  seconds, same_site.empty() ? "Lax" : same_site, is_secure ? "; Secure" : ""));
  return response;
}

Response create_token(Exchange& in) {
  sign_in(in, token_seconds(in.settings()));
  return json_response({{"access_token", in.token}}, 201);
}

Response get_session(Exchange& in) {
  return json_response({{"username", in.user.username},
                        {"role", in.user.role},
                        {"csrf_token", csrf_token_for(in.token)},
                        {"expires_at", expiry_of_token(in.store(), in.token)},
                        {"timezone", in.settings().default_time_zone().name()},
                        {"version", ETESIAN_VERSION}});
}

Response create_session(Exchange& in) {
  // Another site's form cannot send this type, so it cannot sign a browser in to an account of its choosing.
  if (!in.request.header("content-type").starts_with("application/json")) {
    throw HttpError(415, "send the body as application/json");
  }
  const long long seconds = session_seconds(in.settings());
  sign_in(in, seconds);
  return with_cookie(in, get_session(in), in.token, seconds);
}

Response delete_session(Exchange& in) {
  revoke_token(in.store(), in.token);
  return with_cookie(in, no_content(), "", 0);
}

Response change_own_password(Exchange& in) {
  // Not a 401, which a client would take for the end of its session.
  std::ignore = require_password(in, in.user.username, in.body.at("old_password"), 403);
  change_user(in.store(), in.user.username,
              {.password = in.body.at("new_password").get<std::string>(), .kept_token = in.token});
  return no_content();
}

}  // namespace

void add_session_routes(Routes& routes) {
  using namespace field;
  const Fields credentials{text("username").required().at_most(250), text("password").required()};
  const Fields session = shape::of({text("username"), choice("role", account_roles()), text("csrf_token"),
                                    instant("expires_at"), text("timezone"), text("version")});
  const std::string path = "/api/v2/etesian/session";
  add_route(routes, "POST", "/auth/token", "create_token", Role::Anyone, "Exchange a password for a bearer token",
            create_token)
      .with_body(credentials)
      .with_status(201)
      .with_reply(shape::of({text("access_token")}));
  add_route(routes, "POST", path, "create_session", Role::Anyone, "Sign a browser in, with a cookie", create_session)
      .with_body(credentials)
      .with_reply(session);
  add_route(routes, "GET", path, "get_session", Role::Viewer, "Say who is signed in", get_session).with_reply(session);
  add_route(routes, "DELETE", path, "logout", Role::Viewer, "End the token or session in use", delete_session)
      .with_status(204);
  add_route(routes, "POST", path + "/password", "change_password", Role::Viewer,
            "Change one's own password, and end one's other sessions", change_own_password)
      .with_body({text("old_password").required(), text("new_password").required().at_least(1)})
      .with_status(204);
}

}  // namespace etesian::api
