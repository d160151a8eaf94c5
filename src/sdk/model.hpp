#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "etesian/etesian.hpp"

// What the public handles stand for. This library is linked into users' programs, so it uses nothing of the engine's.
namespace etesian::inline v1::detail {

using Json = nlohmann::ordered_json;
using Names = std::vector<std::string>;

constexpr const char* result_key = "return_value";

/// Where an Output's value comes from.
struct Source {
  enum class Kind { Result, Param, Literal, Member, Item };

  Kind kind = Kind::Literal;
  Type type;
  /// Result: the task. Param: its name and its DAG.
  Anchor anchor;
  /// Result: whether it is a command's line that holds JSON, and whether it is a mapped task's list.
  bool is_line = false, is_mapped = false;
  Value literal;
  /// Member and Item: what it is a part of.
  SourcePtr whole;
  std::string member;
  /// Item: all the lists that the task is mapped over, and which of them is `whole`.
  Sources lists;
  size_t position = 0;

  [[nodiscard]] const Source& root() const { return whole ? whole->root() : *this; }
  /// The members that lead from the root to it, or to the list that it is in.
  [[nodiscard]] Names path() const;
  /// The Jinja expression for it.
  [[nodiscard]] std::string expression() const;
};

struct Spec {
  Id id;
  std::string operator_name;
  Type result;
  Sources inputs;
  TaskOptions options;
  /// The document's `native`; null for a C++ function.
  Json native;
  Role role = Role::Plain;
  Body body;
  SensorOptions sensor;
  bool gives_line = false;
  /// Those that it is mapped over.
  Sources lists;
};

struct PlacedTask {
  std::string id, group_id;
  std::shared_ptr<const Spec> spec;
  /// With the defaults of its groups and DAG.
  TaskOptions options;
  std::set<int> upstream, downstream;
  /// The part of its result that other tasks are mapped over, whose length it must report.
  SourcePtr mapped_over;
};

struct PlacedGroup {
  Id id;
  std::string full_id, parent, tooltip;
  TaskOptions defaults;
  bool is_linked = false;
};

struct Registered {
  SourcePtr source;
  const std::type_info* type;
  std::string stage;
};

struct Graph {
  Id id;
  DagOptions options;
  Json params = Json::object();
  std::vector<PlacedTask> tasks;
  std::map<std::string, int> positions;
  std::vector<PlacedGroup> groups;
  std::map<std::string, Registered> registry;
  std::string last_stage;

  [[nodiscard]] const PlacedTask* find(const std::string& task_id) const;
  /// Throws a BuildError that lists the ids that there are.
  [[nodiscard]] const PlacedTask& require(const Id& task_id) const;
  [[nodiscard]] PlacedGroup* find_group(const std::string& group_id);
  /// The tasks of a group, at any depth, that have no `edges` to another of them.
  [[nodiscard]] std::vector<int> ends_of(const std::string& group_id, std::set<int> PlacedTask::*edges) const;
  /// Every task reached from one along `edges`, without itself.
  [[nodiscard]] std::set<int> reach(int start, std::set<int> PlacedTask::*edges) const;
  [[nodiscard]] Names sorted_ids(const std::set<int>& chosen) const;
  /// Says what was probably meant by an id that no task has.
  [[nodiscard]] std::string hint_for(const std::string& task_id) const;
  void link(int before, int after);
};

[[nodiscard]] Json document_of(const Graph& graph);

/// Each option that `over` sets replaces that of `base`.
[[nodiscard]] TaskOptions merged(TaskOptions base, const TaskOptions& over);
[[nodiscard]] DagOptions merged(DagOptions base, const DagOptions& over);
/// The document's members for the options that are set. Throws a BuildError for one that is out of range.
[[nodiscard]] Json members_for(const TaskOptions& options, const Id& owner);
[[nodiscard]] Json members_for(const DagOptions& options, const Id& owner);

[[nodiscard]] std::string joined(const Names& names);
[[nodiscard]] inline std::string in_quotes(const std::string& name) { return "'" + name + "'"; }

/// The library's way into the private parts of the public classes.
struct Access {
  static Value wrap(Json json);
  static const Json& json(const Value& value);
  static Json json(const Schedule& schedule);
  static const std::vector<Anchor>& anchors(const Node& node) { return node.anchors_; }
  static Text text(std::string source, const SourcePtr& input);
  static const Sources& inputs(const Text& text) { return text.inputs_; }
  static const std::shared_ptr<const Spec>& spec(const AnyTask& task) { return task.spec_; }
  static const std::optional<AnyTask>& task(const Step& step) { return step.task_; }
  static const std::vector<Step>& steps(const Step& step) { return step.steps_; }
  static const std::shared_ptr<Graph>& graph(const Scope& scope) { return scope.graph_; }
  static Session& session(const Context& context) { return *context.session_; }
};

}  // namespace etesian::inline v1::detail
