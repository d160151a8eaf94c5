#include "executor/backend_lookup.hpp"

#include "config/secrets_backend.hpp"
#include "executor/helper_job.hpp"

namespace etesian {

bool needs_backend(const Json& request, const Settings& settings) {
  const auto method = member_or<std::string>(request, "method");
  return (method == "variable.get" || method == "connection.get") && !member_or(request, "past_backend", false) &&
         has_secrets_backend(settings);
}

void ask_backend(const Settings& settings, Loader& loader, Runners& runners, const Json& request,
                 const Respond& respond) {
  const bool is_variable = request.at("method") == "variable.get";
  const auto key = request.at(is_variable ? "key" : "conn_id").get<std::string>();
  const JobPayload job =
      make_payload(JobKind::Secret, "", settings, SecretDetails{is_variable ? "variable" : "connection", key, true});
  run_helper_job(loader, runners, job,
                 [&settings, &loader, request, respond, is_variable, key](const Result<JobResult>& result) {
                   if (!result)
                     return respond(error_reply("bad_request", "the secrets backend failed: " + result.error().cause));
                   const Json& value = result->value;
                   if (value.is_null()) return loader.answer(request, respond);
                   const SecretRules rules(settings);
                   if (is_variable)
                     return respond({value_reply(value).message, rules.in_variable(key, value.get<std::string>())});
                   const Result<Connection> connection = connection_from_json(key, value);
                   if (!connection) return respond(error_reply("bad_request", connection.error().cause));
                   respond({value_reply(*connection).message, rules.in_connection(*connection)});
                 });
}

}  // namespace etesian
