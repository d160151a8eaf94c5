#include "yaml/node.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "config/user_json.hpp"

namespace etesian::yaml {

bool Node::is_plain_map() const {
  return kind == Kind::Map && !find("__type__") && !find("__join__") && !find("__and__") && !find("__or__");
}

NodePtr Node::find(std::string_view key) const {
  const auto found = std::ranges::find_if(entries, [&](const Entry& entry) { return entry.key->text == key; });
  return found == entries.end() ? nullptr : found->value;
}

NodePtr seal(Node node) {
  // A long text weighs as much as the many values that would take its memory.
  node.weight = 1 + node.text.size() / 32;
  node.depth = 1;
  const auto add = [&](const Node& inner) {
    node.weight += inner.weight;
    node.depth = std::max(node.depth, inner.depth + 1);
    if (!node.fault) node.fault = inner.fault;
  };
  for (const NodePtr& item : node.items) add(*item);
  for (const auto& [key, value] : node.entries) {
    add(*key);
    add(*value);
  }
  return std::make_shared<const Node>(std::move(node));
}

NodePtr make_scalar(const Node& at, Kind kind, std::string value) {
  return seal({.kind = kind, .value = value, .text = value, .file = at.file, .line = at.line});
}

NodePtr make_list(const Node& at, std::vector<NodePtr> items) {
  return seal({.kind = Kind::List, .items = std::move(items), .file = at.file, .line = at.line});
}

NodePtr make_map(const Node& at, std::vector<Entry> entries) {
  return seal({.kind = Kind::Map, .entries = std::move(entries), .file = at.file, .line = at.line});
}

void refuse(const Node& at, std::string cause, std::string fix) {
  throw Failure(Diagnostic{at.where(), std::move(cause), std::move(fix)});
}

std::string describe(const Node& node) {
  if (node.kind == Kind::Null) return "empty";
  if (node.kind == Kind::List) return "a list";
  if (node.kind == Kind::Map) return "a mapping";
  if (!node.is_scalar()) return "a Python object";
  if (node.text.size() > 60) return "a long text";
  return node.kind == Kind::Text ? fmt::format("the text '{}'", node.text) : node.text;
}

std::optional<Json> to_plain_json(const Node& node) {
  switch (node.kind) {
    case Kind::Null:
      return Json();
    case Kind::Bool:
      return Json(node.value == "true");
    case Kind::Int:
      return parse_user_json(node.value).value();
    case Kind::Float: {
      const double number = std::strtod(node.value.c_str(), nullptr);
      if (std::isfinite(number)) return Json(number);
      return parse_user_json(std::isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity").value();
    }
    case Kind::Text:
      return Json(node.value);
    default:
      break;
  }
  if (node.kind != Kind::List && !node.is_plain_map()) return std::nullopt;
  Json json = node.kind == Kind::List ? Json::array() : Json::object();
  for (const NodePtr& item : node.items) {
    std::optional<Json> inner = to_plain_json(*item);
    if (!inner) return std::nullopt;
    json.push_back(std::move(*inner));
  }
  for (const auto& [key, value] : node.entries) {
    std::optional<Json> inner = to_plain_json(*value);
    if (!inner || key->kind != Kind::Text) return std::nullopt;
    // The keys are known to differ, and looking each one up would take quadratic time.
    json.get_ref<Json::object_t&>().emplace_back(key->value, std::move(*inner));
  }
  return json;
}

}  // namespace etesian::yaml
