#include <algorithm>

#include "base/text.hpp"
#include "yaml/definition.hpp"
#include "yaml/keys.hpp"
#include "yaml/reader.hpp"

namespace etesian::yaml {
namespace {

template <class Test>
bool any_member(const Node& node, const Test& test) {
  return std::ranges::any_of(node.items, [&](const NodePtr& item) { return test(*item); }) ||
         std::ranges::any_of(node.entries, [&](const Entry& entry) { return test(*entry.value); });
}

bool names_an_operator(const Node& task) {
  const NodePtr named = task.find("operator");
  return named && (short_names().contains(named->text) || named->text.starts_with("airflow."));
}

bool looks_like_task(const Node& task) {
  if (task.kind == Kind::List) return any_member(task, looks_like_task);
  return task.find("operator") || task.find("decorator") || std::ranges::any_of(task.entries, [](const Entry& entry) {
           return entry.key->text == "bash_command" || entry.key->text.starts_with("python_callable") ||
                  (entry.key->text.size() < 12 && !suggest(entry.key->text, {"operator"}).empty() &&
                   (short_names().contains(entry.value->text) || entry.value->text.starts_with("airflow.")));
         });
}

bool looks_like_dag(const Node& dag) {
  for (const char* key : {"tasks", "in_order"}) {
    const NodePtr tasks = dag.find(key);
    if (!tasks) continue;
    const bool has_none = tasks->items.empty() && tasks->entries.empty();
    if (has_none ? dag.find("schedule") || dag.find("default_args") : any_member(*tasks, looks_like_task)) return true;
  }
  // `tasks` may be misspelt.
  return any_member(dag, [](const Node& members) { return any_member(members, names_an_operator); });
}

}  // namespace

bool defines_dags(const Path& file, std::string_view content) {
  if (file.stem() == "defaults") return false;
  std::string text(content);
  // UTF-16 is a candidate too, so that the user learns why it does not load.
  std::erase_if(text, [](char letter) { return letter == '\0' || letter == '"' || letter == '\''; });
  const auto has = [&](std::string_view word) { return text.find(word) != std::string::npos; };
  const bool has_tasks = has("tasks:") || has("tasks :") || has("in_order");
  if (!has_tasks && !has("operator")) return false;
  const Result<NodePtr> document = read_document(content, file);
  if (document && (*document)->kind == Kind::Map && any_member(**document, looks_like_dag)) return true;
  const bool is_broken = !document || (*document)->fault;
  return is_broken && has_tasks && (has("operator") || has("decorator") || has("task_id") || has("schedule"));
}

}  // namespace etesian::yaml
