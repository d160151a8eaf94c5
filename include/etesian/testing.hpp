// For unit tests of DAGs, with any test framework. Nothing here needs the engine.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "etesian/etesian.hpp"

namespace etesian::inline v1 {

/// Builds every DAG that an ETESIAN_DAGS of this program names.
///
///   TEST(Dags, AllBuild) { EXPECT_EQ(registered_dags().size(), 12); }
[[nodiscard]] std::vector<Dag> registered_dags();

struct TestOptions {
  /// A JSON object.
  std::string conf = "{}";
  std::vector<Connection> connections{};
  /// "2024-03-05" or "2024-03-05T06:30:00", in UTC. The data interval starts and ends there.
  std::optional<std::string> logical_date{};
  std::map<std::string, std::string> variables{};
};

namespace detail {
class TestEngine;
}

/// A pretend run, which keeps its XComs in memory and calls tasks in this process.
///
///   TestRun run(typed_pipeline());
///   run.set("preprocess.create_value", 10);
///   EXPECT_EQ(run.call<Sum>("calculate.add_value").new_value, 110);
class TestRun {
 public:
  explicit TestRun(const Dag& dag, const TestOptions& options = {});

  /// Gives a task's result without running it. For a mapped task, give the list.
  ///
  ///   run.set("list_files", std::vector<std::string>{"a.csv"});
  template <class T>
  void set(const Id& task_id, const T& result) {
    set_value(task_id, Value::of(result));
  }

  /// Calls a C++ task, or one instance of a mapped one, and keeps its result for later calls. What it throws, Skip
  /// included, reaches the caller. A sensor is poked once, and throws a ValueError if it would go on waiting.
  ///
  ///   EXPECT_EQ(run.call<int>("count_lines", 0), 3);
  template <class T = void>
  T call(const Id& task_id, int map_index = -1) {
    [[maybe_unused]] const Value result = call_task(task_id, map_index);
    if constexpr (!std::is_void_v<T>) return result.as<T>();
  }

  /// The tasks that the branches and short circuits called so far have skipped, sorted.
  ///
  ///   run.call("size");
  ///   EXPECT_THAT(run.skipped(), ElementsAre("bulk"));
  [[nodiscard]] std::vector<std::string> skipped() const;

  /// A task's context, to call a callback with or to look at what was stored.
  ///
  ///   EXPECT_EQ(run.context("export").variable("last_export"), "2024-03-05");
  [[nodiscard]] Context context(const Id& task_id, int map_index = -1) const;

 private:
  void set_value(const Id& task_id, const Value& result);
  Value call_task(const Id& task_id, int map_index);

  std::shared_ptr<detail::TestEngine> engine_;
};

}  // namespace etesian::inline v1
