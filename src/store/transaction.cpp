#include "store/transaction.hpp"

#include "store/database.hpp"
#include "store/store.hpp"

namespace etesian {

Transaction::Transaction(Store& store) : database_(store.database()) {
  store.vault().read_keys();
  database_.execute("BEGIN IMMEDIATE");
}

Transaction::Transaction(Database& database) : database_(database) { database_.execute("BEGIN IMMEDIATE"); }

Transaction::~Transaction() {
  if (!committed_) database_.roll_back();
}

void Transaction::commit() {
  database_.execute("COMMIT");
  committed_ = true;
}

Snapshot::Snapshot(Store& store) : database_(store.database()), is_outermost_(!database_.in_transaction()) {
  if (is_outermost_) database_.execute("BEGIN");
}

Snapshot::~Snapshot() {
  if (is_outermost_) database_.roll_back();
}

std::optional<Diagnostic> undo_if_refused(Store& store, const std::function<void()>& write) {
  store.database().script("SAVEPOINT attempt");
  try {
    write();
  } catch (const ValueRefused& refusal) {
    store.database().script("ROLLBACK TO attempt; RELEASE attempt");
    return refusal.diagnostic();
  }
  store.database().script("RELEASE attempt");
  return std::nullopt;
}

}  // namespace etesian
