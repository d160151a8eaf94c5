#include "server/write_back.hpp"

#include "config/user_json.hpp"
#include "ops/secrets.hpp"

namespace etesian::api {
namespace {

HttpError untraceable_mask(std::string_view field) {
  return {400, fmt::format("{} has a *** that is new, moved, or in changed text, so it would be stored in place of a "
                           "secret; give that part in full",
                           field)};
}

}  // namespace

std::string unmasked(std::string_view field, const std::string& given, const MaskedText& old) {
  if (std::optional<std::string> restored = old.restore(given)) return std::move(*restored);
  throw untraceable_mask(field);
}

std::string unmasked(const Exchange& in, std::string_view field, const std::string& given, const std::string& old) {
  keep_secrets_in(in.store(), in.settings(), given);
  return has_mask(given) ? unmasked(field, given, MaskedText(old, in.context.masker())) : given;
}

std::optional<std::string> unmasked_if_given(const Exchange& in, std::string_view field,
                                             const std::optional<std::string>& given,
                                             const std::optional<std::string>& old) {
  return given ? std::optional(unmasked(in, field, *given, old.value_or(""))) : std::nullopt;
}

std::string unmasked_json(const Exchange& in, std::string_view field, const Json& given, const std::string& old) {
  const std::string text = to_python_text(given);
  // A task that is given this value may print a secret in it, without having read the secret's Variable or Connection.
  keep_secrets_in(in.store(), in.settings(), text, in.context.masker());
  // A reply shows NaN as null. If it comes back unchanged, the old text is kept, so that the NaN stays too.
  if (has_mask(text) && given == user_value(MaskedText(old, in.context.masker()).shown()) && given.is_structured())
    return old;
  return unmasked(in, field, text, old);
}

std::string conf_text(const Exchange& in, const std::string& dag_id, const Json& conf) {
  std::string text = unmasked_json(in, "conf", conf);
  if (!has_mask(text)) return text;
  constexpr int runs_compared = 100;
  Names sources;
  if (const DagPtr dag = in.store().dag(dag_id)) sources.push_back(dag->params.value_or("{}"));
  for (Run& run : in.store().latest_runs(dag_id, runs_compared)) sources.push_back(std::move(run.conf));
  const Masker& masker = in.context.masker();
  for (const std::string& source : sources) {
    const Json earlier = user_value(source);
    for (auto member = conf.begin(); member != conf.end(); ++member) {
      if (earlier.contains(member.key()) && has_mask(to_python_text(*member)) &&
          MaskedText(to_python_text(earlier[member.key()]), masker).hides_something()) {
        throw untraceable_mask(fmt::format("the conf's '{}'", member.key()));
      }
    }
  }
  return text;
}

}  // namespace etesian::api
