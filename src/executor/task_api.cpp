#include "executor/task_api.hpp"

#include "base/text.hpp"
#include "core/run_records.hpp"
#include "executor/backend_lookup.hpp"
#include "executor/timetables.hpp"
#include "jobs/persist.hpp"
#include "protocol/methods.hpp"
#include "store/approvals.hpp"
#include "store/obstacles.hpp"
#include "store/runs.hpp"
#include "store/state_entries.hpp"

namespace etesian {
namespace {

XCom xcom_named(const Asker& asker, const std::optional<request::XComOwner>& of, const std::string& key) {
  if (of) return {of->dag_id, of->run_id, of->task_id, of->map_index, key, {}, clock_now()};
  if (!asker.task) throw Failure("only a task can have XComs");
  return {asker.task->dag_id, asker.task->run_id, asker.task->task_id, asker.task->map_index, key, {}, clock_now()};
}

bool is_own(const XCom& xcom, const Asker& asker) {
  const auto& task = asker.task;
  return task && xcom.dag_id == task->dag_id && xcom.run_id == task->run_id && xcom.task_id == task->task_id &&
         xcom.map_index == task->map_index;
}

InstanceKey own_key(const Asker& asker) {
  if (!asker.task) throw Failure("only a task has a state store");
  return {asker.task->dag_id, asker.task->run_id, asker.task->task_id, asker.task->map_index};
}

Approval own_question(Store& store, const Asker& asker) {
  const std::optional<Approval> approval = asker.task ? store.approval(*asker.task) : std::nullopt;
  if (!approval || approval->try_number != asker.task->try_number) throw Failure("this try has asked no question");
  return *approval;
}

}  // namespace

void TaskApi::answer(const Asker& asker, const Json& message, const Respond& respond) {
  const auto dispatch = [&]<class T>(const T& asked) {
    if constexpr (request::method_for<T>.has(request::NeedsAttempt)) handle(asker, asked, respond);
  };
  try {
    requests_.passed_on().keep(member_or<Secrets>(message, "secrets"));
    if (request::method_of(message).has(request::NeedsAttempt)) return std::visit(dispatch, request::parse(message));
    if (request::is<request::ViewWrite>(message))
      return write_views(store_, std::get<request::ViewWrite>(request::parse(message)), submit_, asker.run.key(),
                         respond);
    if (needs_backend(message, settings_)) return ask_backend(settings_, helpers_, message, respond);
    Reply reply = requests_.answer(message);
    if (is_task_test_ && request::is<request::XComGet>(message)) add_test_xcom(asker, message.get<XComQuery>(), reply);
    respond(reply);
  } catch (const StoreFailure&) {
    throw;
  } catch (const std::exception& error) {
    respond(error_reply(error.what()));
  }
}

void TaskApi::add_test_xcom(const Asker& asker, const XComQuery& query, Reply& reply) const {
  const auto own = test_xcoms_.find(query.key.value_or(""));
  if (own == test_xcoms_.end() || query.run_id != asker.run.run_id) return;
  if (query.task_id.value_or(own->second.task_id) != own->second.task_id) return;
  XCom unmapped = own->second;
  unmapped.map_index = -1;
  Json& rows = reply.message["value"];
  rows.insert(rows.begin(), xcom_row(std::move(unmapped)));
}

void TaskApi::handle(const Asker& asker, const request::XComSet& asked, const Respond& respond) {
  XCom xcom = xcom_named(asker, asked.of, asked.key);
  xcom.value = asked.text;
  if (is_own(xcom, asker)) {
    if (is_task_test_) test_xcoms_[xcom.key] = xcom;
  } else if (!is_task_test_ && !store_.task({xcom.dag_id, xcom.run_id}, xcom.task_id)) {
    throw Failure(
        fmt::format("run '{}' of DAG '{}' has no task '{}' to have an XCom", xcom.run_id, xcom.dag_id, xcom.task_id));
  }
  if (!is_task_test_) store_.put_xcom(xcom);
  respond(value_reply(nullptr));
}

void TaskApi::handle(const Asker& asker, const request::XComDelete& asked, const Respond& respond) {
  const XCom xcom = xcom_named(asker, asked.of, asked.key);
  if (is_own(xcom, asker)) test_xcoms_.erase(xcom.key);
  if (!is_task_test_) store_.delete_xcom(xcom);
  respond(value_reply(nullptr));
}

void TaskApi::handle(const Asker& asker, const request::TaskStateGet& asked, const Respond& respond) {
  Json text;
  if (!is_task_test_) {
    const std::vector<TaskStateEntry> rows = page_of_task_state(store_, all_dags, own_key(asker), asked.key).rows;
    if (!rows.empty()) text = rows.front().value;
  } else if (test_state_.contains(asked.key)) {
    text = test_state_[asked.key];
  }
  requests_.passed_on().refresh();
  respond(value_reply(text, secrets_within(text, requests_.passed_on().masker())));
}

void TaskApi::handle(const Asker& asker, const request::TaskStateSet& asked, const Respond& respond) {
  const auto [dag_id, run_id, task_id, map_index] = own_key(asker);
  if (is_task_test_) {
    test_state_[asked.key] = asked.text;
  } else {
    put_task_state(store_, {dag_id, run_id, task_id, map_index, asked.key, asked.text, clock_now(), asked.expires_at});
  }
  respond(value_reply(nullptr));
}

void TaskApi::handle(const Asker& asker, const request::TaskStateDelete& asked, const Respond& respond) {
  std::erase_if(test_state_, [&](const auto& entry) { return !asked.key || entry.first == asked.key; });
  if (!is_task_test_) delete_task_state(store_, own_key(asker), asked.key);
  respond(value_reply(nullptr));
}

void TaskApi::handle(const Asker& asker, const request::RunIsLatest&, const Respond& respond) {
  ask_if_latest(helpers_, source_.dag_for(asker.run).dag, asker.run, respond);
}

void TaskApi::handle(const Asker& asker, const request::ApprovalAsk& asked, const Respond& respond) {
  if (!asker.task || is_task_test_) request::refuse(request::method_for<request::ApprovalAsk>.name);
  const std::string origin = fmt::format("{} {}", asker.task->attempt_id.value_or(""), asked.number);
  put_question(store_, asked, *asker.task, origin, clock_now());
  respond(value_reply(nullptr));
}

void TaskApi::handle(const Asker& asker, const request::ApprovalGet&, const Respond& respond) {
  respond(value_reply(own_question(store_, asker)));
}

void TaskApi::handle(const Asker& asker, const request::ApprovalAnswer& asked, const Respond& respond) {
  Approval approval = own_question(store_, asker);
  if (!approval.responded_at) {
    approval.responded_at = clock_now();
    approval.chosen_options = asked.chosen_options;
    approval.params_input = asked.params_input;
    store_.apply({.approvals = {approval}});
  }
  respond(value_reply(approval));
}

void TaskApi::handle(const Asker& asker, const request::TaskObstacle& asked, const Respond& respond) {
  if (asker.task && asker.task->attempt_id == asked.attempt_id && !is_task_test_)
    put_obstacle(store_, asked.attempt_id, requests_.passed_on().masker().mask(asked.text));
  respond(value_reply(nullptr));
}

void TaskApi::handle(const Asker& asker, const request::RenderedSet& asked, const Respond& respond) {
  if (asker.task && !is_task_test_) store_.apply({.rendered = {rendered_record(*asker.task, asked.rendered)}});
  respond(value_reply(nullptr));
}

void TaskApi::handle(const Asker& asker, const request::RunTrigger& asked, const Respond& respond) {
  trigger(asker, asked.number, asked, [this, note = asked.note, respond](const Answer& answer) {
    if (answer.refusal) return respond(error_reply(in_one_line(*answer.refusal), answer.code));
    if (!note) return respond(value_reply(answer.value));
    persist(loop_, [this, note, respond, run = answer.value] {
      try {
        put_note(store_, run.get<Run>().key(), *note);
      } catch (const ValueRefused& refusal) {
        return respond(error_reply("the run is made, but without its note: " + refusal.diagnostic().cause));
      }
      respond(value_reply(run));
    });
  });
}

void TaskApi::trigger(const Asker& asker, int request_number, TriggerRun command,
                      std::function<void(const Answer&)> then) {
  if (const auto& task = asker.task) {
    command.origin = fmt::format("{}/{}/{}/{}/{}/{}/{}/{}", task->dag_id, task->run_id, to_iso(asker.run.created_at),
                                 task->task_id, task->map_index, task->try_number, task->reschedules, request_number);
    if (task->resume) *command.origin += '/' + digest(*task->resume);
  }
  command.triggering_user_name = asker.run.triggering_user_name;
  if (!command.run_after) command.run_after = command.logical_date;
  submit_once_loaded(command, std::move(then));
}

void TaskApi::submit_once_loaded(const TriggerRun& command, std::function<void(const Answer&)> then) {
  const auto answered = [this, command, then = std::move(then)](const Answer& answer) {
    if (answer.code != "dag_loading") return then(answer);
    loop_.post_after(std::chrono::seconds(1), [this, command, then] {
      persist(loop_, [this, command, then] { submit_once_loaded(command, then); });
    });
  };
  const auto submit = [this, command, answered](const std::optional<std::string>& fault) {
    if (fault) return answered({.refusal = Diagnostic{.cause = *fault}, .code = "bad_conf"});
    consult_timetable(helpers_, store_, command, [this, answered](const Result<Command>& ready) {
      ready ? submit_(*ready, answered) : answered({.refusal = ready.error(), .code = "refused"});
    });
  };
  const DagPtr target = store_.dag(command.dag_id);
  if (!target) return submit(std::nullopt);
  helpers_.check_conf(*target, command.conf, submit);
}

}  // namespace etesian
