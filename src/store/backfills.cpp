#include "store/backfills.hpp"

#include "store/listing.hpp"

namespace etesian {
namespace {

struct BackfillEnd {
  long long unfinished = 0;
  std::optional<Instant> last_end;
};
BOOST_DESCRIBE_STRUCT(BackfillEnd, (), (unfinished, last_end))

}  // namespace

std::optional<Backfill> find_backfill(Store& store, const DagScope& scope, long long id) {
  return scope.if_inside(store.backfill(id));
}

Page<Backfill> page_of_backfills(Store& store, const DagScope& scope, const std::optional<std::string>& dag_id,
                                 const Paging& paging) {
  Listing list(store.database(), "backfill");
  list.within(scope);
  list.equal("dag_id", dag_id);
  list.order(paging, {{"id", "id"}}, "id");
  return list.page<Backfill>(paging);
}

BackfillProgress progress_of(Store& store, const DagScope& scope, const Backfill& backfill) {
  BackfillProgress progress;
  // One query, so that a run that moves on meanwhile is still counted once.
  for (const RunState state :
       store.database().all<RunState>("SELECT state FROM run WHERE dag_id = ? AND backfill_id = ?",
                                      scope.id_if_inside(backfill.dag_id), backfill.id)) {
    ++progress.runs[state];
  }
  return progress;
}

std::optional<Instant> completion_of(Store& store, const DagScope& scope, const Backfill& backfill) {
  const auto end = store.database().first<BackfillEnd>(
      "(SELECT count(*) FILTER (WHERE state IN ('queued', 'running')) AS unfinished, max(end_date) AS last_end FROM run"
      " WHERE dag_id = ? AND backfill_id = ?) AS ends",
      scope.id_if_inside(backfill.dag_id), backfill.id);
  if (end.value().unfinished > 0) return std::nullopt;
  return end->last_end.value_or(backfill.created_at);
}

}  // namespace etesian
