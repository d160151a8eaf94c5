#include "ops/backfills.hpp"

#include "ops/secrets.hpp"
#include "store/backfills.hpp"

namespace etesian {

NewBackfill create_backfill(Workspace& workspace, const DagScope& scope, const Submit& submit, const Backfill& wanted,
                            const BackfillOptions& options) {
  if (!scope.contains(wanted.dag_id))
    throw Refused("dag_not_found", {.cause = fmt::format("there is no DAG '{}'", wanted.dag_id)});
  // The command refuses a DAG that isn't stored.
  const DagPtr dag = workspace.store().dag(wanted.dag_id);
  if (dag && (!options.dry_run || options.checks_dry_run)) workspace.check_conf(*dag, wanted.conf);
  if (options.keeps_secrets && !options.dry_run)
    keep_secrets_of_conf(workspace.store(), workspace.settings(), wanted.conf);
  return submit(CreateBackfill{.backfill = wanted, .dry_run = options.dry_run, .triggering_user_name = options.user})
      .get<NewBackfill>();
}

void change_backfill(Store& store, const Submit& submit, long long id, BackfillChange change, IfComplete if_complete) {
  const std::optional<Backfill> backfill = store.backfill(id);
  if (if_complete == IfComplete::Refuse && backfill && completion_of(store, all_dags, *backfill))
    throw Refused("conflict", {.cause = fmt::format("backfill {} is already complete", id)});
  submit(change == BackfillChange::Cancel ? Command(CancelBackfill{id})
                                          : Command(PauseBackfill{id, change == BackfillChange::Pause}));
}

}  // namespace etesian
