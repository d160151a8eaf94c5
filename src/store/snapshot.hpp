#pragma once

#include "store/store.hpp"

namespace etesian {

/// While it lives, every query sees the same commit. It also puts back which runs the store sees.
class Snapshot {
 public:
  explicit Snapshot(Store& store)
      : store_(store), saw_tests_(store.sees_tests()), is_outermost_(!store.database().in_transaction()) {
    if (is_outermost_) store_.database().execute("BEGIN");
  }
  Snapshot(const Snapshot&) = delete;
  Snapshot& operator=(const Snapshot&) = delete;
  ~Snapshot() {
    if (is_outermost_) store_.database().roll_back();
    store_.see(saw_tests_ ? Sees::AllRuns : Sees::RealRuns);
  }

 private:
  Store& store_;
  bool saw_tests_, is_outermost_;
};

}  // namespace etesian
