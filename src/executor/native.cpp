#include "executor/native.hpp"

#include "base/text.hpp"
#include "config/secrets_backend.hpp"
#include "config/user_json.hpp"
#include "core/run_records.hpp"
#include "executor/plain_lookups.hpp"
#include "jobs/attempt_jobs.hpp"
#include "protocol/native_op.hpp"
#include "template/render.hpp"

namespace etesian {
namespace {

/// Thrown to leave the task to Python.
class Declined : public std::exception {};

class Planner final : public templates::Lookups {
 public:
  Planner(const Launch& launch, const Settings& settings, Store& store, Requests& requests, bool test_mode)
      : settings_(settings),
        store_(store),
        requests_(requests),
        dag_(*launch.dag),
        run_(launch.run),
        instance_(launch.task.value()),
        task_(dag_.require(instance_.task_id)),
        op_(read_native_op(Json::parse(task_.native))),
        context_(make_context(test_mode)) {}

  NativePlan plan() {
    // Python checks these before every try.
    if (!dag_.checked_params.empty() || !task_.checked_params.empty()) throw Declined();
    // Only Python can ask a custom timetable which runs lie on either side.
    const bool looks_around = task_.native_kind == NativeKind::LatestOnly ||
                              task_.native.find("next_") != std::string::npos ||
                              task_.native.find("prev_") != std::string::npos;
    if (looks_around && dag_.timetable->is_opaque()) throw Declined();
    auto work = std::visit([this](const auto& op) -> NativePlan::Work { return plan(op); }, op_.work);
    return {std::move(work), secrets_, has_read_variables_};
  }

  std::optional<std::string> variable(const std::string& key) override {
    if (has_secrets_backend(settings_) || !is_plain_key(key)) throw Declined();
    has_looked_up_ = has_read_variables_ = true;
    return requests_.variable(key, secrets_);
  }
  std::optional<Connection> connection(const std::string& id) override {
    if (has_secrets_backend(settings_) || !is_plain_key(id)) throw Declined();
    const auto& variables = settings_.environment();
    const auto text = variables.find("AIRFLOW_CONN_" + upper(id));
    if (text != variables.end() && !is_plain_connection(text->second)) throw Declined();
    has_looked_up_ = has_read_variables_ = true;
    const bool is_typed = dialect_has(dag_.dialect, "connection_queries_are_typed");
    return requests_.connection(id, secrets_, is_typed ? QueryValues::Typed : QueryValues::Text);
  }
  std::optional<std::string> xcom(const std::string& task_id, const std::string& key) override {
    has_looked_up_ = true;
    if (const Task* source = dag_.find(task_id); source != nullptr && source->length) {
      // In Python, what a pull from a mapped task gives depends on the dialect and on the number of results.
      if (!op_.mapped_as_lists) throw Declined();
      return fmt::format("[{}]", fmt::join(store_.results({run_.dag_id, run_.run_id, task_id, {}, key}, 0), ","));
    }
    std::vector<XCom> rows = store_.find_xcoms({run_.dag_id, run_.run_id, task_id, -1, key});
    return rows.empty() ? std::nullopt : std::optional(std::move(rows.front().value));
  }

 private:
  [[nodiscard]] templates::Context make_context(bool test_mode) const {
    templates::Context context{.dialect = dag_.dialect,
                               .removed_names = dag_.removed_names,
                               .dag_id = dag_.dag_id,
                               .task_id = task_.task_id,
                               .owner = task_.owner,
                               .dag_time_zone = dag_.timezone,
                               .try_number = instance_.try_number,
                               .max_tries = instance_.max_tries,
                               .map_index = instance_.map_index,
                               .test_mode = test_mode,
                               .run_id = run_.run_id,
                               .run_type = std::string(name_of(run_.run_type)),
                               .logical_date = run_.logical_date,
                               .data_interval = run_.interval(),
                               .run_after = run_.run_after,
                               .run_start_date = run_.start_date,
                               .conf = run_.conf};
    context.is_test_run = run_.is_test;
    std::tie(context.previous_logical_date, context.next_logical_date) = neighbours(dag_, run_);
    if (dag_.params && task_.params) {
      context.params = {*dag_.params, *task_.params};
      if (settings_.flag("core", "dag_run_conf_overrides_params")) context.params->push_back(run_.conf);
    }
    return context;
  }

  std::string render(const std::string& source) {
    std::optional<std::string> text = templates::render(source, context_, *this);
    if (!text) throw Declined();
    return std::move(*text);
  }

  std::optional<std::string> rendered(const std::optional<TemplateText>& source) {
    return source ? std::optional(render(*source)) : std::nullopt;
  }

  /// Python reads more spellings of a date, so one that we can't is left to it.
  std::optional<Instant> rendered_instant(const std::optional<TemplateText>& source) {
    const auto text = rendered(source);
    return text ? std::optional(parse_instant(*text, settings_.default_time_zone()).value()) : std::nullopt;
  }

  void render_strings(Json& value) {
    if (value.is_string()) value = render(value);
    if (!value.is_structured()) return;
    for (Json& inner : value) render_strings(inner);
  }

  Outcome plan(std::monostate) { throw Declined(); }

  BashCommand plan(const BashOp& op) {
    BashCommand command{.command = render(op.command),
                        .inherits_env = !op.env || op.append_env,
                        .cwd = rendered(op.cwd),
                        .skip_exit_codes = op.skip_exit_codes,
                        .pushes_xcom = task_.do_xcom_push,
                        .timeout = task_.timeout,
                        .is_script = op.is_script,
                        .script_is_in_cwd = dialect_has(dag_.dialect, "scripts_are_in_the_working_folder")};
    if (command.cwd && command.cwd->empty()) throw Declined();
    for (const auto& [name, value] : op.env.value_or(std::map<std::string, std::string>{})) {
      if (name.empty() || name.find('=') != std::string::npos) throw Declined();
      command.env[name] = render(value);
    }
    const auto tell = [&](const char* name, std::string value) {
      if (!value.empty()) command.env[std::string("AIRFLOW_CTX_") + name] = std::move(value);
    };
    const std::string date = run_.logical_date ? to_iso(*run_.logical_date) : "";
    tell("DAG_EMAIL", fmt::format("{}", fmt::join(task_.email, ",")));
    tell("DAG_OWNER", task_.owner);
    tell("DAG_ID", dag_.dag_id);
    tell("TASK_ID", task_.task_id);
    tell("LOGICAL_DATE", dialect_has(dag_.dialect, "environment_has_logical_date") ? date : "");
    tell("EXECUTION_DATE", dag_.removed_names ? date : "");
    tell("TRY_NUMBER", std::to_string(instance_.try_number));
    tell("DAG_RUN_ID", run_.run_id);
    return command;
  }

  Trigger plan(const TriggerOp& op) {
    Json conf = parse_user_json(op.conf).value();
    render_strings(conf);
    Trigger trigger{.command = {.dag_id = render(op.dag_id),
                                .run_id = rendered(op.run_id),
                                .logical_date = op.is_dated_now ? clock_now() : rendered_instant(op.logical_date),
                                .conf = to_python_text(conf),
                                .reset = op.reset,
                                .fail_if_paused = op.fail_if_paused,
                                .run_type = RunType::OperatorTriggered},
                    .skip_if_exists = op.skip_if_exists,
                    .retry_if_exists = dialect_has(dag_.dialect, "failed_triggers_are_retried"),
                    .is_dated_now = op.is_dated_now};
    if (trigger.command.run_id == "") trigger.command.run_id.reset();
    if (op.wait) {
      trigger.wait = Condition{.kind = Awaited::Run,
                               .sensor = {.mode = op.wait->mode},
                               .dag_id = trigger.command.dag_id,
                               .allowed_states = op.wait->allowed_states,
                               .failed_states = op.wait->failed_states};
    }
    return trigger;
  }

  [[nodiscard]] Outcome plan(LatestOnlyOp) const {
    Names children;
    for (const int child : task_.downstream) children.push_back(dag_.tasks[child].task_id);
    std::ranges::sort(children);
    const bool passes = is_latest(dag_, run_, clock_now());
    const Json followed = passes ? children : Names{};
    Outcome outcome{Ending::Success};
    if (!children.empty()) outcome.xcoms.emplace_back("skipmixin_key", to_text(Json::object({{"followed", followed}})));
    if (!passes) outcome.skip = children;
    if (task_.do_xcom_push && (outcome.skip.empty() || !dialect_has(dag_.dialect, "skipping_ends_the_task"))) {
      outcome.xcoms.emplace_back("return_value", to_text(followed));
    }
    return outcome;
  }

  Outcome wait_for(Condition condition) const {
    condition.can_change = has_looked_up_;
    return {.outcome = Ending::Wait, .wait = std::move(condition)};
  }

  Outcome plan(const ExternalSensorOp& op) {
    Condition condition{.kind = Awaited::External,
                        .sensor = op.sensor,
                        .dag_id = render(op.dag_id),
                        .logical_dates = {run_.position() - op.delta},
                        .task_ids = op.task_ids,
                        .group_id = rendered(op.group_id),
                        .allowed_states = op.allowed_states,
                        .failed_states = op.failed_states,
                        .skipped_states = op.skipped_states,
                        .check_existence = op.check_existence};
    for (std::string& task_id : condition.task_ids) task_id = render(task_id);
    if (condition.group_id == "" || std::ranges::count(condition.task_ids, "") > 0) throw Declined();
    return wait_for(std::move(condition));
  }

  Outcome plan(const FileSensorOp& op) {
    const std::optional<Connection> base = connection(op.conn_id);
    if (!base && op.conn_id != "fs_default") throw Declined();
    const std::string extra = base ? base->extra.value_or("") : R"({"path": "/"})";
    const Path folder = extra.empty() ? "" : member_or<std::string>(Json::parse(extra), "path");
    return wait_for(
        {.kind = Awaited::File, .sensor = op.sensor, .pattern = folder / render(op.path), .recursive = op.recursive});
  }

  Outcome plan(const TimeSensorOp& op) {
    const auto at =
        op.at ? rendered_instant(op.at) : run_.data_interval_end.value_or(run_.run_after) + op.after.value();
    return wait_for({.kind = Awaited::Time, .sensor = op.sensor, .at = at});
  }

  const Settings& settings_;
  Store& store_;
  Requests& requests_;
  const Dag& dag_;
  const Run& run_;
  const TaskInstance& instance_;
  const Task& task_;
  NativeOp op_;
  templates::Context context_;
  Secrets secrets_;
  bool has_looked_up_ = false, has_read_variables_ = false;
};

}  // namespace

std::optional<NativePlan> plan_native(const Launch& launch, const Settings& settings, Store& store, Requests& requests,
                                      bool test_mode) {
  try {
    return Planner(launch, settings, store, requests, test_mode).plan();
  } catch (const std::exception&) {
    // Python meets the same fault, if it is one, and reports it as Airflow would.
    return std::nullopt;
  }
}

Outcome outcome_of(const Trigger& trigger, const Answer& answer) {
  if (answer.refusal) {
    Ending ending = Ending::Failed;
    if (answer.code == "run_exists" && !trigger.retry_if_exists) ending = Ending::Fatal;
    if (answer.code == "run_exists" && trigger.skip_if_exists) ending = Ending::Skipped;
    return {ending, in_one_line(*answer.refusal)};
  }
  const auto run = answer.value.get<Run>();
  Outcome outcome{.outcome = trigger.wait ? Ending::Wait : Ending::Success, .wait = trigger.wait};
  if (outcome.wait) outcome.wait->run_id = run.run_id;
  outcome.xcoms.emplace_back("trigger_run_id", to_text(run.run_id));
  if (run.logical_date) outcome.xcoms.emplace_back("trigger_logical_date_iso", to_text(*run.logical_date));
  return outcome;
}

}  // namespace etesian
