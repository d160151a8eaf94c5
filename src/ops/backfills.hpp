#pragma once

#include "ops/submit.hpp"
#include "store/dag_scope.hpp"

namespace etesian {

struct BackfillOptions {
  bool dry_run = false;
  /// Airflow's command line checks the conf even in a dry run, and its API doesn't.
  bool checks_dry_run = false;
  /// See TriggerOptions::keeps_secrets.
  bool keeps_secrets = false;
  std::optional<std::string> user;
};

struct NewBackfill {
  long long id = 0;
  std::vector<Run> runs;
};
BOOST_DESCRIBE_STRUCT(NewBackfill, (), (id, runs))

NewBackfill create_backfill(Workspace& workspace, const DagScope& scope, const Submit& submit, const Backfill& wanted,
                            const BackfillOptions& options);

enum class BackfillChange { Pause, Unpause, Cancel };
/// Airflow's API refuses to change a backfill whose runs have all ended.
enum class IfComplete { Change, Refuse };

void change_backfill(Store& store, const Submit& submit, long long id, BackfillChange change, IfComplete if_complete);

}  // namespace etesian
