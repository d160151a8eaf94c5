// The DAG document as a program gives it (docs/protocol.md). The engine completes it from its settings.
#include "sdk/model.hpp"

namespace etesian::inline v1::detail {
namespace {

Json length_of(const Source& list) {
  if (list.kind == Source::Kind::Literal) return Access::json(list.literal).size();
  return {{"task", list.root().anchor.id}};
}

Json facts_of(const Spec& spec) {
  Json facts = Json::object();
  if (spec.role == Role::Branch) facts["skips"] = "branch";
  if (spec.role == Role::ShortCircuit) facts["skips"] = "short_circuit";
  // The pulls of a native task are in its templates.
  if (!spec.body) return facts;
  for (const SourcePtr& input : spec.inputs) {
    if (input->root().kind != Source::Kind::Result) continue;
    Json pull{{"task_id", input->root().anchor.id}};
    if (const Names path = input->path(); !path.empty()) pull["field"] = path.front();
    Json& pulls = facts["pulls"];
    if (std::find(pulls.begin(), pulls.end(), pull) == pulls.end()) pulls.push_back(pull);
  }
  if (!spec.result.members.empty()) {
    facts["output"] = {{"type", spec.result.name}, {"keys", spec.result.members}, {"more_keys", true}};
  }
  return facts;
}

/// What the engine checks before it renders a native task's templates, which would print None for a missing XCom.
Json needs_of(const Spec& spec) {
  Json needs = Json::array();
  for (const SourcePtr& input : spec.inputs) {
    const Source& root = input->root();
    const Source* needed = input.get();
    for (const Source* part = needed; part != nullptr; part = part->whole.get()) {
      if (part->kind == Source::Kind::Item) needed = part->whole.get();
    }
    if (root.kind == Source::Kind::Literal || root.is_mapped) continue;
    Json need{{root.kind == Source::Kind::Param ? "param" : "task_id", root.anchor.id},
              {"path", needed->path()},
              {"type", needed->type.name},
              {"json", needed->type.json},
              {"may_be_missing", needed->type.may_be_missing},
              {"is_line", root.is_line}};
    if (std::find(needs.begin(), needs.end(), need) == needs.end()) needs.push_back(std::move(need));
  }
  return needs;
}

Json task_document(const Graph& graph, const PlacedTask& task) {
  const Spec& spec = *task.spec;
  Json json{{"task_id", task.id},
            {"line", spec.id.where.line},
            {"operator", spec.operator_name},
            {"upstream", graph.sorted_ids(task.upstream)}};
  if (std::string_view(spec.id.where.file) != graph.id.where.file) json["file"] = spec.id.where.file;
  if (!task.group_id.empty()) json["group"] = task.group_id;
  json.update(members_for(task.options, spec.id));
  if (spec.operator_name == "BashOperator" && spec.result.name == "void") json["do_xcom_push"] = false;
  if (spec.lists.size() == 1) json["length"] = length_of(*spec.lists[0]);
  if (spec.lists.size() == 2) {
    json["length"]["product"] = Json::array({length_of(*spec.lists[0]), length_of(*spec.lists[1])});
  }
  if (spec.body) {
    json["native"]["kind"] = "program";
  } else {
    json["native"] = spec.native;
    json["native"]["mapped_as_lists"] = true;
    if (Json needs = needs_of(spec); !needs.empty()) json["native"]["needs"] = std::move(needs);
  }
  if (Json facts = facts_of(spec); !facts.empty()) json["facts"] = std::move(facts);
  return json;
}

}  // namespace

Json document_of(const Graph& graph) {
  Json json{{"format", 1},
            {"dag_id", graph.id.name},
            {"file", graph.id.where.file},
            {"line", graph.id.where.line},
            {"dialect", 3},
            {"params", Access::wrap(graph.params).json()},
            {"groups", Json::array()},
            {"tasks", Json::array()}};
  json.update(members_for(graph.options, graph.id));
  for (const PlacedGroup& group : graph.groups) {
    json["groups"].push_back({{"id", group.full_id},
                              {"parent", group.parent.empty() ? Json() : Json(group.parent)},
                              {"label", group.id.name},
                              {"tooltip", group.tooltip},
                              {"line", group.id.where.line}});
  }
  for (const PlacedTask& task : graph.tasks) json["tasks"].push_back(task_document(graph, task));
  return json;
}

}  // namespace etesian::inline v1::detail
