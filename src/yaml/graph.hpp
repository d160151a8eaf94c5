#pragma once

#include <set>

#include "yaml/native.hpp"

namespace etesian::yaml {

/// A DAG's ids and edges, as Airflow's groups and `set_upstream` make them.
class Graph {
 public:
  explicit Graph(const DagDefinition& dag);

  [[nodiscard]] const std::string& id_of(const TaskDefinition& task) const { return members_.at(task.name).id; }
  [[nodiscard]] const std::string& id_of(const GroupDefinition& group) const { return members_.at(group.name).id; }
  [[nodiscard]] std::optional<std::string> group_id_of(const TaskDefinition& task) const;
  [[nodiscard]] std::set<std::string> upstream_of(const TaskDefinition& task) const;
  /// The innermost comes first.
  [[nodiscard]] std::vector<const GroupDefinition*> groups_around(const TaskDefinition& task) const;
  /// The document's `groups`.
  [[nodiscard]] Json group_members() const;

 private:
  struct Member {
    std::string id, prefix;
    const GroupDefinition* group = nullptr;
    Member* parent = nullptr;
    /// All the tasks inside a group. A task's set holds just that task.
    std::set<Member*> tasks;
    std::set<Member*> upstream, downstream;
    std::vector<const Member*> inner_groups;
  };

  Member& add(const std::string& name, const std::optional<std::string>& parent);
  /// A group's first tasks (given `upstream`) or its last (`downstream`): those with no such edge inside the group.
  std::vector<Member*> ends_of(const Member& member, std::set<Member*> Member::*edges);
  void spend(size_t steps);

  const DagDefinition& dag_;
  std::map<std::string, Member> members_;
  Member root_;
  size_t steps_ = 0;
};

}  // namespace etesian::yaml
