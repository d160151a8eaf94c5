#pragma once

#include "loader/discovery.hpp"
#include "process/event_loop.hpp"
#include "store/store.hpp"

namespace etesian {

/// A version of a DAG, and the record of the load that gave it.
struct DagCode {
  DagPtr dag;
  DagFile file;
};

/// Where DAG code comes from.
class DagSource {
 public:
  virtual ~DagSource() = default;

  /// The folder that has the newest code on this machine.
  [[nodiscard]] virtual Path root() const = 0;
  /// The files that may define DAGs. One whose name the store cannot hold is an error, so call it in no transaction.
  [[nodiscard]] virtual Discovery list() = 0;
  /// From now on, `loop` calls `on_change` whenever the last `list`, or one of its files, may be out of date.
  virtual void watch(EventLoop& loop, std::function<void()> on_change) = 0;

  /// The record of the file that defines a DAG. It is volatile unless its last load gave this very version.
  [[nodiscard]] virtual DagFile file_of(const Dag& dag) = 0;
  /// What a run's attempts use. `planned` is the version that the core went by, if the caller has that.
  [[nodiscard]] virtual DagCode dag_for(const Run& run, DagPtr planned = nullptr) = 0;
  /// Has this process use a DAG that a test subcommand has just loaded, in place of the stored one.
  virtual void pin(const DagCode& code) = 0;
};

/// `[core] dags_folder`. It keeps no old code, so every run uses the newest.
[[nodiscard]] std::unique_ptr<DagSource> open_dag_source(const Settings& settings, Store& store);

}  // namespace etesian
