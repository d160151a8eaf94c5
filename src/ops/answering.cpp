#include "ops/answering.hpp"

#include "core/approvals.hpp"
#include "loader/toolkit.hpp"
#include "ops/command_queue.hpp"
#include "ops/submit.hpp"

namespace etesian {
namespace {

/// Has the defaults of the fields that were left out.
std::string checked_input(Workspace& workspace, const Approval& approval, const std::string& input) {
  if (approval.params == "{}" && input == "{}") return input;
  // Python has the JSON Schema validator that the task would use.
  Toolkit& kit = workspace.toolkit();
  const JobPayload job =
      make_payload(JobKind::CheckAnswer, "", kit.settings, CheckAnswerDetails{approval.params, input});
  std::optional<JobResult> result;
  kit.runners.start_transient("check", {.python = job, .limit = kit.loader.time_limit()},
                              {[&](JobResult given) { result = std::move(given); }});
  kit.loop.run_until([&] { return result.has_value(); });
  if (result->input) return *result->input;
  throw Failure(result->error.value_or("the input could not be checked"));
}

Approval approval_in(const Answer& answer) {
  if (answer.refusal) throw Refused(answer.code, *answer.refusal);
  return answer.value.get<Approval>();
}

}  // namespace

Approval answer_approval(Workspace& workspace, AnswerApproval command, EmptyInput empty_input) {
  // A trial of the command finds the plainer faults before the form is looked at.
  const Approval asked = approval_in(decide_answer(command, workspace.store(), clock_now()).answer);
  if (command.params_input != "{}" || empty_input == EmptyInput::TakesDefaults)
    command.params_input = checked_input(workspace, asked, command.params_input);
  return approval_in(post_command(command, workspace.store(), workspace.settings()));
}

}  // namespace etesian
