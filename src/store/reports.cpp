#include "store/reports.hpp"

#include "store/remote_attempts.hpp"

namespace etesian {

void reseal_remote_attempts(Store& store) {
  for (const RemoteAttempt& attempt : remote_attempts(store)) {
    store.database().execute("UPDATE remote_attempt SET brief = ? WHERE id = ?",
                             store.vault().seal(to_text(assignment_of(store, attempt.id))), attempt.id);
    if (!attempt.has_ended) continue;
    store.database().execute("UPDATE remote_attempt SET result = ? WHERE id = ?",
                             store.vault().seal(to_text(remote_result(store, attempt.id))), attempt.id);
  }
}

}  // namespace etesian
