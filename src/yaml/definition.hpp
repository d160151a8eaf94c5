#pragma once

#include <functional>

#include "config/settings.hpp"
#include "yaml/node.hpp"

// What a file in dag-factory's format says, with its defaults merged and its names checked. Both builders start here:
// native.hpp, and Python's through wire.hpp.
namespace etesian::yaml {

struct Argument {
  std::string name;
  /// The key's place.
  Location where;
  /// With the type that its key calls for.
  NodePtr value;
  /// The value before that conversion. A user's function or class gets this if it has its own parameter of the name.
  NodePtr written;
};
using Arguments = std::vector<Argument>;

[[nodiscard]] const Argument* find_argument(const Arguments& arguments, std::string_view name);

struct TaskDefinition {
  /// Without its group's prefix.
  std::string name;
  Location where;
  /// The import path of its class or decorator.
  std::string maker;
  int maker_line = 0;
  bool is_decorated = false;
  std::optional<std::string> group;
  Arguments arguments;
};

struct GroupDefinition {
  std::string name;
  Location where;
  std::optional<std::string> parent;
  Arguments arguments, default_args;
};

/// Between tasks or groups, by name. A group stands for the tasks that are first or last in it when the link is made.
struct Link {
  std::string upstream, downstream;
};

struct DagDefinition {
  std::string dag_id;
  Location where;
  Arguments arguments, default_args;
  /// Parents come first.
  std::vector<GroupDefinition> groups;
  std::vector<TaskDefinition> tasks;
  std::vector<Link> links;
  /// It names an operator as only etesian does, so it was written for no version of Airflow.
  bool has_short_names = false;
  bool has_moving_start = false;
  /// Where it says `schedule: null`, if it gives no other schedule. dag-factory takes that for no `schedule` key.
  std::optional<Location> null_schedule;
};

struct Definitions {
  std::vector<DagDefinition> dags;
  /// A DAG that has an error is left out, and hides no other.
  std::vector<Diagnostic> errors, warnings;
  /// Of every DAG, even one that has an error.
  std::vector<std::string> ids;
};

/// What a file's meaning depends on, besides its text.
struct Surroundings {
  Environment environment;
  /// `defaults.yml` files are looked for from here down to the file.
  Path defaults_root;
  /// If set, these defaults are used and no `defaults.yml` is read.
  NodePtr defaults;
  /// For the dates of tasks, when no `timezone` is given.
  std::string default_zone = "UTC";
  /// Is told of each input before it is read: "path:/dags/defaults.yml", "env:STAGE", or "day:UTC" for today's date.
  std::function<void(const std::string& input)> note = [](const std::string&) {};
};

[[nodiscard]] Definitions read_definitions(const Path& file, const Surroundings& surroundings);
/// For a document that a loader script made.
[[nodiscard]] Definitions read_definitions(const NodePtr& document, const Surroundings& surroundings);

/// Whether this YAML file is meant to define DAGs, even if it is too broken to.
[[nodiscard]] bool defines_dags(const Path& file, std::string_view content);

}  // namespace etesian::yaml
