#include "executor/backend_lookup.hpp"

#include "config/secrets_backend.hpp"
#include "executor/helper_job.hpp"
#include "protocol/methods.hpp"

namespace etesian {

bool needs_backend(const Json& request, const Settings& settings) {
  return request::method_of(request).has(request::Lookup) && !member_or(request, "past_backend", false) &&
         has_secrets_backend(settings);
}

void ask_backend(const Settings& settings, Loader& loader, Runners& runners, const Json& request,
                 const Respond& respond) {
  const request::Any asked = request::parse(request);
  const bool is_variable = std::holds_alternative<request::VariableGet>(asked);
  const std::string key =
      is_variable ? get<request::VariableGet>(asked).key : get<request::ConnectionGet>(asked).conn_id;
  const JobPayload job =
      make_payload(JobKind::Secret, "", settings, SecretDetails{is_variable ? "variable" : "connection", key, true});
  run_helper_job(loader, runners, job,
                 [&settings, &loader, request, respond, is_variable, key](const Result<JobResult>& result) {
                   if (!result) return respond(error_reply("the secrets backend failed: " + result.error().cause));
                   const Json& value = result->value;
                   if (value.is_null()) return loader.answer(request, respond);
                   const SecretRules rules(settings);
                   if (is_variable)
                     return respond(value_reply(value, rules.in_variable(key, value.get<std::string>())));
                   const Result<Connection> connection = connection_from_json(key, value);
                   if (!connection) return respond(error_reply(connection.error().cause));
                   respond(value_reply(*connection, rules.in_connection(*connection)));
                 });
}

}  // namespace etesian
