#pragma once

#include "config/settings.hpp"
#include "store/airflow_runs.hpp"
#include "store/store.hpp"

namespace etesian {

/// The DAGs that have runs in an Airflow database beside ours, which no import has taken. Scheduling one would repeat
/// Airflow's work. The databases are read on first use, and after that only by `refresh`.
class AirflowHistory {
 public:
  AirflowHistory(const Settings& settings, Store& store) : settings_(settings), store_(store) {}

  /// It costs little while Airflow makes no run.
  void refresh();
  /// Why the DAG must not be scheduled, if so. The Diagnostic has no file or line.
  [[nodiscard]] std::optional<Diagnostic> hold_of(const std::string& dag_id);
  /// Changes when any answer of `hold_of` does.
  [[nodiscard]] const std::string& stamp();

 private:
  struct Source {
    /// The name to show in messages. For a server it leaves out the URL, which could hold a password.
    std::string name;
    /// What `db import-airflow` needs to be given.
    std::string argument;
    /// The database's stamp when `runs` was read; nothing until a read has succeeded.
    std::optional<std::string> stamp;
    LastAirflowRuns runs;
    /// Why it has never been read.
    std::string error;
  };

  void read_file_source();
  void read_server_source();
  /// Airflow's database is on a server that we don't connect to.
  [[nodiscard]] bool is_out_of_sight() const;
  [[nodiscard]] bool is_imported(const std::string& dag_id, long long last_run) const;

  const Settings& settings_;
  Store& store_;
  Path file_;
  std::optional<AirflowRunsOnServer> server_;
  Source in_file_, on_server_;
  bool overrides_server_ = false;
  LastAirflowRuns imported_;
  /// Empty until the first refresh.
  std::string stamp_;
};

}  // namespace etesian
