// Descriptions of tasks. Nothing is in a DAG until it is given to `add`.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "etesian/options.hpp"
#include "etesian/output.hpp"

namespace etesian::inline v1 {

namespace detail {
struct Spec;
}

/// A Task, whatever its result.
class AnyTask {
 public:
  explicit AnyTask(std::shared_ptr<const detail::Spec> spec);
  AnyTask(const AnyTask&);
  AnyTask& operator=(const AnyTask&);
  ~AnyTask();

 protected:
  [[nodiscard]] AnyTask changed(const TaskOptions& options) const;
  [[nodiscard]] AnyTask renamed(const Id& id) const;

 private:
  friend struct detail::Access;
  std::shared_ptr<const detail::Spec> spec_;
};

/// How to make a task whose result is a T. A function that returns one is a task factory, which any DAG can use.
///
///   Task<int> count_lines(Output<std::string> path) { return bash<int>("count_lines", "wc -l < " + path); }
template <class T>
class [[nodiscard]] Task : public AnyTask {
 public:
  using Type = T;
  explicit Task(const AnyTask& task) : AnyTask(task) {}

  /// A copy with these options over its own.
  ///
  ///   dag.add(count_lines(path).with({.retries = 2}));
  Task with(const TaskOptions& options) const { return Task(changed(options)); }
  /// A copy with another id.
  ///
  ///   dag.add(count_lines(second_path).named("count_again"));
  Task named(const Id& id) const { return Task(renamed(id)); }
};

template <class Before, class After>
requires std::is_base_of_v<AnyTask, Before> || std::is_base_of_v<AnyTask, After>
void operator>>(const Before&, const After&) {
  static_assert(sizeof(Before) == 0, "etesian: >> joins tasks that are in a DAG; use what dag.add(...) returns");
}

struct BashOptions {
  /// Whether the command sees only `env`, and not the service's environment too.
  bool clear_env = false;
  /// By default, a new temporary folder.
  std::optional<Text> cwd{};
  std::map<std::string, Text> env{};
  std::vector<int> skip_on_exit_code{99};
};

namespace detail {
AnyTask bash_task(const Id& id, const Text& command, const BashOptions& options, const Type& result);
}

/// Runs a command. Its result is the last line that it prints, read as JSON unless T is std::string; `void` keeps none.
/// An Output in the command is pasted as it is, so pass text that you don't control in `env`.
///
///   bash<int>("count", "wc -l < \"$FILE\"", {.env = {{"FILE", path}}})
template <class T = std::string>
Task<T> bash(const Id& id, const Text& command, const BashOptions& options = {}) {
  return Task<T>(detail::bash_task(id, command, options, detail::type_of<T>()));
}

/// Does nothing, and so can join others.
///
///   together(a, b) >> dag.add(empty_task("done"));
Task<void> empty_task(const Id& id);

/// Skips what follows it in every scheduled run but the latest.
///
///   dag.add(latest_only("latest")) >> publish;
Task<void> latest_only(const Id& id);

/// A member of a conf: a template, an Output (which arrives as text), a number or a bool.
struct ConfValue {
  template <class T>
  ConfValue(const T& given) {
    if constexpr (std::is_convertible_v<const T&, Text>) {
      text = static_cast<const Text&>(given);
    } else {
      value = Value::of(given);
    }
  }

  std::optional<Text> text;
  Value value;
};

struct TriggerOptions {
  std::map<std::string, ConfValue> conf{};
  /// By default, now.
  std::optional<Text> logical_date{};
  bool reset_dag_run = false;
  std::optional<Text> run_id{};
  bool skip_when_already_exists = false;
  bool wait_for_completion = false;
};

/// Starts a run of another DAG, in any language.
///
///   trigger_dag("start_billing", "billing", {.conf = {{"month", "{{ ds }}"}}, .wait_for_completion = true})
Task<void> trigger_dag(const Id& id, const Text& dag_id, const TriggerOptions& options = {});

enum class State { success, failed, skipped, upstream_failed };

/// With neither tasks nor a group, the whole run is waited for.
struct ExternalOptions {
  std::vector<State> allowed_states{State::success};
  bool check_existence = false;
  /// How long before this run's logical date the other's is.
  Duration execution_delta{};
  std::vector<State> failed_states{};
  std::optional<std::string> group_id{};
  SensorOptions sensor{};
  std::vector<State> skipped_states{};
  std::vector<std::string> task_ids{};
};

/// Waits for another DAG, in any language.
///
///   external_sensor("wait", "ingest", {.failed_states = {State::failed}, .task_ids = {"load"}})
Task<void> external_sensor(const Id& id, const Text& dag_id, const ExternalOptions& options = {});

struct FileOptions {
  /// The Connection whose `path` extra a relative path starts from.
  std::string fs_conn_id = "fs_default";
  /// Whether `**` matches folders at any depth.
  bool recursive = false;
  SensorOptions sensor{};
};

/// Waits for a file that matches a glob.
///
///   file_sensor("arrived", "/data/{{ ds }}/*.csv", {.sensor = {.timeout = 2h}})
Task<void> file_sensor(const Id& id, const Text& path, const FileOptions& options = {});

/// Waits for an instant.
///
///   time_sensor("noon", "{{ ds }}T12:00:00+09:00")
Task<void> time_sensor(const Id& id, const Text& at, const SensorOptions& options = {});
/// Waits until this long after the end of the run's data interval.
///
///   time_sensor("settled", 30min)
Task<void> time_sensor(const Id& id, Duration after, const SensorOptions& options = {});

namespace detail {
using Sources = std::vector<SourcePtr>;

SourcePtr literal_source(const Value& value, const Type& type);
SourcePtr item_source(const Sources& lists, size_t position, const Type& type);
AnyTask mapped_task(const AnyTask& task, const Sources& lists, const Type& result);

template <class T>
Output<std::vector<T>> as_list(const Output<std::vector<T>>& list) {
  return list;
}
template <class T>
Output<std::vector<T>> as_list(const std::vector<T>& list) {
  return Output<std::vector<T>>(literal_source(Value::of(list), type_of<std::vector<T>>()));
}

template <class List>
constexpr bool check_list() {
  constexpr bool is_list = requires(const List& list) { as_list(list); };
  static_assert(is_list, "etesian: expand needs a std::vector, or an Output of one");
  return is_list;
}

template <class T>
Output<T> item_of(const Output<std::vector<T>>& /*list*/, const Sources& lists, size_t position) {
  return Output<T>(item_source(lists, position, type_of<T>()));
}

template <class T>
auto map_over(const Task<T>& task, const Sources& lists) {
  if constexpr (std::is_void_v<T>) {
    return Task<void>(mapped_task(task, lists, {}));
  } else {
    return Task<std::vector<T>>(mapped_task(task, lists, type_of<std::vector<T>>()));
  }
}
}  // namespace detail

/// Runs a task once for each item of a std::vector, or of an Output of one. `factory` is called once, with an Output
/// that stands for the item. The result is the list of the instances' results.
///
///   Output<std::vector<int>> counts = dag.add(expand(paths, count_lines));
template <class List, class Factory>
auto expand(const List& items, Factory factory) {
  if constexpr (detail::check_list<List>()) {
    const auto list = detail::as_list(items);
    const detail::Sources lists{list.source()};
    return detail::map_over(factory(detail::item_of(list, lists, 0)), lists);
  }
}

/// Once for each pair of items; the second varies fastest.
///
///   expand(regions, years, [](Output<std::string> region, Output<int> year) { return task("sum", sum, region, year);
///   })
template <class First, class Second, class Factory>
auto expand(const First& first_items, const Second& second_items, Factory factory) {
  if constexpr (detail::check_list<First>() && detail::check_list<Second>()) {
    const auto first = detail::as_list(first_items);
    const auto second = detail::as_list(second_items);
    const detail::Sources lists{first.source(), second.source()};
    return detail::map_over(factory(detail::item_of(first, lists, 0), detail::item_of(second, lists, 1)), lists);
  }
}

}  // namespace etesian::inline v1
