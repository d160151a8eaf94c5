#pragma once

#include "template/arguments.hpp"
#include "template/render.hpp"

namespace etesian::templates {

/// The names that Airflow gives a template, and the members of the objects behind them.
class Scope {
 public:
  Scope(const Context& context, Lookups& lookups) : context_(context), lookups_(lookups) {}

  [[nodiscard]] Value variable(const std::string& name);

  /// Whether the value is one of those objects, as against data.
  [[nodiscard]] static bool owns(const Value& value);
  [[nodiscard]] Value attribute(const Value& owner, const std::string& name);
  [[nodiscard]] Value call(Object owner, std::string_view name, const Arguments& arguments);

 private:
  [[nodiscard]] Value dated_variable(std::string_view name) const;
  [[nodiscard]] std::optional<Instant> date_for_removed_name(std::string_view name) const;
  [[nodiscard]] Value task_instance_attribute(std::string_view name) const;
  [[nodiscard]] Value run_attribute(std::string_view name);
  [[nodiscard]] const Value& params();

  /// A Variable or a Connection.
  [[nodiscard]] std::optional<Value> stored(Object accessor, const std::string& key);
  [[nodiscard]] Value xcom_pull(const Arguments& arguments);

  const Context& context_;
  Lookups& lookups_;
  std::optional<Value> params_;
  std::optional<Value> conf_;
};

}  // namespace etesian::templates
