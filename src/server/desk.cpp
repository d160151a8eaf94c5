#include "server/desk.hpp"

#include <set>

#include "server/http.hpp"
#include "store/change_feed.hpp"
#include "store/reports.hpp"

namespace etesian::api {
namespace {

bool holds_free_text(std::string_view member) {
  static const std::set<std::string_view> names{"body",
                                                "cause",
                                                "conf",
                                                "content",
                                                "dag_run_conf",
                                                "default",
                                                "default_args",
                                                "description",
                                                "detail",
                                                "doc_md",
                                                "error",
                                                "extra",
                                                "fix",
                                                "log",
                                                "message",
                                                "note",
                                                "notes",
                                                "params",
                                                "params_input",
                                                "reason",
                                                "results",
                                                "rendered_fields",
                                                "rendered_map_index",
                                                "stack_trace",
                                                "subject",
                                                "summary",
                                                "text",
                                                "value"};
  return names.contains(member);
}

template <class Mask>
void mask_members(Json& value, bool is_free_text, const Mask& mask) {
  if (value.is_string() && is_free_text) mask(value.get_ref<std::string&>());
  if (!value.is_structured()) return;
  for (auto member = value.begin(); member != value.end(); ++member) {
    if (!member->is_string() && !member->is_structured()) continue;
    mask_members(*member, is_free_text || (value.is_object() && holds_free_text(member.key())), mask);
  }
}

/// Unlike a log, a reply may show the parts of `extra` that aren't secret.
Secrets secrets_in(const SecretRules& rules, const Connection& connection) {
  Secrets found = rules.in_connection({.password = connection.password});
  std::ranges::move(rules.in_value(user_value(connection.extra.value_or("")), ""), std::back_inserter(found));
  return found;
}

}  // namespace

Workspace& Desk::workspace() {
  if (!workspace_) workspace_.emplace(settings_);
  return *workspace_;
}

void Desk::learn_secrets() {
  const SecretRules rules(settings_);
  masker_ = {};
  // What cannot be decrypted or parsed is a secret to us too, and must not fail every other request.
  const auto learn = [&](const auto& secrets) {
    try {
      masker_.add(secrets());
    } catch (const StoreFailure&) {
      throw;
    } catch (const Failure&) {
      return;
    }
  };
  for (const std::string& id : connection_ids(store())) {
    learn([&] { return secrets_in(rules, store().connection(id).value_or(Connection{})); });
  }
  for (const std::string& key : variable_keys(store())) {
    learn([&] { return rules.in_variable(key, store().variable(key).value_or(Variable{}).value); });
  }
  for (const auto& entry : settings_.environment()) {
    const std::string& name = entry.first;
    if (name.starts_with("AIRFLOW_VAR_")) masker_.add(rules.in_variable(name, entry.second));
    if (name.starts_with("AIRFLOW_CONN_")) {
      learn([&] { return secrets_in(rules, parse_connection(name, entry.second).value()); });
    }
  }
}

const Masker& Desk::masker() {
  Database& database = store().database();
  const long long latest = last_change_id(database);
  if (masker_change_ == latest) return masker_;
  const auto changes = masker_change_ ? changes_after(database, *masker_change_) : std::nullopt;
  const auto is_of_secret = [](const Change& change) {
    return change.kind == "variable" || change.kind == "connection";
  };
  if (!changes || std::ranges::any_of(*changes, is_of_secret)) {
    masker_change_.reset();
    learn_secrets();
  }
  masker_change_ = latest;
  return masker_;
}

void Desk::mask_reply(Json& reply) {
  const Masker* known = nullptr;
  mask_members(reply, false, [&](std::string& text) {
    if (text.empty()) return;
    if (known == nullptr) known = &masker();
    text = known->mask(text);
  });
}

}  // namespace etesian::api
