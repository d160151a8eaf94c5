// What a function's answer means for its task: XComs, a length, and tasks to skip.
#include "sdk/session.hpp"

namespace etesian::inline v1::detail {
namespace {

void add_xcom(Effects& effects, const char* key, const Value& value) {
  effects.members["xcoms"].push_back(Json::array({key, value.json()}));
}

/// As in Airflow, a child that is also below a chosen task is followed too.
void follow_branch(Graph& graph, const PlacedTask& task, Effects& effects) {
  const Json& answer = Access::json(effects.result);
  std::set<int> followed;
  for (const std::string& id : answer.is_string() ? Names{answer.get<std::string>()} : answer.get<Names>()) {
    const bool is_group = graph.find_group(id) != nullptr;
    if (!is_group && graph.find(id) == nullptr) {
      throw ValueError("the branch chose " + in_quotes(id) + ", which is not a task; " + graph.hint_for(id));
    }
    for (const int chosen : is_group ? graph.ends_of(id, &PlacedTask::upstream) : std::vector{graph.positions.at(id)}) {
      followed.insert(chosen);
      followed.merge(graph.reach(chosen, &PlacedTask::downstream));
    }
  }
  if (task.downstream.empty()) return;
  std::set<int> taken, skipped;
  for (const int child : task.downstream) (followed.contains(child) ? taken : skipped).insert(child);
  add_xcom(effects, "skipmixin_key", Access::wrap({{"followed", graph.sorted_ids(taken)}}));
  if (!skipped.empty()) effects.members["skip"] = graph.sorted_ids(skipped);
}

void cut_short(const Graph& graph, const PlacedTask& task, Effects& effects) {
  if (effects.result.as<bool>() || task.downstream.empty()) return;
  const Names below = graph.sorted_ids(graph.reach(graph.positions.at(task.id), &PlacedTask::downstream));
  add_xcom(effects, "skipmixin_key", Access::wrap({{"skipped", below}}));
  effects.members["skip"] = below;
}

size_t length_to_map(const Session& session, const PlacedTask& task, Value list) {
  for (const std::string& member : task.mapped_over->path()) list = list[member];
  const size_t length = Access::json(list).size();
  const auto most = session.job.at("settings").at("max_map_length").get<size_t>();
  if (length <= most) return length;
  throw ValueError("a task is mapped over this list of " + std::to_string(length) +
                   " items, and [core] max_map_length is " + std::to_string(most));
}

}  // namespace

std::optional<Effects> call_once(const PlacedTask& task, Context& context) {
  const std::optional<Value> answer = task.spec->body(context);
  if (!answer) return std::nullopt;
  const Session& session = Access::session(context);
  Effects effects{*answer};
  if (task.spec->role == Role::Branch) follow_branch(*session.graph, task, effects);
  if (task.spec->role == Role::ShortCircuit) cut_short(*session.graph, task, effects);
  if (task.mapped_over) effects.members["length"] = length_to_map(session, task, *answer);
  // In Airflow 3, skipping ends a task before it stores its result.
  if (!answer->is_null() && !effects.members.contains("skip")) add_xcom(effects, result_key, *answer);
  return effects;
}

}  // namespace etesian::inline v1::detail
