#include "yaml/wire.hpp"

#include <algorithm>
#include <array>

#include "yaml/reader.hpp"

namespace etesian::yaml {
namespace {

/// In the order of Kind.
constexpr std::array<std::string_view, 12> kind_names = {"null", "bool",   "int",  "float", "text", "date",
                                                         "time", "moment", "span", "list",  "map",  "tagged"};

Json wire_value(const Node& node) {
  if (node.kind == Kind::Null) return nullptr;
  if (node.kind == Kind::Bool) return node.value == "true";
  if (node.kind == Kind::Text) return node.value;
  Json inner = Json::array();
  for (const NodePtr& item : node.items) inner.push_back(wire_value(*item));
  if (node.kind == Kind::List) return inner;
  for (const auto& [key, value] : node.entries) inner.push_back(Json::array({wire_value(*key), wire_value(*value)}));
  if (node.kind == Kind::Moment) inner.push_back(node.text);
  const std::string_view kind = node.kind == Kind::Foreign ? "foreign" : kind_names.at(static_cast<size_t>(node.kind));
  return {{"kind", kind}, {"value", node.value}, {"inner", std::move(inner)}};
}

Json placed(const std::string& name, const Location& where) {
  return {{"name", name}, {"file", where.file}, {"line", where.line}};
}

Json wire_arguments(const Arguments& arguments) {
  Json list = Json::array();
  for (const Argument& argument : arguments) {
    Json& one = list.emplace_back(placed(argument.name, argument.where));
    one["value"] = wire_value(*argument.value);
    if (argument.written != argument.value) one["written"] = wire_value(*argument.written);
  }
  return list;
}

Json wire_dag(const DagDefinition& dag) {
  Json groups = Json::array(), tasks = Json::array(), links = Json::array();
  for (const GroupDefinition& group : dag.groups) {
    groups.emplace_back(placed(group.name, group.where))
        .update({{"parent", group.parent},
                 {"arguments", wire_arguments(group.arguments)},
                 {"default_args", wire_arguments(group.default_args)}});
  }
  for (const TaskDefinition& task : dag.tasks) {
    tasks.emplace_back(placed(task.name, task.where))
        .update({{"maker", task.maker},
                 {"maker_line", task.maker_line},
                 {"is_decorated", task.is_decorated},
                 {"group", task.group},
                 {"arguments", wire_arguments(task.arguments)}});
  }
  for (const Link& link : dag.links) links.push_back(Json::array({link.upstream, link.downstream}));
  Json json = placed(dag.dag_id, dag.where);
  json["arguments"] = wire_arguments(dag.arguments);
  json["default_args"] = wire_arguments(dag.default_args);
  json["groups"] = std::move(groups);
  json["tasks"] = std::move(tasks);
  json["links"] = std::move(links);
  json["has_short_names"] = dag.has_short_names;
  return json;
}

NodePtr unwire(const Json& value, const Node& at, int depth) {
  if (depth > deepest_nesting) refuse(at, "values are nested too deep");
  if (value.is_null()) return make_scalar(at, Kind::Null, "");
  if (value.is_boolean()) return make_scalar(at, Kind::Bool, value.dump());
  if (value.is_string()) return make_scalar(at, Kind::Text, value);
  if (value.is_array()) {
    std::vector<NodePtr> items;
    for (const Json& item : value) items.push_back(unwire(item, at, depth + 1));
    return make_list(at, std::move(items));
  }
  // A name that isn't in the list gives the kind after the last, Foreign.
  const auto kind =
      static_cast<Kind>(std::ranges::find(kind_names, value.at("kind").get<std::string>()) - kind_names.begin());
  if (kind != Kind::Map) return make_scalar(at, kind, value.at("value"));
  std::vector<Entry> entries;
  for (const Json& pair : value.at("inner")) {
    entries.push_back({unwire(pair.at(0), at, depth + 1), unwire(pair.at(1), at, depth + 1)});
  }
  return make_map(at, std::move(entries));
}

}  // namespace

Json to_wire(const Definitions& definitions) {
  Json json{{"dags", Json::array()}, {"errors", definitions.errors}, {"warnings", definitions.warnings}};
  json["ids"] = definitions.ids;
  for (const DagDefinition& dag : definitions.dags) json["dags"].push_back(wire_dag(dag));
  return json;
}

NodePtr from_wire(const Json& value, const Location& where) {
  return unwire(value, {.file = std::make_shared<const std::string>(where.file), .line = where.line}, 1);
}

}  // namespace etesian::yaml
