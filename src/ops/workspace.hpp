#pragma once

#include "config/settings.hpp"
#include "store/store.hpp"

namespace etesian {

class HelperJobs;
class Wiring;
struct Discovery;
struct LoadedFile;

/// An AIRFLOW_HOME as a subcommand or a route sees it, with the service up or down. Users' mistakes throw a Failure.
class Workspace {
 public:
  /// Creates the home and its database if need be.
  explicit Workspace(Settings settings);
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  [[nodiscard]] const Settings& settings() const { return settings_; }
  [[nodiscard]] Store& store() { return store_; }
  [[nodiscard]] bool service_is_up();

  /// Brings the stored DAGs and import errors up to date with the dags folder. `force` reads unchanged files too.
  void load_dags(bool force = false);
  /// Has the service read these again: without its stamp, a file counts as changed.
  void request_reload(const std::vector<Path>& files);
  /// A DAG that the folder defines now. The Failure suggests the nearest id, or gives the import error.
  DagPtr require_dag(const std::string& dag_id);
  /// For subcommands about history: a stored DAG, even one whose file is gone; else as require_dag.
  DagPtr known_dag(const std::string& dag_id);
  /// The DAG as its file gives it now, for test subcommands. `folder` replaces the dags folder, and may be a file.
  DagPtr import_dag(const std::string& dag_id, const std::optional<Path>& folder);

  /// The run with this id, or else with this logical date.
  std::optional<Run> find_run(const std::string& dag_id, const std::string& id_or_date);
  /// A real run comes before a test of the same date.
  [[nodiscard]] std::optional<Run> run_of_date(const std::string& dag_id, Instant logical_date);
  Run require_run(const std::string& dag_id, const std::string& id_or_date);

  /// Refuses a conf that is no JSON object, or that the DAG's params don't accept.
  void check_conf(const Dag& dag, const std::string& conf);

  /// Has the command carried out and stored, by the service or else here, and returns the answer's value.
  Json submit(const Command& command);

  [[nodiscard]] HelperJobs& helpers();
  /// Made on first use. It is for the entry point of a subcommand or a route, which hands on only the parts.
  [[nodiscard]] Wiring& wiring();

 private:
  std::vector<LoadedFile> load_all(const std::vector<Path>& files);
  std::vector<Path> due_among(std::vector<Path> files);
  bool record_unless_served(const Discovery* discovery, const std::vector<LoadedFile>& files);
  void wait_for_service(std::vector<Path> files, bool needed);
  [[noreturn]] void refuse_unknown(const std::string& dag_id, const std::vector<DagFile>& files);

  Settings settings_;
  Store store_;
  std::unique_ptr<Wiring> wiring_;
};

}  // namespace etesian
