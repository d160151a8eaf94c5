#pragma once

#include "loader/airflow_history.hpp"
#include "loader/requests.hpp"

namespace etesian {

/// What imports depend on. An input has a name, such as "path:/dags/a.py" or "env:STAGE", and a stamp that changes when
/// it does.
class Inputs {
 public:
  /// A cache for one pass over many files, so that an input which they share is checked only once.
  struct Memo {
    std::unordered_map<std::string, std::string> stamps;
    std::unordered_map<std::string, bool> surroundings;
  };

  /// Without `airflow_history`, no DAG is held back for the runs that it had in Airflow.
  Inputs(const Settings& settings, Store& store, Requests& requests, AirflowHistory* airflow_history)
      : settings_(settings), store_(store), requests_(requests), airflow_history_(airflow_history) {}

  [[nodiscard]] static std::string for_path(const Path& path) { return "path:" + path.string(); }
  [[nodiscard]] static std::string for_environment(const std::string& name) { return "env:" + name; }
  [[nodiscard]] static std::string for_dialect(const Path& file) { return "dialect:" + file.string(); }
  /// Which loader scripts may load a YAML file, and whether it is found without them.
  [[nodiscard]] static std::string for_scripts(const Path& file) { return "scripts:" + file.string(); }
  /// The file that has a DAG id which another file also wants.
  [[nodiscard]] static std::string for_owner(const std::string& dag_id) { return "owner:" + dag_id; }
  [[nodiscard]] static std::string for_request(Json request);
  [[nodiscard]] static std::string for_setting(std::string_view section, std::string_view key);
  static constexpr const char* working_folder = "cwd:";
  /// This program, its Python, its folders, where Python finds modules, and the local time zone.
  static constexpr const char* installation = "installation:";
  /// The names and versions of the installed packages that have plugins. Empty if there is none.
  static constexpr const char* plugin_packages = "plugin_packages:";
  /// Which DAGs have runs in Airflow's database that are not imported.
  static constexpr const char* unimported = "unimported:";

  [[nodiscard]] std::string stamp(const std::string& name);
  [[nodiscard]] std::string stamp_of(const std::string& name, const Reply& reply);
  /// Moves the inputs that many files share (settings, the environment, missing paths) to `file.surroundings`.
  static void set_surroundings_apart(DagFile& file);
  [[nodiscard]] bool still_hold(const DagFile& file, Memo& memo);

  /// The secrets that imports have read. A task can print one without asking for it again, so every log masks them.
  [[nodiscard]] Secrets secrets() const;
  [[nodiscard]] AirflowHistory* airflow_history() { return airflow_history_; }

 private:
  using Stamps = decltype(DagFile::inputs);

  [[nodiscard]] bool all_hold(const Stamps& inputs, Memo& memo);

  const Settings& settings_;
  Store& store_;
  Requests& requests_;
  AirflowHistory* airflow_history_;
  /// By input, the secrets in its latest value. Older ones can go, since no task starts from an import that read them.
  std::unordered_map<std::string, Secrets> secrets_;
  std::unordered_map<std::string, std::string> fixed_;
  std::unordered_map<std::string, Stamps> parsed_;
};

/// The file that defines the DAG, or did before it stopped loading.
[[nodiscard]] std::optional<std::string> owner_of(const std::string& dag_id, Store& store);

[[nodiscard]] bool changed_since(const Path& file, Instant when);

}  // namespace etesian
