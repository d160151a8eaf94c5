#pragma once

#include "protocol/state_entries.hpp"
#include "store/store.hpp"

// These jobs are safe beside a running service.
namespace etesian {

/// Finished runs that started before `before`, and that nothing depends on. Kept are each DAG's latest scheduled run
/// and the run before an unfinished one, which `depends_on_past` looks at, and any with a process or a callback owed.
[[nodiscard]] std::vector<RunKey> cleanable_runs(Store& store, Instant before);

/// Deletes the runs that are still finished, with their tasks, XComs and callbacks, and returns their number. They are
/// first copied to `archive`, a SQLite file, or on a server the start of new tables' names.
/// The write lock is held for one batch at a time.
long long clean_runs(Store& store, const std::vector<RunKey>& runs, const std::optional<std::string>& archive,
                     size_t batch_size);

/// The ids of asset events from before `before` that nothing needs once `doomed` runs are gone. Kept are those that a
/// remaining run was made for, those that a DAG's next run will take, and the latest, from which ids count on.
[[nodiscard]] std::vector<long long> cleanable_asset_events(Store& store, Instant before,
                                                            const std::vector<RunKey>& doomed);

/// As clean_runs, and into the same archive.
long long clean_asset_events(Store& store, const std::vector<long long>& ids, const std::optional<std::string>& archive,
                             size_t batch_size);

/// Without their values.
[[nodiscard]] std::vector<TaskStateEntry> expired_task_state(Store& store, Instant before);
long long clean_task_state(Store& store, Instant before, const std::optional<std::string>& archive, size_t batch_size);

/// The keys last set before `before`, of assets that no DAG defines and no alias leads to.
[[nodiscard]] long long count_orphaned_asset_state(Store& store, Instant before);
long long clean_asset_state(Store& store, Instant before, const std::optional<std::string>& archive);

/// Reads every page of a SQLite file, and throws a Failure if one is damaged. A server looks after its own.
void check_for_damage(Store& store);

/// Writes a consistent copy that only its owner can read. `target` is replaced in one step, once the copy is on disk.
void back_up(Store& store, const Path& target);

}  // namespace etesian
