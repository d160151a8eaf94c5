#include "executor/task_api.hpp"

#include "base/text.hpp"
#include "core/run_records.hpp"
#include "executor/backend_lookup.hpp"
#include "executor/timetables.hpp"
#include "jobs/persist.hpp"
#include "store/approvals.hpp"
#include "store/obstacles.hpp"
#include "store/run_notes.hpp"

namespace etesian {

void TaskApi::answer(const Asker& asker, const Json& request, const Respond& respond) {
  const auto method = member_or<std::string>(request, "method");
  try {
    requests_.keep_passed_on(member_or<Secrets>(request, "secrets"));
    if (method == "xcom.get" || method == "xcom.set" || method == "xcom.delete")
      return respond(answer_xcom(asker, request));
    if (method == "run.is_latest") {
      return ask_if_latest(loader_, runners_, store_.dag(asker.run.dag_id), asker.run, respond);
    }
    if (method == "approval.ask" && asker.task && !is_task_test_) {
      const std::string origin = fmt::format("{} {}", asker.task->attempt_id.value_or(""), request.value("number", 0));
      put_question(store_, request.get<Approval>(), *asker.task, origin, clock_now());
      return respond(value_reply(nullptr));
    }
    if (method == "task.obstacle") {
      const auto id = request.at("attempt_id").get<std::string>();
      if (asker.task && asker.task->attempt_id == id && !is_task_test_)
        put_obstacle(store_, id, requests_.passed_on().mask(request.at("text").get<std::string>()));
      return respond(value_reply(nullptr));
    }
    if (method == "rendered.set" && asker.task) {
      if (!is_task_test_) store_.database().put("rendered", rendered_record(*asker.task, request.at("rendered")));
      return respond(value_reply(nullptr));
    }
    if (needs_backend(request, settings_)) return ask_backend(settings_, loader_, runners_, request, respond);
    if (method != "run.trigger") return respond(requests_.answer(request));
    const auto note = optional_member<std::string>(request, "note");
    trigger(asker, request.at("number"), request.get<TriggerRun>(), [this, note, respond](const Answer& answer) {
      if (answer.refusal) return respond(error_reply(answer.code, in_one_line(*answer.refusal)));
      if (!note) return respond(value_reply(answer.value));
      persist(loop_, [this, note, respond, run = answer.value] {
        try {
          put_run_note(store_, run.get<Run>().key(), *note);
        } catch (const ValueRefused& refusal) {
          return respond(
              error_reply("bad_request", "the run is made, but without its note: " + refusal.diagnostic().cause));
        }
        respond(value_reply(run));
      });
    });
  } catch (const StoreFailure&) {
    throw;
  } catch (const std::exception& error) {
    respond(error_reply("bad_request", error.what()));
  }
}

Reply TaskApi::answer_xcom(const Asker& asker, const Json& request) {
  if (request["method"] == "xcom.get") {
    Reply reply = requests_.answer(request);
    const auto query = request.get<XComQuery>();
    const auto own = test_xcoms_.find(query.key.value_or(""));
    if (own != test_xcoms_.end() && query.run_id == asker.run.run_id &&
        query.task_id.value_or(asker.task->task_id) == asker.task->task_id) {
      Json& rows = reply.message["value"];
      rows.insert(
          rows.begin(),
          Json{{"run_id", query.run_id}, {"task_id", asker.task->task_id}, {"map_index", -1}, {"text", own->second}});
    }
    return reply;
  }
  if (!asker.task) throw Failure("only a task can have XComs");
  const TaskInstance& task = *asker.task;
  const XCom xcom{task.dag_id,    task.run_id,       task.task_id,
                  task.map_index, request.at("key"), member_or<std::string>(request, "text"),
                  clock_now()};
  const bool sets = request["method"] == "xcom.set";
  if (is_task_test_ && sets) {
    test_xcoms_[xcom.key] = xcom.value;
  } else if (is_task_test_) {
    test_xcoms_.erase(xcom.key);
  } else if (sets) {
    store_.put_xcom(xcom);
  } else {
    store_.delete_xcom(xcom);
  }
  return value_reply(nullptr);
}

void TaskApi::trigger(const Asker& asker, int request_number, TriggerRun command,
                      std::function<void(const Answer&)> then) {
  if (const auto& task = asker.task) {
    command.origin = fmt::format("{}/{}/{}/{}/{}/{}/{}/{}", task->dag_id, task->run_id, to_iso(asker.run.created_at),
                                 task->task_id, task->map_index, task->try_number, task->reschedules, request_number);
    if (task->resume) *command.origin += '/' + digest(*task->resume);
  }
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
    consult_timetable(store_, loader_, runners_, command, [this, answered](const Result<Command>& ready) {
      ready ? submit_(*ready, answered) : answered({.refusal = ready.error(), .code = "refused"});
    });
  };
  const DagPtr target = store_.dag(command.dag_id);
  if (!target) return submit(std::nullopt);
  loader_.check_conf(*target, command.conf, submit);
}

}  // namespace etesian
