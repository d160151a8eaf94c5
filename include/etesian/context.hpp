#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include "etesian/value.hpp"

namespace etesian::inline v1 {

using Instant = std::chrono::time_point<std::chrono::system_clock, std::chrono::microseconds>;

/// A field that is not set is empty.
struct Connection {
  std::string conn_id{}, conn_type{};
  /// The parsed `extra`, or an empty object.
  Value extra = Value::parse("{}");
  std::string host{}, login{}, password{};
  std::optional<int> port{};
  std::string schema{};
};

namespace detail {
struct Session;
}

/// What a running task or callback can know and do. A function gets it by taking `Context&` first. Any thread may use
/// it.
///
///   task("greet", [](Context& context) { std::cout << "run " << context.run_id() << "\n"; })
class Context {
 public:
  explicit Context(std::shared_ptr<detail::Session> session) : session_(std::move(session)) {}

  /// In a DAG's callback, the task is the one that ended last, or failed.
  ///
  ///   std::string key = context.dag_id() + "/" + context.run_id() + "/" + context.task_id();
  [[nodiscard]] std::string dag_id() const;
  [[nodiscard]] std::string run_id() const;
  [[nodiscard]] std::string task_id() const;
  ///   bool is_retry = context.try_number() > 1;
  [[nodiscard]] int try_number() const;
  /// -1 unless the task is mapped.
  ///
  ///   std::ofstream part("part-" + std::to_string(context.map_index()));
  [[nodiscard]] int map_index() const;

  /// A run that was triggered without a date has none of these.
  ///
  ///   auto length = *context.data_interval_end() - *context.data_interval_start();
  [[nodiscard]] std::optional<Instant> logical_date() const;
  [[nodiscard]] std::optional<Instant> data_interval_start() const;
  [[nodiscard]] std::optional<Instant> data_interval_end() const;
  /// The logical date in UTC, as `{{ ds }}` prints it. Throws a ValueError if the run has none.
  ///
  ///   std::string file = "sales-" + context.ds() + ".csv";
  [[nodiscard]] std::string ds() const;

  /// What the run was triggered with.
  ///
  ///   auto region = context.conf()["region"].as<std::string>();
  [[nodiscard]] Value conf() const;

  /// Throws a ValueError if there is no such Variable.
  ///
  ///   std::string bucket = context.variable("bucket");
  [[nodiscard]] std::string variable(const std::string& key) const;
  ///   std::string stage = context.find_variable("stage").value_or("test");
  [[nodiscard]] std::optional<std::string> find_variable(const std::string& key) const;
  ///   context.set_variable("last_export", context.ds());
  void set_variable(const std::string& key, const std::string& value) const;
  /// Throws a ValueError if there is none. Its secrets are masked in the log from now on.
  ///
  ///   Connection warehouse = context.connection("warehouse");
  [[nodiscard]] Connection connection(const std::string& conn_id) const;
  /// Hides a text in the log from now on.
  ///
  ///   context.mask(session_token);
  void mask(const std::string& secret) const;

  /// Stores an XCom beside the task's result.
  ///
  ///   context.push("rows", 120);
  template <class T>
  void push(const std::string& key, const T& value) const {
    push_value(key, Value::of(value));
  }
  /// Reads an XCom of this run by name, where there is no Output to pass. A mapped task gives a list.
  ///
  ///   int rows = context.pull<int>("extract", "rows");
  template <class T>
  [[nodiscard]] T pull(const std::string& task_id, const std::string& key = "return_value") const {
    std::optional<T> result;
    pull_value(task_id, key, detail::type_of<T>(), keep<T>, &result);
    return std::move(*result);
  }

  /// In a callback: why the task or the run failed or was skipped.
  ///
  ///   post_to_chat(context.task_id() + " failed: " + context.error());
  [[nodiscard]] std::string error() const;

 private:
  friend class AnyOutput;
  friend struct detail::Access;

  using Keep = void (*)(const Value& value, void* result);
  template <class T>
  static void keep(const Value& value, void* result) {
    static_cast<std::optional<T>*>(result)->emplace(value.as<T>());
  }

  void push_value(const std::string& key, const Value& value) const;
  void pull_value(const std::string& task_id, const std::string& key, const detail::Type& type, Keep convert,
                  void* result) const;

  std::shared_ptr<detail::Session> session_;
};

}  // namespace etesian::inline v1
