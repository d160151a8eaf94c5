#include "yaml/graph.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "yaml/given.hpp"

namespace etesian::yaml {

Graph::Graph(const DagDefinition& dag) : dag_(dag) {
  for (const GroupDefinition& group : dag.groups) {
    Member& member = add(group.name, group.parent);
    member.group = &group;
    member.parent->inner_groups.push_back(&member);
    if (*Given({&group.arguments}).flag("prefix_group_id", true)) member.prefix = member.id + ".";
  }
  for (const TaskDefinition& task : dag.tasks) {
    Member& member = add(task.name, task.group);
    for (Member* holder = &member; holder != &root_; holder = holder->parent) holder->tasks.insert(&member);
  }
  for (const Link& link : dag.links) {
    const std::vector<Member*> lasts = ends_of(members_.at(link.upstream), &Member::downstream);
    for (Member* first : ends_of(members_.at(link.downstream), &Member::upstream)) {
      spend(lasts.size());
      for (Member* last : lasts) {
        first->upstream.insert(last);
        last->downstream.insert(first);
      }
    }
  }
}

Graph::Member& Graph::add(const std::string& name, const std::optional<std::string>& parent) {
  Member* holder = parent ? &members_.at(*parent) : &root_;
  return members_[name] = {.id = holder->prefix + name, .parent = holder};
}

std::vector<Graph::Member*> Graph::ends_of(const Member& member, std::set<Member*> Member::*edges) {
  if (member.group == nullptr) return {*member.tasks.begin()};
  std::vector<Member*> ends;
  for (Member* task : member.tasks) {
    spend(1);
    if (std::ranges::none_of(task->*edges, [&](Member* other) { return member.tasks.contains(other); })) {
      ends.push_back(task);
    }
  }
  return ends;
}

void Graph::spend(size_t steps) {
  if ((steps_ += steps) <= 1'000'000) return;
  throw Failure(Diagnostic{dag_.where, fmt::format("DAG '{}' has too many dependencies between groups", dag_.dag_id),
                           "put an empty task between large groups"});
}

std::optional<std::string> Graph::group_id_of(const TaskDefinition& task) const {
  return task.group ? std::optional(members_.at(*task.group).id) : std::nullopt;
}

std::set<std::string> Graph::upstream_of(const TaskDefinition& task) const {
  std::set<std::string> ids;
  for (const Member* parent : members_.at(task.name).upstream) ids.insert(parent->id);
  return ids;
}

std::vector<const GroupDefinition*> Graph::groups_around(const TaskDefinition& task) const {
  std::vector<const GroupDefinition*> groups;
  for (const Member* at = members_.at(task.name).parent; at != &root_; at = at->parent) groups.push_back(at->group);
  return groups;
}

Json Graph::group_members() const {
  Json list = Json::array();
  std::vector<const Member*> pending = root_.inner_groups;
  for (size_t at = 0; at < pending.size(); ++at) {
    const Member& member = *pending[at];
    pending.insert(pending.end(), member.inner_groups.begin(), member.inner_groups.end());
    Given given({&member.group->arguments});
    const std::string label = given.text("group_display_name").value_or("");
    list.push_back({{"id", member.id},
                    {"parent", member.parent == &root_ ? Json() : Json(member.parent->id)},
                    {"label", label.empty() ? member.group->name : label},
                    {"tooltip", given.text("tooltip").value_or("")},
                    {"line", member.group->where.line}});
  }
  return list;
}

}  // namespace etesian::yaml
