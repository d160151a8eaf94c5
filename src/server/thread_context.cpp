#include "server/thread_context.hpp"

#include <algorithm>
#include <set>

#include "ops/wiring.hpp"
#include "server/http.hpp"
#include "store/change_feed.hpp"

namespace etesian::api {
namespace {

bool holds_free_text(std::string_view member) {
  static const std::set<std::string_view> names{"body",
                                                "cause",
                                                "content",
                                                "default",
                                                "default_args",
                                                "description",
                                                "detail",
                                                "doc_md",
                                                "error",
                                                "fix",
                                                "log",
                                                "message",
                                                "note",
                                                "notes",
                                                "params",
                                                "reason",
                                                "rendered_fields",
                                                "rendered_map_index",
                                                "stack_trace",
                                                "subject",
                                                "summary",
                                                "text"};
  return names.contains(member);
}

/// These hold JSON that a user or a task made, whose keys and numbers may be secrets too.
bool holds_users_json(std::string_view member) {
  static const std::set<std::string_view> names{"conf", "dag_run_conf", "extra", "params_input", "results", "value"};
  return names.contains(member);
}

template <class Mask>
void mask_users_json(Json& value, const Mask& mask) {
  if (value.is_string()) {
    mask(value.get_ref<std::string&>());
  } else if (value.is_number()) {
    // An amount that only has a secret's digits among its own stays a number.
    std::string digits = to_text(value);
    if (mask(digits) && digits == "***") value = digits;
  } else if (value.is_structured()) {
    for (Json& member : value) mask_users_json(member, mask);
  }
  if (!value.is_object()) return;
  auto& members = value.get_ref<Json::object_t&>();
  const auto has_secret_key = [&](const auto& member) {
    std::string key = member.first;
    return mask(key);
  };
  if (std::ranges::none_of(members, has_secret_key)) return;
  Json renamed = Json::object();
  for (auto& [written, member] : members) {
    std::string key = written;
    mask(key);
    renamed[key] = std::move(member);
  }
  value = std::move(renamed);
}

template <class Mask>
void mask_members(Json& value, bool is_free_text, const Mask& mask) {
  if (value.is_string() && is_free_text) mask(value.get_ref<std::string&>());
  if (!value.is_structured()) return;
  for (auto member = value.begin(); member != value.end(); ++member) {
    if (value.is_object() && holds_users_json(member.key())) {
      mask_users_json(*member, mask);
    } else if (member->is_string() || member->is_structured()) {
      mask_members(*member, is_free_text || (value.is_object() && holds_free_text(member.key())), mask);
    }
  }
}

}  // namespace

Workspace& ThreadContext::workspace() {
  if (!workspace_) workspace_.emplace(settings_);
  return *workspace_;
}

Store& ThreadContext::service_store() {
  return service_store_ ? *service_store_ : service_store_.emplace(store().without_tests());
}

Wiring& ThreadContext::service_wiring() {
  if (!service_wiring_) service_wiring_ = std::make_shared<Wiring>(settings_, service_store());
  return *service_wiring_;
}

void ThreadContext::learn_secrets() {
  mask_configuration(settings_);
  secrets_.refresh(store());
  secrets_.masker().add(stored_secrets(store()));
}

const Masker& ThreadContext::masker() {
  const long long latest = last_change_id(store());
  if (masker_change_ == latest) return secrets_.masker();
  const auto changes = masker_change_ ? changes_after(store(), all_dags, *masker_change_) : std::nullopt;
  const auto is_of_secret = [](const Change& change) {
    return change.kind == "variable" || change.kind == "connection" || change.kind == "secret";
  };
  if (!changes || std::ranges::any_of(*changes, is_of_secret)) {
    masker_change_.reset();
    learn_secrets();
  }
  masker_change_ = latest;
  return secrets_.masker();
}

void ThreadContext::mask_reply(Json& reply) {
  const Masker* known = nullptr;
  mask_members(reply, false, [&](std::string& text) {
    if (text.empty()) return false;
    if (known == nullptr) known = &masker();
    std::string masked = known->mask(text);
    text.swap(masked);
    return text != masked;
  });
}

}  // namespace etesian::api
