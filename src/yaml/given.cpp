#include "yaml/given.hpp"

#include <climits>

#include "base/text.hpp"
#include "yaml/conversion.hpp"

namespace etesian::yaml {

const Argument* Given::take(std::string_view name) {
  taken_.emplace(name);
  for (const Arguments* layer : layers_) {
    if (const Argument* found = find_argument(*layer, name)) return found;
  }
  return nullptr;
}

const Node* Given::take_value(std::string_view name) {
  const Argument* found = take(name);
  return found == nullptr || found->value->kind == Kind::Null ? nullptr : found->value.get();
}

const Node* Given::take_kind(std::string_view name, Kind kind, bool may_be_empty) {
  const Argument* found = take(name);
  if (found == nullptr || (may_be_empty && found->value->kind == Kind::Null)) return nullptr;
  if (found->value->kind != kind) leave_to_python(name);
  return found->value.get();
}

std::optional<std::string> Given::text(std::string_view name) {
  const Node* node = take_kind(name, Kind::Text, true);
  return node != nullptr ? std::optional(node->value) : std::nullopt;
}

std::optional<std::vector<std::string>> Given::texts(std::string_view name, bool may_be_single) {
  const Node* node = take_value(name);
  if (node == nullptr) return std::nullopt;
  std::vector<std::string> found;
  if (may_be_single && node->kind == Kind::Text) {
    if (!node->value.empty()) found.push_back(node->value);
    return found;
  }
  if (node->kind != Kind::List) leave_to_python(name);
  for (const NodePtr& item : node->items) {
    if (item->kind != Kind::Text) leave_to_python(name);
    found.push_back(item->value);
  }
  return found;
}

std::optional<Instant> Given::instant(std::string_view name) {
  const Node* node = take_kind(name, Kind::Moment, true);
  return node != nullptr ? std::optional(parse_instant(node->value).value()) : std::nullopt;
}

std::optional<bool> Given::flag(std::string_view name, std::optional<bool> fallback) {
  const Node* node = take_kind(name, Kind::Bool, !fallback);
  return node != nullptr ? node->value == "true" : fallback;
}

std::optional<int> Given::integer(std::string_view name, int least, std::optional<int> fallback) {
  const Node* node = take_kind(name, Kind::Int, !fallback);
  if (node == nullptr) return fallback;
  const std::optional<long long> number = parse_integer(node->value);
  if (!number || *number < least || *number > INT_MAX) leave_to_python(name);
  return static_cast<int>(*number);
}

std::optional<double> Given::seconds(std::string_view name, std::optional<double> fallback) {
  const Argument* found = take(name);
  if (found == nullptr || (!fallback && found->value->kind == Kind::Null)) return fallback;
  const Node& node = *found->value;
  // In default_args, the keys of sensors keep the type that they were written with.
  if (node.kind == Kind::Span ||
      ((node.kind == Kind::Int || node.kind == Kind::Float) && (name == "timeout" || name == "poke_interval"))) {
    return std::strtod(node.value.c_str(), nullptr);
  }
  if (const std::optional<double> length = timedelta_seconds(node)) return length;
  leave_to_python(name);
}

void Given::leave_to_python(std::string_view name) {
  const Argument* found = take(name);
  throw NeedsPython{found != nullptr ? found->where : Location{}, std::string(name)};
}

void Given::require_all_taken(const Keys& keys) const {
  for (const Arguments* layer : layers_) {
    for (const Argument& argument : *layer) {
      const bool applies = layer == layers_.front() || keys.contains(argument.name);
      if (applies && !taken_.contains(argument.name)) throw NeedsPython{argument.where, argument.name};
    }
  }
}

}  // namespace etesian::yaml
