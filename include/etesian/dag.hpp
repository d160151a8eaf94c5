// Where tasks go. Every mistake that can be seen while a DAG is built throws a BuildError.
#pragma once

#include <functional>
#include <initializer_list>
#include <memory>
#include <string>
#include <vector>

#include "etesian/tasks.hpp"

namespace etesian::inline v1 {

class Group;

/// A task, or a list of steps. A list within a list runs in parallel, and one within that in order again.
///
///   {start, {extract_orders, {extract_customers, clean_customers}}, load}
class Step {
 public:
  Step(const AnyTask& task);
  Step(std::initializer_list<Step> steps);
  Step(std::vector<Step> steps);
  Step(const Step&);
  Step& operator=(const Step&);
  ~Step();

 private:
  friend struct detail::Access;

  std::optional<AnyTask> task_;
  std::vector<Step> steps_;
};

/// What a Dag, a Group and a Stage can all do. They are handles: a copy adds to the same DAG.
class Scope {
 public:
  Scope(const Scope&);
  Scope& operator=(const Scope&);
  ~Scope();

  /// Puts a task here, after the tasks whose Outputs it takes. In a group, its id starts with the group's and a dot.
  ///
  ///   Output<std::string> host = dag.add(bash("host", "hostname"));
  template <class T>
  Output<T> add(const Task<T>& task) {
    return Output<T>(add_task(task));
  }

  /// Adds tasks that run one after another.
  ///
  ///   dag.add_in_order({extract("orders"), {check("totals"), check("dates")}, load()});
  void add_in_order(const std::vector<Step>& steps);

  /// Add the group's tasks before you use it with `>>`.
  ///
  ///   Group checks = dag.group("checks");
  ///   checks.add(bash("totals", "./check totals"));
  ///   extract >> checks >> load;
  Group group(const Id& id, const GroupOptions& options = {});

  /// Declares a param of the DAG, which a run's conf can override.
  ///
  ///   Output<int> limit = dag.param("limit", 100);
  template <class T>
  auto param(const Id& name, const T& fallback) {
    using Stored = std::conditional_t<std::is_convertible_v<const T&, const char*>, std::string, T>;
    return Output<Stored>(add_param(name, Value::of(fallback), detail::type_of<Stored>()));
  }

 protected:
  Scope(std::shared_ptr<detail::Graph> graph, std::string group_id);

  friend struct detail::Access;
  std::shared_ptr<detail::Graph> graph_;
  std::string group_id_;

 private:
  detail::SourcePtr add_task(const AnyTask& task);
  detail::SourcePtr add_param(const Id& name, const Value& fallback, const detail::Type& type);
};

/// With `>>`, a group stands for its first tasks or its last.
class Group : public Scope, public Node {
  friend class Dag;
  friend class Scope;
  Group(std::shared_ptr<detail::Graph> graph, const std::string& id);
};

/// Names an Output<T> that one stage hands to later ones.
///
///   inline const Key<Stats> daily_stats("daily_stats");
template <class T>
struct Key {
  explicit constexpr Key(const char* its_name) : name(its_name) {}

  const char* name;
};

/// A group of tasks that comes after the stage before it. A function that takes one can be shared between DAGs.
///
///   void count(Stage& stage) { stage.put(daily_stats, stage.add(task("count", count_rows))); }
///   void report(Stage& stage) { stage.add(bash("show", "echo " + stage.get(daily_stats)->rows)); }
class Stage : public Scope {
 public:
  /// Each key can be put once in a DAG.
  template <class T, class Given>
  void put(const Key<T>& key, const Output<Given>& output, Place where = Place::here()) {
    static_assert(std::is_same_v<T, Given>, "etesian: the type of this Output is not the type of the Key");
    put_source(key.name, output.source(), typeid(T), where);
  }

  /// Throws a BuildError unless this stage or an earlier one has put the key.
  template <class T>
  [[nodiscard]] Output<T> get(const Key<T>& key, Place where = Place::here()) const {
    return Output<T>(get_source(key.name, typeid(T), where));
  }

 private:
  friend class Dag;
  explicit Stage(const Scope& group) : Scope(group) {}

  void put_source(const std::string& key, const detail::SourcePtr& source, const std::type_info& type, Place where);
  [[nodiscard]] detail::SourcePtr get_source(const std::string& key, const std::type_info& type, Place where) const;
};

///   Dag dag("sales", {.schedule = "@daily", .start_date = "2024-01-01"});
class Dag : public Scope {
 public:
  explicit Dag(const Id& id, const DagOptions& options = {});

  /// Calls `build` to fill a group, puts that after the last stage that has tasks, and gives this DAG.
  ///
  ///   return Dag("sales").stage("count", count).stage("report", report);
  Dag stage(const Id& id, const std::function<void(Stage&)>& build, const GroupOptions& options = {});

  ///   EXPECT_EQ(dag.id(), "sales");
  [[nodiscard]] std::string id() const;
  /// In the order in which they were added.
  ///
  ///   EXPECT_EQ(dag.task_ids().front(), "count.count");
  [[nodiscard]] std::vector<std::string> task_ids() const;
  /// A task's parents, sorted.
  ///
  ///   EXPECT_THAT(dag.upstream_of("report.show"), ElementsAre("count.count"));
  [[nodiscard]] std::vector<std::string> upstream_of(const Id& task_id) const;
  /// What the engine is told, before it fills in the defaults from its settings.
  ///
  ///   EXPECT_EQ(dag.document()["tasks"][0]["retries"].as<int>(), 2);
  [[nodiscard]] Value document() const;
};

/// Makes DAGs that share a team's defaults.
///
///   const DagFactory team({.defaults = {.owner = "data", .retries = 1}, .start_date = "2024-01-01"});
class DagFactory {
 public:
  explicit DagFactory(const DagOptions& defaults);

  /// `overrides` replace the team's options one by one. Between them they must give `start_date`, `defaults.owner` and
  /// `defaults.retries`. A schedule of `{}` is none.
  ///
  ///   team.make("sales", "0 9 * * *", {extract, {check, archive}, load}, {.defaults = {.retries = 3}})
  [[nodiscard]] Dag make(const Id& id, const Schedule& schedule, const std::vector<Step>& steps,
                         const DagOptions& overrides = {}) const;

 private:
  std::shared_ptr<const DagOptions> defaults_;
};

namespace detail {
struct Maker {
  Maker(Dag (*function)(), Place at = Place::here()) : one(function), where(at) {}
  Maker(std::vector<Dag> (*function)(), Place at = Place::here()) : many(function), where(at) {}

  Dag (*one)() = nullptr;
  std::vector<Dag> (*many)() = nullptr;
  Place where;
};

bool register_dags(std::initializer_list<Maker> makers);
}  // namespace detail

}  // namespace etesian::inline v1

/// Names the functions that build this file's DAGs. Each takes nothing, and returns a Dag or a std::vector<Dag>. They
/// are called when the file is loaded, and again in the process of every C++ task.
///
///   ETESIAN_DAGS(sales, regional_reports);
#define ETESIAN_DAGS(...)                                                       \
  [[maybe_unused]] static const bool ETESIAN_JOIN(etesian_dags_, __COUNTER__) = \
      ::etesian::detail::register_dags({__VA_ARGS__})
#define ETESIAN_JOIN(left, right) ETESIAN_JOIN_NOW(left, right)
#define ETESIAN_JOIN_NOW(left, right) left##right
