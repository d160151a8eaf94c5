#pragma once

#include "ops/workspace.hpp"

namespace etesian {

/// With no input at all, the command line gives the task the form's defaults. The API gives it none, as Airflow's does.
enum class EmptyInput { TakesDefaults, StaysEmpty };

/// Checks the input against the question's form first, so that a slip is not found only when the task goes on and
/// fails. Returns the approval with its answer, or throws: a Refused, or a Failure that names the field.
Approval answer_approval(Workspace& workspace, AnswerApproval command, EmptyInput empty_input);

}  // namespace etesian
