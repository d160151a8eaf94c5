#include "check/relations.hpp"

namespace etesian::check {
namespace {

const Json* object_at(const Json& object, const char* key) {
  const auto found = object.find(key);
  return found != object.end() && found->is_object() ? &*found : nullptr;
}

std::optional<ExternalRef> external_of_native(const Json& native) {
  const auto kind = member_or<std::string>(native, "kind");
  if (kind == "trigger_run") {
    return ExternalRef{.kind = ExternalKind::Trigger,
                       .dag_id = member_or<std::string>(native, "dag_id"),
                       .waits = object_at(native, "wait") != nullptr};
  }
  if (kind != "external_sensor") return std::nullopt;
  const Json* sensor = object_at(native, "sensor");
  return ExternalRef{.dag_id = member_or<std::string>(native, "dag_id"),
                     .task_ids = member_or<Names>(native, "task_ids"),
                     .group_id = optional_member<std::string>(native, "group_id"),
                     .delta = member_or<Duration>(native, "delta"),
                     .gives_up = sensor != nullptr && member_or(*sensor, "soft_fail", false),
                     .allowed_states = member_or<Names>(native, "allowed_states", {"success"})};
}

}  // namespace

Skips skips_of(const Json& task) {
  const Json* facts = object_at(task, "facts");
  return facts != nullptr ? member_or(*facts, "skips", Skips::Nothing) : Skips::Nothing;
}

std::optional<ExternalRef> external_of(const Json& task) {
  const Json* facts = object_at(task, "facts");
  if (const Json* stated = facts != nullptr ? object_at(*facts, "external") : nullptr)
    return stated->get<ExternalRef>();
  if (const Json* marker = object_at(task, "marker")) {
    return ExternalRef{.kind = ExternalKind::Marker,
                       .dag_id = member_or<std::string>(*marker, "dag_id"),
                       .task_ids = {member_or<std::string>(*marker, "task_id")}};
  }
  const Json* native = object_at(task, "native");
  return native != nullptr ? external_of_native(*native) : std::nullopt;
}

bool is_template(std::string_view text) {
  return text.find("{{") != std::string_view::npos || text.find("{%") != std::string_view::npos;
}

}  // namespace etesian::check
