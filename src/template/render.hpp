#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/instant.hpp"
#include "config/connection.hpp"

namespace etesian::templates {

/// What a template can read beyond its own task and run. Nothing means that there is no such thing.
class Lookups {
 public:
  virtual ~Lookups() = default;

  virtual std::optional<std::string> variable(const std::string& key) = 0;
  virtual std::optional<Connection> connection(const std::string& conn_id) = 0;
  /// The JSON text that an unmapped task of this run stored under `key`.
  virtual std::optional<std::string> xcom(const std::string& task_id, const std::string& key) = 0;
};

/// The facts behind the names that a template can use.
struct Context {
  int dialect = 3;
  /// Whether `execution_date`, `prev_ds` and the other names that Airflow 3 removed are defined.
  bool removed_names = false;

  std::string dag_id;
  std::string task_id;
  std::string owner;
  std::string dag_time_zone = "UTC";
  int try_number = 1;
  int max_tries = 0;
  int map_index = -1;
  bool test_mode = false;

  std::string run_id;
  std::string run_type;
  bool is_test_run = false;
  std::optional<Instant> logical_date;
  std::optional<Interval> data_interval;
  Instant run_after;
  std::optional<Instant> run_start_date;
  std::optional<Instant> previous_logical_date;
  std::optional<Instant> next_logical_date;

  /// JSON text.
  std::string conf = "{}";
  /// JSON objects as text, each overriding those before: the DAG's, the task's, the run's conf. Nothing if the params
  /// are not plain data.
  std::optional<std::vector<std::string>> params;
};

/// Exactly what Jinja2 would render, or nothing. It declines whatever it is not sure of, errors included, and the
/// caller then asks the real Jinja2.
[[nodiscard]] std::optional<std::string> render(std::string_view source, const Context& context, Lookups& lookups);

}  // namespace etesian::templates
