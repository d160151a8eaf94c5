#pragma once

#include <set>

#include "store/store.hpp"

namespace etesian {

/// Stores what python/etesian/airflow_database.py reads. Use it in one transaction, with no scheduler running.
/// A run, a Variable or a Connection that is here already is kept, so an import can be repeated.
class AirflowImport {
 public:
  /// A test run is no record of work done, so it must not stand in for one of Airflow's.
  explicit AirflowImport(Store& store) : store_(store) { store_.see(Sees::RealRuns); }

  void take(const Json& message);
  [[nodiscard]] Names summary() const;

 private:
  void take_run(const Json& message);
  void hold(Run& run, const Dag& dag, Changes& changes);
  void settle(TaskInstance& task, const Dag& dag, const Run& run);

  Store& store_;
  std::map<std::string, long long> taken_, kept_;
  /// By DAG, the backfill that its unfinished backfill runs wait in.
  std::map<std::string, Backfill> held_;
  Names unknown_dags_;
  std::set<std::string> with_queued_assets_;
  long long restarted_ = 0;
};

}  // namespace etesian
