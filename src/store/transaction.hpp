#pragma once

#include <functional>

#include "store/failures.hpp"

namespace etesian {

class Database;
class Store;

/// Holds the write lock from the start, and rolls back unless committed. Touch no file while it is open, since every
/// other writer would wait on a slow disk too.
class Transaction {
 public:
  explicit Transaction(Store& store);
  explicit Transaction(Database& database);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  void commit();

 private:
  Database& database_;
  bool committed_ = false;
};

/// While it lives, every query sees the same commit.
class Snapshot {
 public:
  explicit Snapshot(Store& store);
  Snapshot(const Snapshot&) = delete;
  Snapshot& operator=(const Snapshot&) = delete;
  ~Snapshot();

 private:
  Database& database_;
  bool is_outermost_;
};

/// Runs `write` in the open transaction. If the database refuses a value, it undoes only `write`, and returns why.
[[nodiscard]] std::optional<Diagnostic> undo_if_refused(Store& store, const std::function<void()>& write);

}  // namespace etesian
