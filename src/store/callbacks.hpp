#pragma once

#include "store/dag_scope.hpp"
#include "store/paging.hpp"
#include "store/store.hpp"

namespace etesian {

struct CallbackFilter {
  std::optional<std::string> dag_id, run_id, task_id;
  std::optional<CallbackState> state;
};
BOOST_DESCRIBE_STRUCT(CallbackFilter, (), (dag_id, run_id, task_id, state))

[[nodiscard]] std::optional<Callback> find_callback(Store& store, const DagScope& scope, const std::string& id);
[[nodiscard]] Page<Callback> page_of_callbacks(Store& store, const DagScope& scope, const CallbackFilter& filter,
                                               const Paging& paging);
/// The latest first.
[[nodiscard]] std::vector<Callback> latest_callbacks(Store& store, const DagScope& scope, const CallbackFilter& filter,
                                                     int limit = -1);

}  // namespace etesian
