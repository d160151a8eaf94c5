#pragma once

#include <string>

#include "store/change_feed.hpp"
#include "store/store.hpp"

namespace etesian {

/// Replaces the note that people see on a run. A run that has since been deleted gets none.
inline void put_run_note(Store& store, const RunKey& run, const std::string& note) {
  if (!store.run(run)) return;
  store.database().execute(
      "INSERT INTO remark VALUES (?1, ?2, '', -1, ?3, NULL, NULL) ON CONFLICT DO UPDATE SET note = ?3", run.dag_id,
      run.run_id, note);
  note_change(store.database(), "run", run.dag_id, run.run_id);
}

}  // namespace etesian
