#pragma once

#include "executor/executor.hpp"

namespace etesian {

/// `tasks test`: one try of one task and its callbacks, whatever its dependencies say. It gives the final state, and
/// stops the task once `is_interrupted`. The executor's `on_ended` is set here.
[[nodiscard]] TaskInstance run_task_test(Toolkit& toolkit, Launch launch, ExecutorOptions options,
                                         const bool& is_interrupted);

}  // namespace etesian
