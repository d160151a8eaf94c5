#pragma once

#include "executor/executor.hpp"

namespace etesian {

/// `tasks test`: one try of one task and its callbacks, whatever its dependencies say. It gives the final state, and
/// stops the task once `is_interrupted`.
[[nodiscard]] TaskInstance run_task_test(EventLoop& loop, Store& store, Executor& executor, Launch launch, bool is_dry,
                                         const bool& is_interrupted);

}  // namespace etesian
