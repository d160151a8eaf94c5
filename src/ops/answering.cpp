#include "ops/answering.hpp"

#include "core/approvals.hpp"
#include "loader/helper_jobs.hpp"
#include "ops/command_queue.hpp"
#include "ops/submit.hpp"

namespace etesian {
namespace {

Approval approval_in(const Answer& answer) {
  if (answer.refusal) throw Refused(answer.code, *answer.refusal);
  return answer.value.get<Approval>();
}

}  // namespace

Approval answer_approval(Workspace& workspace, AnswerApproval command, EmptyInput empty_input) {
  // A trial of the command finds the plainer faults before the form is looked at.
  const Approval asked = approval_in(decide_answer(command, workspace.store(), clock_now()).answer);
  if (command.params_input != "{}" || empty_input == EmptyInput::TakesDefaults)
    command.params_input = workspace.helpers().checked_input(asked.params, command.params_input);
  return approval_in(post_command(command, workspace.store(), workspace.settings()));
}

}  // namespace etesian
