#pragma once

#include <set>

#include "config/settings.hpp"
#include "store/airflow_runs.hpp"
#include "store/dialects.hpp"
#include "store/store.hpp"

namespace etesian {

/// Stores what python/etesian/airflow_database.py reads. Use it in one transaction, with no scheduler running.
/// A run, a Variable or a Connection that is here already is kept, so an import can be repeated. So are the pools and
/// paused flags that an earlier import brought, since they may have been changed here.
class AirflowImport {
 public:
  /// A test run is no record of work done, so it must not stand in for one of Airflow's.
  explicit AirflowImport(Store& store) : store_(store.without_tests()), earlier_(imported_airflow_runs(store)) {}

  void take(const Json& message);
  /// After the last message. Pins the dialects, and has the DAGs' files loaded again with them.
  void pin_dialects();
  /// After the commit, since it reads files. Notes the DAGs that keep another dialect than Airflow's.
  void compare_dialects(const Settings& settings);
  /// Once the files have been loaded again, and in a transaction of its own.
  void pause_those_with_other_intervals();
  /// Airflow's DAGs that the dags folder did not define when their turn came.
  [[nodiscard]] const std::set<std::string>& left_out() const { return unknown_dags_; }
  [[nodiscard]] Names summary();

 private:
  void take_dag(const Json& message);
  /// The DAGs whose runs cover a period in Airflow and not here, or the other way round. Their `ds` would shift.
  [[nodiscard]] Names with_other_intervals();
  void take_run(const Json& message);
  void hold(Run& run, const Dag& dag, Changes& changes);
  void settle(TaskInstance& task, const Dag& dag, const Run& run);

  Store store_;
  /// The DAGs that earlier imports took.
  LastAirflowRuns earlier_;
  std::map<std::string, long long> taken_, kept_;
  /// By DAG, the backfill that its unfinished backfill runs wait in.
  std::map<std::string, Backfill> held_;
  /// The dialect of the Airflow that wrote the database.
  int dialect_ = 3;
  /// One for each DAG that is taken.
  std::vector<PinnedDialect> dialects_;
  std::set<std::string> unknown_dags_, in_other_dialect_, with_queued_assets_;
  /// What is kept although Airflow's is not the same, as in "Variable 'a'".
  Names differing_;
  /// By DAG, the interval of the latest run that Airflow's schedule made.
  std::map<std::string, Interval> last_scheduled_;
  long long restarted_ = 0;
};

}  // namespace etesian
