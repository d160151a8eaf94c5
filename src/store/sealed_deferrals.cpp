#include "store/sealed_deferrals.hpp"

#include "store/database.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace etesian {
namespace {

/// No JSON text starts so. Without it, `kwargs` or an event is in clear: it is empty, or format 1 stored it.
constexpr std::string_view sealed_prefix = "sealed:";
constexpr std::string_view deferral_noun = "what the task deferred with";

/// `secrets` is JSON text. They go with the text, since the core hands on nothing else.
void seal_carried(Vault& vault, std::string& text, const std::optional<std::string>& secrets = std::nullopt) {
  if (!secrets && (text.empty() || text == "{}" || text == "null")) return;
  text = std::string(sealed_prefix) + vault.seal(to_text(Json::array({text, secrets.value_or("[]")})));
}

bool reseal_carried(Vault& vault, std::string& text) {
  if (!text.starts_with(sealed_prefix)) return false;
  text = std::string(sealed_prefix) + vault.seal(vault.open(text.substr(sealed_prefix.size()), deferral_noun));
  return true;
}

/// Those that the task knew, and whatever goes under a sensitive name.
Secrets carried_secrets(const std::string& text, const std::string& known, const SecretRules& rules) {
  Secrets secrets = rules.in_value(Json::parse(known, nullptr, false), std::nullopt);
  std::ranges::move(rules.in_variable("", text), std::back_inserter(secrets));
  return secrets;
}

bool reseal_wait(Vault& vault, std::string& wait) {
  auto condition = Json::parse(wait).get<Condition>();
  if (!condition.deferral) return false;
  Deferral& deferral = *condition.deferral;
  bool has_changed = reseal_carried(vault, deferral.kwargs);
  has_changed |= reseal_carried(vault, deferral.event);
  if (condition.kind == Awaited::Trigger) {
    deferral.arguments = vault.seal(vault.open(deferral.arguments, deferral_noun));
    if (deferral.secrets) deferral.secrets = vault.seal(vault.open(*deferral.secrets, deferral_noun));
    has_changed = true;
  }
  wait = to_text(condition);
  return has_changed;
}

bool reseal_resume(Vault& vault, std::string& resume) {
  Json members = Json::parse(resume);
  bool has_changed = false;
  for (const char* name : {"kwargs", "event"}) {
    if (members.contains(name)) has_changed |= reseal_carried(vault, members[name].get_ref<std::string&>());
  }
  if (has_changed) resume = to_text(members);
  return has_changed;
}

}  // namespace

void seal_deferral(Vault& vault, Outcome& outcome) {
  seal_carried(vault, outcome.event);
  if (!outcome.wait || !outcome.wait->deferral) return;
  Deferral& deferral = *outcome.wait->deferral;
  seal_carried(vault, deferral.kwargs, deferral.secrets);
  seal_carried(vault, deferral.event);
  if (outcome.wait->kind == Awaited::Trigger) {
    deferral.arguments = vault.seal(deferral.arguments);
    if (deferral.secrets) deferral.secrets = vault.seal(*deferral.secrets);
  } else {
    // The engine does this wait itself, so no trigger will need them.
    deferral.arguments = "{}";
    deferral.secrets.reset();
  }
}

Unsealed trigger_arguments(Vault& vault, const Deferral& deferral, const SecretRules& rules) {
  constexpr std::string_view what = "the trigger's arguments";
  const std::string text = vault.open(deferral.arguments, what);
  return {text, carried_secrets(text, deferral.secrets ? vault.open(*deferral.secrets, what) : "[]", rules)};
}

Unsealed open_resume(Vault& vault, const std::string& resume, const SecretRules& rules) {
  Json members = Json::parse(resume);
  Secrets secrets;
  for (const char* name : {"kwargs", "event"}) {
    if (!members.contains(name)) continue;
    auto& text = members[name].get_ref<std::string&>();
    std::string known = "[]";
    if (text.starts_with(sealed_prefix)) {
      const Json carried = Json::parse(vault.open(text.substr(sealed_prefix.size()), deferral_noun));
      text = carried.at(0).get<std::string>();
      known = carried.at(1).get<std::string>();
    }
    std::ranges::move(carried_secrets(text, known, rules), std::back_inserter(secrets));
  }
  return {to_text(members), std::move(secrets)};
}

long long reseal_deferrals(Store& store) {
  Database& database = store.database();
  long long count = 0;
  for (TaskInstance& task : database.all<TaskInstance>("task_instance WHERE wait IS NOT NULL OR resume IS NOT NULL")) {
    if (is_finished(task.state)) continue;
    bool has_changed = task.wait && reseal_wait(store.vault(), *task.wait);
    has_changed |= task.resume && reseal_resume(store.vault(), *task.resume);
    if (!has_changed) continue;
    database.put("task_instance", task);
    ++count;
  }
  return count;
}

}  // namespace etesian
