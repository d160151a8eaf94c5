#include "core/approvals.hpp"

#include <set>

#include "core/run_records.hpp"

namespace etesian {
namespace {

Decision turn_down(std::string code, std::string cause, std::string fix = {}) {
  return {.answer = {.refusal = Diagnostic{.cause = std::move(cause), .fix = std::move(fix)}, .code = std::move(code)}};
}

std::optional<Decision> fault_in_answer(const AnswerApproval& command, const Approval& approval) {
  const std::string choose = fmt::format("choose from '{}'", fmt::join(approval.options, "', '"));
  const Names& chosen = command.chosen_options;
  if (chosen.empty()) return turn_down("refused", "no option is chosen", choose);
  for (const std::string& option : chosen) {
    if (std::ranges::count(approval.options, option) == 0) {
      return turn_down("refused", fmt::format("'{}' is not an option", option), choose);
    }
  }
  if (std::set(chosen.begin(), chosen.end()).size() < chosen.size()) {
    return turn_down("refused", "an option is chosen twice");
  }
  if (chosen.size() > 1 && !approval.multiple) return turn_down("refused", "only one option may be chosen");
  return std::nullopt;
}

}  // namespace

bool awaits_answer(const Approval& approval, const TaskInstance& task) {
  return !approval.responded_at && task.try_number == approval.try_number &&
         (task.state == TaskState::Running || task.state == TaskState::Deferred);
}

Decision decide_answer(const AnswerApproval& command, History& history, Instant now) {
  const std::optional<TaskInstance> task =
      history.instance({command.dag_id, command.run_id}, command.task_id, command.map_index);
  std::optional<Approval> approval = task ? history.approval(*task) : std::nullopt;
  const std::string label = label_of({.task_id = command.task_id, .map_index = command.map_index});
  if (!task || !approval) {
    return turn_down("not_found", fmt::format("task '{}' of run '{}' has asked for no answer", label, command.run_id),
                     "see `etesian approvals list`");
  }
  if (approval->responded_at) {
    const std::string who = approval->responded_by ? approval->responded_by->name : "its timeout";
    return turn_down("not_waiting",
                     fmt::format("task '{}' was already answered '{}', by {}", label,
                                 fmt::join(approval->chosen_options.value_or(Names{}), "', '"), who),
                     "clear the task to have it ask again");
  }
  if (!awaits_answer(*approval, *task)) {
    return turn_down("not_waiting", fmt::format("task '{}' no longer waits for an answer: its state is {}", label,
                                                name_of(task->state)));
  }
  // The ids of Airflow's users are often numbers that mean nothing here, so a name will do.
  const auto is_user = [&](const Person& one) { return one.id == command.user.id || one.name == command.user.name; };
  if (!approval->assigned_users.empty() && std::ranges::none_of(approval->assigned_users, is_user)) {
    Names assigned;
    for (const Person& one : approval->assigned_users) assigned.push_back(one.name);
    return turn_down("forbidden", fmt::format("task '{}' is not assigned to '{}'", label, command.user.name),
                     fmt::format("answer as '{}'", fmt::join(assigned, "' or '")));
  }
  if (std::optional<Decision> refusal = fault_in_answer(command, *approval)) return *refusal;
  approval->responded_at = now;
  approval->responded_by = command.user;
  approval->chosen_options = command.chosen_options;
  approval->params_input = command.params_input;
  return {{.approvals = {*approval}}, {.value = *approval}};
}

}  // namespace etesian
