#pragma once

#include "store/store.hpp"

namespace etesian {

/// Stores what python/etesian/airflow_database.py reads. Use it in one transaction, with no scheduler running.
/// A run, a Variable or a Connection that is here already is kept, so an import can be repeated.
class AirflowImport {
 public:
  explicit AirflowImport(Store& store) : store_(store) {}

  void take(const Json& message);
  [[nodiscard]] Names summary() const;

 private:
  void take_run(const Json& message);
  void settle(TaskInstance& task, const Dag& dag, const Run& run);

  Store& store_;
  std::map<std::string, long long> taken_, kept_;
  Names unknown_dags_;
  long long restarted_ = 0;
};

}  // namespace etesian
