#pragma once

#include <set>

#include "config/settings.hpp"
#include "store/dialects.hpp"
#include "store/store.hpp"

namespace etesian {

/// Stores what python/etesian/airflow_database.py reads. Use it in one transaction, with no scheduler running.
/// A run, a Variable or a Connection that is here already is kept, so an import can be repeated.
class AirflowImport {
 public:
  /// A test run is no record of work done, so it must not stand in for one of Airflow's.
  explicit AirflowImport(Store& store) : store_(store) { store_.see(Sees::RealRuns); }

  void take(const Json& message);
  /// After the last message. Pins the dialects, and has the DAGs' files loaded again with them.
  void finish(const Settings& settings);
  [[nodiscard]] Names summary() const;

 private:
  void take_dag(const Json& message);
  void take_run(const Json& message);
  void hold(Run& run, const Dag& dag, Changes& changes);
  void settle(TaskInstance& task, const Dag& dag, const Run& run);

  Store& store_;
  std::map<std::string, long long> taken_, kept_;
  /// By DAG, the backfill that its unfinished backfill runs wait in.
  std::map<std::string, Backfill> held_;
  /// That of the database.
  int dialect_ = 3;
  /// One for each DAG that is taken.
  std::vector<PinnedDialect> dialects_;
  Names unknown_dags_, in_other_dialect_;
  std::set<std::string> with_queued_assets_;
  long long restarted_ = 0;
};

}  // namespace etesian
