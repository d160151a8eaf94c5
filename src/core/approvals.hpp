#pragma once

#include "core/commands.hpp"

// Questions that tasks put to people.
namespace etesian {

/// Whether an answer would be of use: there is none yet, and the try that asked goes on.
[[nodiscard]] bool awaits_answer(const Approval& approval, const TaskInstance& task);

/// It reads no run, so a task of `dags test` can be answered too.
[[nodiscard]] Decision decide_answer(const AnswerApproval& command, History& history, Instant now);

}  // namespace etesian
