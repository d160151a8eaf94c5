#include "check/relations.hpp"

#include "protocol/native_op.hpp"

namespace etesian::check {
namespace {

const Json* object_at(const Json& object, const char* key) {
  const auto found = object.find(key);
  return found != object.end() && found->is_object() ? &*found : nullptr;
}

std::optional<ExternalRef> external_of_native(const NativeOp& op) {
  if (const auto* trigger = std::get_if<TriggerOp>(&op.work))
    return ExternalRef{.kind = ExternalKind::Trigger, .dag_id = trigger->dag_id, .waits = trigger->wait.has_value()};
  const auto* sensor = std::get_if<ExternalSensorOp>(&op.work);
  if (sensor == nullptr) return std::nullopt;
  return ExternalRef{.dag_id = sensor->dag_id,
                     .task_ids = sensor->task_ids,
                     .group_id = sensor->group_id,
                     .delta = sensor->delta,
                     .gives_up = sensor->sensor.soft_fail,
                     .allowed_states = sensor->allowed_states};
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
  return native != nullptr ? external_of_native(read_native_op(*native)) : std::nullopt;
}

bool is_template(std::string_view text) {
  return text.find("{{") != std::string_view::npos || text.find("{%") != std::string_view::npos;
}

}  // namespace etesian::check
