#include "yaml/facts.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "yaml/keys.hpp"

namespace etesian::yaml {
namespace {

Json nearest_key(const std::string& key, const Keys& keys) {
  // By letters alone, `retry` is nearer to other keys than to `retries`.
  std::string plural = key.substr(0, key.size() - (key.ends_with('y') ? 1 : 0)) + "ies";
  if (keys.contains(plural)) return plural;
  const std::vector<std::string> hint = split(suggest(key.substr(0, 100), names_of(keys)), '\'');
  return hint.size() > 1 ? Json(hint[1]) : Json();
}

bool mentions_default(const Node& node, const std::string& key) {
  const auto inner = [&](const NodePtr& one) { return mentions_default(*one, key); };
  const size_t lookup = node.text.find("default_args");
  return (lookup != std::string::npos && node.text.find(key, lookup + 12) != std::string::npos) ||
         std::ranges::any_of(node.items, inner) || std::ranges::any_of(node.entries, inner, &Entry::value);
}

/// Those of `defaults` that none of the tasks takes, or reads in a template.
Json unused_defaults(const Arguments& defaults, const std::vector<const TaskDefinition*>& tasks) {
  std::set<std::string> classes;
  for (const TaskDefinition* task : tasks) classes.insert(native_class_of(task->maker));
  Keys taken;
  for (const std::string& name : classes) taken.insert(keys_of(name).begin(), keys_of(name).end());
  Json unused = Json::array();
  for (const Argument& argument : defaults) {
    const auto reads_it = [&](const TaskDefinition* task) {
      return std::ranges::any_of(task->arguments,
                                 [&](const Argument& one) { return mentions_default(*one.value, argument.name); });
    };
    if (tasks.empty() || taken.contains(argument.name) || argument.name == "timezone") continue;
    if (std::ranges::any_of(tasks, reads_it)) continue;
    if (keys_of("dag").contains(argument.name)) {
      unused.push_back({{"key", argument.name}, {"dag_setting", true}});
    } else {
      unused.push_back({{"key", argument.name}, {"near", nearest_key(argument.name, taken)}});
    }
  }
  return unused;
}

}  // namespace

Json facts_of(const DagDefinition& dag, const Graph& graph) {
  std::map<const GroupDefinition*, std::vector<const TaskDefinition*>> members;
  for (const TaskDefinition& task : dag.tasks) {
    members[nullptr].push_back(&task);
    for (const GroupDefinition* group : graph.groups_around(task)) members[group].push_back(&task);
  }
  Json unused = unused_defaults(dag.default_args, members[nullptr]);
  for (const GroupDefinition& group : dag.groups) {
    for (Json& one : unused_defaults(group.default_args, members[&group])) {
      if (find_argument(dag.default_args, one["key"].get<std::string>()) != nullptr) continue;
      one["group"] = graph.id_of(group);
      unused.push_back(std::move(one));
    }
  }
  return unused.empty() ? Json::object() : Json{{"unused_default_args", unused}};
}

}  // namespace etesian::yaml
