#include "executor/backend_lookup.hpp"

#include "config/secrets_backend.hpp"
#include "protocol/methods.hpp"

namespace etesian {

bool needs_backend(const Json& request, const Settings& settings) {
  return request::method_of(request).has(request::Lookup) && !member_or(request, "past_backend", false) &&
         has_secrets_backend(settings);
}

void ask_backend(const Settings& settings, HelperJobs& helpers, const Json& request, const Respond& respond) {
  const request::Any asked = request::parse(request);
  const bool is_variable = std::holds_alternative<request::VariableGet>(asked);
  const std::string key =
      is_variable ? get<request::VariableGet>(asked).key : get<request::ConnectionGet>(asked).conn_id;
  const auto read = [&settings, &helpers, request, respond, is_variable, key](const Result<JobResult>& result) {
    if (!result) return respond(error_reply("the secrets backend failed: " + result.error().cause));
    const Json& value = result->value;
    if (value.is_null()) return helpers.answer(request, respond);
    const SecretRules rules(settings);
    if (is_variable) return respond(value_reply(value, rules.in_variable(key, value.get<std::string>())));
    const Result<Connection> connection = connection_from_json(key, value);
    if (!connection) return respond(error_reply(connection.error().cause));
    respond(value_reply(*connection, rules.in_connection(*connection)));
  };
  helpers.run(JobKind::Secret, nullptr, SecretDetails{is_variable ? "variable" : "connection", key, true}, read);
}

}  // namespace etesian
