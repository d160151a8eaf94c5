#include "executor/executor.hpp"

#include <unistd.h>

#include "base/text.hpp"
#include "config/redaction.hpp"
#include "config/xcom_backend.hpp"
#include "core/deferral.hpp"
#include "core/listeners.hpp"
#include "core/run_records.hpp"
#include "executor/native_fields.hpp"
#include "executor/programs.hpp"
#include "executor/worker_inputs.hpp"
#include "jobs/persist.hpp"
#include "loader/cpp_front_end.hpp"
#include "process/python.hpp"
#include "runner/output.hpp"
#include "store/sealed_deferrals.hpp"

namespace etesian {
namespace {

void add_command(JobSpec& spec, const NativePlan& plan) {
  spec.bash = std::get<BashCommand>(plan.work);
  spec.rendered = RenderedTemplates{fields_of(plan)};
}

}  // namespace

void Executor::launch(const Launch& launch, Inputs::Memo& memo, bool is_fresh) {
  try {
    start(launch, memo, is_fresh);
  } catch (const StoreFailure& failure) {
    end(launch.attempt_id, {Ending::NotStarted, failure.diagnostic().cause});
  } catch (const Failure& failure) {
    if (!is_trigger(launch.attempt_id) && !options_.is_service) throw;
    loop_.post([this, id = launch.attempt_id, why = failure.diagnostic().cause] { end(id, {Ending::Failed, why}); });
  }
}

void Executor::end(const std::string& attempt_id, Outcome outcome) {
  if (outcome.outcome == Ending::NotStarted && !outcome.error.empty()) {
    if (std::exchange(last_obstacle_, outcome.error) != outcome.error) {
      std::ignore =
          write_all(STDERR_FILENO, log_line("ERROR", "Tasks cannot start, and will be tried again: " + outcome.error));
    }
    // Whatever was in the way is unlikely to have gone already.
    return loop_.post_after(std::chrono::seconds(1),
                            [this, attempt_id] { on_ended(attempt_id, {Ending::NotStarted}); });
  }
  try {
    seal_deferral(store_.vault(), outcome);
  } catch (const std::exception& error) {
    outcome = {Ending::Failed, fmt::format("what the task deferred with cannot be stored: {}", error.what())};
  }
  outcome.error = masked(outcome.error);
  if (outcome.retry_decision) outcome.retry_decision->reason = masked(outcome.retry_decision->reason);
  if (outcome.wait) {
    const std::string words = describe(*outcome.wait);
    if (std::string safe = masked(words); safe != words) outcome.wait->label = std::move(safe);
  }
  on_ended(attempt_id, std::move(outcome));
}

std::string Executor::masked(const std::string& text) const { return requests_.passed_on().masker().mask(text); }

JobContext Executor::context_for(const DagFile& file) {
  return {.settings = settings_,
          .vault = store_.vault(),
          .imported = inputs_.secrets(),
          .passed_on = requests_.passed_on().masker(),
          .file = file,
          .program = program_for(file.path, settings_),
          .import_limit = import_time_limit(settings_),
          .task_test = options_.task_test,
          .listeners = options_.listeners,
          .echo = options_.on_output != nullptr};
}

void Executor::start(const Launch& launch, Inputs::Memo& memo, bool is_fresh) {
  // A subcommand or an API server may have put a secret into what this task is handed.
  requests_.passed_on().refresh();
  const DagFile file = source_.dag_for(launch.run, launch.dag).file;
  const JobContext context = context_for(file);
  if (is_trigger(launch.attempt_id)) return run_job(launch, trigger_job(launch, context));
  // What was loaded can stand in for an import only while a new import would give the same.
  const bool is_steady = file.volatility.empty() && inputs_.still_hold(file, memo);
  if (context.program && !is_fresh && !launch.callback &&
      launch.dag->require(launch.task->task_id).native_kind != NativeKind::Program)
    return load_and_launch(launch, *context.program, file.path, !is_steady && find_plugin(settings_));
  if (!is_steady && file.volatility.empty() && options_.on_stale_file) options_.on_stale_file();
  const bool has_workers = backends_.pick(launch).is_remote();
  const auto is_usable = [&](const std::optional<NativePlan>& plan) {
    if (!plan || !has_workers) return plan.has_value();
    // Only a worker knows its own plugins and environment. It checks them for a Bash task, which it is sent in both
    // forms. The other operators have no form that a worker could run natively.
    const bool is_bash = launch.dag->require(launch.task->task_id).native_kind == NativeKind::Bash;
    return !plan->has_read_variables && (is_bash || (context.program && !has_read_environment(file)));
  };
  std::optional<NativePlan> for_worker;
  if (auto plan = plan_for_cpp(launch, file.path, settings_, store_, requests_, options_.task_test, is_steady);
      is_usable(plan)) {
    if (!has_workers || !std::holds_alternative<BashCommand>(plan->work))
      return start_native(launch, context, std::move(*plan));
    for_worker = std::move(plan);
  }

  const bool needs_python = launch.callback || launch.task->resume || reads_lineage(options_.listeners) ||
                            has_xcom_backend(settings_) ||
                            (options_.task_test && (options_.task_test->task_params || options_.task_test->dry_run));
  // With no Python to read the file anew, what was loaded is all there is until the next load.
  const bool may_be_native = is_steady || (file.volatility.empty() && !installed_python(settings_));
  if (!for_worker && may_be_native && !needs_python && launch.task->map_index < 0 &&
      launch.dag->require(launch.task->task_id).native_kind != NativeKind::None) {
    if (auto plan = plan_native(launch, settings_, store_, requests_, options_.task_test.has_value());
        is_usable(plan)) {
      // Its templates may have pulled an XCom that has one.
      const Secrets pulled = secrets_within(fields_of(*plan), requests_.passed_on().masker());
      plan->secrets.insert(plan->secrets.end(), pulled.begin(), pulled.end());
      if (!has_workers || !std::holds_alternative<BashCommand>(plan->work))
        return start_native(launch, context, std::move(*plan));
      for_worker = std::move(plan);
    }
  }

  JobSpec spec = code_job(launch, context, for_worker ? for_worker->secrets : Secrets{}, is_steady);
  // A worker gets both forms, since only it can tell whether its own import would give this command.
  if (for_worker) add_command(spec, *for_worker);
  run_job(launch, std::move(spec));
}

/// Nothing watches what a C++ program reads while it builds its DAG, so its last load cannot stand in for a new one.
void Executor::load_and_launch(const Launch& stored, const Path& program, const Path& file, bool after_plugins) {
  loading_.insert(stored.attempt_id);
  helpers_.load_task(program, file, *stored.task, after_plugins, [this, stored](JobResult loaded) {
    if (loading_.erase(stored.attempt_id) == 0) return;
    if (loaded.outcome == Ending::Interrupted || loaded.outcome == Ending::NotStarted)
      return end(stored.attempt_id, {Ending::NotStarted, loaded.error.value_or("the runner was lost")});
    try {
      Inputs::Memo memo;
      launch(as_loaded_now(stored, std::move(loaded), settings_), memo, true);
    } catch (const std::exception& error) {
      note({*stored.task, error.what()});
      end(stored.attempt_id, {Ending::Failed, error.what()});
    }
  });
}

void Executor::stop(const std::string& attempt_id) {
  if (loading_.erase(attempt_id) > 0) loop_.post([this, attempt_id] { end(attempt_id, {Ending::NotStarted}); });
  backends_.stop(attempt_id);
}

void Executor::run_job(const Launch& launch, JobSpec spec) {
  backends_.pick(launch).start(launch, std::move(spec),
                               handlers_for(launch.attempt_id, {launch.run, launch.task}, line_label(launch)));
}

void Executor::start_native(const Launch& launch, const JobContext& context, NativePlan plan) {
  JobSpec spec = blank_job(launch, context, plan.secrets);
  if (std::holds_alternative<BashCommand>(plan.work)) {
    add_command(spec, plan);
    return run_job(launch, std::move(spec));
  }
  const Json rendered = RenderedTemplates{fields_of(plan)};
  Masker masker;
  masker.add(*spec.mask);
  // A sensor's pattern and a triggered run's conf are stored, and no process is there to mask what is said of them.
  requests_.passed_on().keep(secrets_within(rendered, masker));
  const auto end_soon = [this, id = launch.attempt_id,
                         shown = safe_to_show(rendered, masker, settings_)](Outcome outcome) {
    outcome.rendered = shown;
    loop_.post([this, id, outcome = std::move(outcome)] { end(id, outcome); });
  };
  if (const auto* known = std::get_if<Outcome>(&plan.work)) {
    if (known->outcome == Ending::Failed) note({*launch.task, known->error});
    if (known->outcome == Ending::Success)
      note({*launch.task, known->skip.empty() ? "Nothing is skipped" : "A later run is due"});
    return end_soon(*known);
  }
  const Trigger& wanted = std::get<Trigger>(plan.work);
  api_.trigger({launch.run, launch.task}, 0, wanted.command,
               [this, wanted, end_soon, task = *launch.task](const Answer& answer) {
                 note({task, answer.refusal ? in_one_line(*answer.refusal)
                                            : fmt::format("Triggered run {} of DAG {}",
                                                          answer.value.value("run_id", ""), wanted.command.dag_id)});
                 end_soon(outcome_of(wanted, answer));
               });
}

/// Whether the DAG's file has changed and is not loaded yet, or has been loaded again after `since`.
bool Executor::is_changing(const std::string& dag_id, Instant since) {
  const std::optional<DagStatus> status = store_.dag_status(dag_id);
  if (!status) return false;
  const std::optional<DagFile> file = status->is_current() ? store_.dag_file(status->file) : std::nullopt;
  if (!file) return true;
  Inputs::Memo memo;
  if (!inputs_.still_hold(*file, memo)) {
    options_.on_stale_file();
  } else if (file->loaded_at + Duration(file->load_micros) <= since) {
    return false;
  }
  // An import that rewrites its own input is changing for ever. A job starts again a second after the last.
  Interval& spell = spells_of_change_[dag_id];
  if (since - spell.end > std::chrono::seconds(5)) spell.start = since;
  spell.end = clock_now();
  return since - spell.start < 2 * import_time_limit(settings_).value_or(std::chrono::seconds(30));
}

JobHandlers Executor::handlers_for(const std::string& attempt_id, Asker asker, const std::string& label) {
  const auto on_result = [this, attempt_id, dag_id = asker.run.dag_id, began = clock_now()](const JobResult& result) {
    if (!result.secrets.empty())
      persist(loop_, [this, secrets = result.secrets] { requests_.passed_on().keep(secrets); });
    Outcome outcome = read_outcome(result);
    if (!result.not_in_file || !options_.on_stale_file) return end(attempt_id, std::move(outcome));
    persist(loop_, [this, attempt_id, dag_id, began, outcome] {
      // Nothing ran, and a deploy is under way: what the file turns out to hold decides.
      end(attempt_id, is_changing(dag_id, began) ? Outcome{Ending::NotStarted, masked(outcome.error)} : outcome);
    });
  };
  return {on_result,
          [this, asker = std::move(asker)](const Json& request, const Respond& respond) {
            persist(loop_, [this, asker, request, respond] { api_.answer(asker, request, respond); });
          },
          [this, label](const std::string& lines) { options_.on_output(label, lines); }};
}

void Executor::recover() {
  requests_.passed_on().refresh();
  std::map<std::string, JobHandlers> open;
  for (const RunKey& key : store_.live_runs()) {
    const Run run = store_.run(key).value();
    for (const TaskInstance& task : store_.tasks(key)) {
      if (task.attempt_id) open[*task.attempt_id] = handlers_for(*task.attempt_id, {run, task}, task.task_id);
    }
  }
  for (const Callback& callback : store_.unfinished_callbacks()) {
    if (!callback.attempt_id) continue;
    open[*callback.attempt_id] = handlers_for(
        *callback.attempt_id, {store_.run({callback.dag_id, callback.run_id}).value(), callback.subject}, "");
  }
  backends_.recover(std::move(open));
}

void Executor::note(const TaskLogLine& note) {
  const std::string line = log_line("INFO", masked(note.text));
  if (options_.on_output) options_.on_output(label_of(note.task), line);
  if (options_.task_test || note.task.try_number == 0) return;
  logs_.append(logs_.file_for(note.task, note.task.try_number), line);
}

void Executor::render(const Launch& launch, std::function<void(JobResult result)> done) {
  JobHandlers handlers = handlers_for(launch.attempt_id, {launch.run, launch.task}, {});
  handlers.on_result = std::move(done);
  const DagFile file = source_.dag_for(launch.run, launch.dag).file;
  backends_.pick(launch).start(launch, render_job(launch, context_for(file)), std::move(handlers));
}

}  // namespace etesian
