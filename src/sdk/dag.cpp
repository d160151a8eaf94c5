// Placing tasks: groups, stages and the factory.
#include <algorithm>
#include <cctype>

#include "sdk/model.hpp"

namespace etesian::inline v1 {

using detail::Access;
using detail::Graph;
using detail::in_quotes;
using detail::Names;
using detail::PlacedGroup;
using detail::PlacedTask;
using detail::Source;
using detail::SourcePtr;

namespace {

void check_id(const Id& id, const std::string& kind, std::string_view punctuation) {
  const bool is_usable = !id.name.empty() && std::ranges::all_of(id.name, [&](unsigned char byte) {
    return byte >= 0x80 || std::isalnum(byte) != 0 || punctuation.find(static_cast<char>(byte)) != std::string::npos;
  });
  if (is_usable) return;
  throw BuildError(id.where, in_quotes(id.name) + " cannot be the id of a " + kind,
                   "use letters, digits and any of " + std::string(punctuation));
}

/// The full id of something new in a group.
std::string claim_id(Graph& graph, const std::string& group_id, const Id& id) {
  std::string full_id = group_id.empty() ? id.name : group_id + "." + id.name;
  if (graph.find(full_id) != nullptr || graph.find_group(full_id) != nullptr) {
    throw BuildError(id.where, "DAG " + in_quotes(graph.id.name) + " already has a task or group " + in_quotes(full_id),
                     "give it an id of its own, with .named(...) for a task");
  }
  for (const PlacedGroup* group = graph.find_group(group_id); group; group = graph.find_group(group->parent)) {
    if (!group->is_linked) continue;
    throw BuildError(id.where,
                     in_quotes(full_id) + " is added to group " + in_quotes(group->full_id) +
                         " after that was used with >>, and would miss those dependencies",
                     "add a group's tasks first");
  }
  return full_id;
}

const TaskOptions& defaults_in(Graph& graph, const std::string& group_id) {
  return group_id.empty() ? graph.options.defaults : graph.find_group(group_id)->defaults;
}

void check_input(const std::shared_ptr<Graph>& graph, const detail::Spec& spec, const Source& input) {
  const auto refuse = [&](const std::string& cause, const char* fix) {
    throw BuildError(spec.id.where, "task " + in_quotes(spec.id.name) + cause, fix);
  };
  const Source& root = input.root();
  if (root.kind != Source::Kind::Literal && root.anchor.graph.lock() != graph) {
    refuse(" takes " + in_quotes(root.anchor.id) + " from another DAG", "make it in this DAG too");
  }
  for (const Source* part = &input; part != nullptr; part = part->whole.get()) {
    if (part->kind == Source::Kind::Item && part->lists != spec.lists) {
      refuse(" takes an item of a list that it is not mapped over", "return the task from expand's function");
    }
  }
}

/// The engine learns how many instances to make from the one length that the list's task reports.
void note_mapping(Graph& graph, const detail::Spec& spec, const SourcePtr& list) {
  const Source& root = list->root();
  if (root.kind == Source::Kind::Literal || root.is_mapped) return;
  const std::string mapped = "task " + in_quotes(spec.id.name) + " is mapped over ";
  const char* fix = "pass it through a C++ task that returns the list";
  if (root.kind == Source::Kind::Param) throw BuildError(spec.id.where, mapped + "a param", fix);
  PlacedTask& producer = graph.tasks[graph.positions.at(root.anchor.id)];
  if (!producer.spec->body) throw BuildError(spec.id.where, mapped + "the output of a command", fix);
  if (producer.mapped_over && producer.mapped_over->path() != list->path()) {
    throw BuildError(spec.id.where, mapped + "a second list in the result of " + in_quotes(producer.id), fix);
  }
  producer.mapped_over = list;
}

/// The first and last tasks of a step.
struct StepEnds {
  std::vector<Node> first, last;
};

StepEnds place_steps(Scope& scope, const std::vector<Step>& steps, bool in_order) {
  StepEnds all;
  for (const Step& step : steps) {
    StepEnds ends;
    if (const auto& task = Access::task(step)) {
      ends.first = ends.last = std::vector<Node>(1, scope.add(Task<void>(*task)));
    } else {
      ends = place_steps(scope, Access::steps(step), !in_order);
    }
    if (ends.first.empty()) continue;
    if (in_order && !all.first.empty()) {
      Node(all.last) >> Node(ends.first);
      all.last = ends.last;
    } else {
      all.first.insert(all.first.end(), ends.first.begin(), ends.first.end());
      all.last.insert(all.last.end(), ends.last.begin(), ends.last.end());
    }
  }
  return all;
}

}  // namespace

Step::Step(const AnyTask& task) : task_(task) {}
Step::Step(std::initializer_list<Step> steps) : steps_(steps) {}
Step::Step(std::vector<Step> steps) : steps_(std::move(steps)) {}
Step::Step(const Step&) = default;
Step& Step::operator=(const Step&) = default;
Step::~Step() = default;

Scope::Scope(std::shared_ptr<Graph> graph, std::string group_id)
    : graph_(std::move(graph)), group_id_(std::move(group_id)) {}
Scope::Scope(const Scope&) = default;
Scope& Scope::operator=(const Scope&) = default;
Scope::~Scope() = default;

SourcePtr Scope::add_task(const AnyTask& task) {
  const std::shared_ptr<const detail::Spec>& spec = Access::spec(task);
  check_id(spec->id, "task", "_-.");
  PlacedTask placed{.id = claim_id(*graph_, group_id_, spec->id),
                    .group_id = group_id_,
                    .spec = spec,
                    .options = detail::merged(defaults_in(*graph_, group_id_), spec->options)};
  std::ignore = detail::members_for(placed.options, spec->id);
  for (const SourcePtr& input : spec->inputs) check_input(graph_, *spec, *input);
  for (const SourcePtr& list : spec->lists) note_mapping(*graph_, *spec, list);

  const int position = static_cast<int>(graph_->tasks.size());
  graph_->positions[placed.id] = position;
  graph_->tasks.push_back(std::move(placed));
  for (const SourcePtr& input : spec->inputs) {
    const Source& root = input->root();
    if (root.kind == Source::Kind::Result) graph_->link(graph_->positions.at(root.anchor.id), position);
  }
  return std::make_shared<const Source>(Source{.kind = Source::Kind::Result,
                                               .type = spec->result,
                                               .anchor = {graph_, graph_->tasks.back().id},
                                               .is_line = spec->gives_line,
                                               .is_mapped = !spec->lists.empty()});
}

void Scope::add_in_order(const std::vector<Step>& steps) { place_steps(*this, steps, true); }

Group Scope::group(const Id& id, const GroupOptions& options) {
  check_id(id, "group", "_-");
  const std::string full_id = claim_id(*graph_, group_id_, id);
  graph_->groups.push_back(
      {id, full_id, group_id_, options.tooltip, detail::merged(defaults_in(*graph_, group_id_), options.defaults)});
  return {graph_, full_id};
}

SourcePtr Scope::add_param(const Id& name, const Value& fallback, const detail::Type& type) {
  check_id(name, "param", "_-.");
  if (graph_->params.contains(name.name) && graph_->params[name.name] != Access::json(fallback)) {
    throw BuildError(name.where, "param " + in_quotes(name.name) + " already has another default",
                     "declare it once, or with the same default each time");
  }
  graph_->params[name.name] = Access::json(fallback);
  return std::make_shared<const Source>(
      Source{.kind = Source::Kind::Param, .type = type, .anchor = {graph_, name.name}});
}

Group::Group(std::shared_ptr<Graph> graph, const std::string& id) : Scope(std::move(graph), id) {
  anchors_.push_back({graph_, id, true});
}

void Stage::put_source(const std::string& key, const SourcePtr& source, const std::type_info& type, Place where) {
  const auto [entry, is_new] = graph_->registry.try_emplace(key, detail::Registered{source, &type, group_id_});
  if (is_new) return;
  throw BuildError(where, "stage " + in_quotes(entry->second.stage) + " has already put " + in_quotes(key),
                   "use another Key");
}

SourcePtr Stage::get_source(const std::string& key, const std::type_info& type, Place where) const {
  const std::string asking =
      "stage " + in_quotes(group_id_) + " of DAG " + in_quotes(graph_->id.name) + " asks for " + in_quotes(key);
  const auto found = graph_->registry.find(key);
  if (found == graph_->registry.end()) {
    Names known;
    for (const auto& entry : graph_->registry) known.push_back(entry.first);
    throw BuildError(where, asking + ", which no stage before it has put",
                     "add the stage that puts it first" + (known.empty() ? "" : "; so far: " + detail::joined(known)));
  }
  if (*found->second.type != type) {
    throw BuildError(where,
                     asking + " as " + detail::name_of(type) + ", but stage " + in_quotes(found->second.stage) +
                         " put it as " + found->second.source->type.name,
                     "share one Key between them");
  }
  return found->second.source;
}

Dag::Dag(const Id& id, const DagOptions& options) : Scope(std::make_shared<Graph>(Graph{id, options}), "") {
  check_id(id, "DAG", "_-.");
  const detail::Json schedule = detail::members_for(options, id).value("schedule", detail::Json::object());
  if (options.catchup == true && !options.start_date && (schedule.contains("cron") || schedule.contains("seconds"))) {
    throw BuildError(id.where, "DAG " + in_quotes(id.name) + " has catchup, but no start_date to catch up from");
  }
}

Dag Dag::stage(const Id& id, const std::function<void(Stage&)>& build, const GroupOptions& options) {
  const Group tasks = group(id, options);
  Stage stage(tasks);
  build(stage);
  if (graph_->ends_of(id.name, &PlacedTask::upstream).empty()) return *this;
  if (!graph_->last_stage.empty()) Group(graph_, graph_->last_stage) >> tasks;
  graph_->last_stage = id.name;
  return *this;
}

std::string Dag::id() const { return graph_->id.name; }

Names Dag::task_ids() const {
  Names ids;
  for (const PlacedTask& task : graph_->tasks) ids.push_back(task.id);
  return ids;
}

Names Dag::upstream_of(const Id& task_id) const { return graph_->sorted_ids(graph_->require(task_id).upstream); }

Value Dag::document() const { return Access::wrap(detail::document_of(*graph_)); }

DagFactory::DagFactory(const DagOptions& defaults) : defaults_(std::make_shared<const DagOptions>(defaults)) {}

Dag DagFactory::make(const Id& id, const Schedule& schedule, const std::vector<Step>& steps,
                     const DagOptions& overrides) const {
  DagOptions options = detail::merged(*defaults_, overrides);
  if (options.schedule) {
    throw BuildError(id.where, "DAG " + in_quotes(id.name) + " has a schedule among its options",
                     "give it only as the second argument of make");
  }
  options.schedule = schedule;
  Names missing;
  if (!options.defaults.owner) missing.emplace_back("defaults.owner");
  if (!options.defaults.retries) missing.emplace_back("defaults.retries");
  if (!options.start_date) missing.emplace_back("start_date");
  if (!missing.empty()) {
    throw BuildError(id.where, "DAG " + in_quotes(id.name) + " lacks essential defaults: " + detail::joined(missing),
                     "give them to the DagFactory, or as overrides");
  }
  Dag dag(id, options);
  dag.add_in_order(steps);
  return dag;
}

}  // namespace etesian::inline v1
