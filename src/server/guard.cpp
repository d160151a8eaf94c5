#include "server/guard.hpp"

#include <sodium.h>

#include "base/text.hpp"
#include "store/event_log.hpp"

namespace etesian::api {
namespace {

std::string cookie_token(const Request& request) {
  const std::string prefix = fmt::format("{}=", session_cookie);
  for (const std::string& cookie : split(request.header("cookie"), ';')) {
    if (trim(cookie).starts_with(prefix)) return std::string(trim(cookie).substr(prefix.size()));
  }
  return {};
}

Account require_basic(const Exchange& in, std::string_view encoded) {
  std::string pair(encoded.size(), '\0');
  size_t size = 0;
  sodium_base642bin(reinterpret_cast<unsigned char*>(pair.data()), pair.size(), encoded.data(), encoded.size(), " ",
                    &size, nullptr, sodium_base64_VARIANT_ORIGINAL);
  pair.resize(size);
  const size_t colon = pair.find(':');
  if (colon > 250) throw HttpError(401, "the Basic credentials are malformed");
  return require_password(in, pair.substr(0, colon), pair.substr(colon + 1));
}

void withhold_secrets(Json& value, const SecretRules& rules) {
  if (!value.is_structured()) return;
  for (auto member = value.begin(); member != value.end(); ++member) {
    const std::string name = value.is_object() ? member.key() : "";
    const bool is_secret = name == "value" || name == "extra" || name.ends_with("password") || rules.is_sensitive(name);
    if (is_secret && !member->is_null()) *member = "***";
    withhold_secrets(*member, rules);
  }
}

}  // namespace

std::string csrf_token_for(const std::string& token) { return digest("csrf " + token); }

void log_sign_in(const Exchange& in, const std::string& event, const std::string& username) {
  put_logged_event(in.store(),
                   {.event = event, .owner = username, .extra = to_text(Json{{"address", in.request.address}})});
}

Account require_password(const Exchange& in, const std::string& username, const std::string& password, int status) {
  const SignIn result = check_password(in.store(), username, password, in.request.address, clock_now());
  if (result == SignIn::TooOften) throw HttpError(429, "too many wrong passwords; wait a minute");
  std::optional<Account> user = find_account(in.store(), username);
  if (result == SignIn::Accepted && user) return std::move(*user);
  // An unknown name is often a password, typed in the wrong box.
  log_sign_in(in, "login_failed", user ? username : "");
  throw HttpError(status, "the username or the password is wrong");
}

void admit(Exchange& in) {
  if (in.route.role == Role::Anyone) return;
  const std::string_view authorization = in.request.header("authorization");
  // Prometheus cannot renew a token.
  if (in.route.path == "/metrics" && lower(authorization.substr(0, 6)) == "basic ") {
    in.user = require_basic(in, authorization.substr(6));
    return;
  }
  in.has_cookie = lower(authorization.substr(0, 7)) != "bearer ";
  in.token = in.has_cookie ? cookie_token(in.request) : std::string(trim(authorization.substr(7)));
  if (in.token.empty())
    throw HttpError(401, "Not authenticated: send a token from POST /auth/token as 'Authorization: Bearer'");
  std::optional<Account> user = owner_of_token(in.store(), in.token, clock_now());
  if (!user) throw HttpError(401, "the token is wrong or has expired; sign in again");
  in.user = std::move(*user);
  // Digests are compared, so the time that it takes says nothing about the token.
  if (in.has_cookie && in.request.method != "GET" &&
      digest(in.request.header("x-csrf-token")) != digest(csrf_token_for(in.token))) {
    throw HttpError(403, "the X-CSRF-Token header is missing or wrong");
  }
  if (in.user.role < in.route.role) {
    throw HttpError(
        403, fmt::format("this needs the role {}, and yours is {}", name_of(in.route.role), name_of(in.user.role)));
  }
}

void audit(const Exchange& in, const Response& response) {
  if (in.route.method == "GET" || in.route.changes_nothing || in.route.role == Role::Anyone) return;
  if (response.status >= 300 || member_or(in.body, "dry_run", false)) return;
  Json facts = in.query;
  facts.update(in.body);
  for (const auto& [name, value] : in.parameters) facts[name] = value;
  if (response.json && response.json->contains("dag_run_id")) facts["dag_run_id"] = response.json->at("dag_run_id");
  withhold_secrets(facts, SecretRules(in.settings()));

  const auto text = [&](const char* name) {
    return facts.contains(name) && facts[name].is_string() ? std::optional(facts[name].get<std::string>())
                                                           : std::nullopt;
  };
  LoggedEvent event{.event = in.route.name,
                    .owner = in.user.username,
                    .dag_id = text("dag_id"),
                    .run_id = text("dag_run_id"),
                    .task_id = text("task_id")};
  event.map_index =
      in.parameters.contains("map_index") ? in.path_integer("map_index") : optional_member<int>(facts, "map_index");
  facts["method"] = in.route.method;
  facts["address"] = in.request.address;
  constexpr size_t largest_fact = 8192;
  for (Json& fact : facts) {
    if (reply_text(fact).size() > largest_fact) fact = "(too large to record)";
  }
  event.extra = in.context.masker().mask(reply_text(facts));
  put_logged_event(in.store(), event);
}

}  // namespace etesian::api
