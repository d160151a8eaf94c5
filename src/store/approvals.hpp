#pragma once

#include "store/store.hpp"

namespace etesian {

/// Records a running task's question in place of its last one. `origin` names the request.
void put_question(Store& store, Approval approval, const TaskInstance& task, std::string origin, Instant now);

/// The oldest first.
[[nodiscard]] std::vector<Approval> find_approvals(Store& store, const std::optional<std::string>& dag_id,
                                                   const std::optional<std::string>& run_id, bool with_answered);

}  // namespace etesian
