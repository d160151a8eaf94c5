#include "jobs/attempt_jobs.hpp"

#include "core/listeners.hpp"
#include "core/run_records.hpp"
#include "jobs/log_store.hpp"
#include "process/python.hpp"
#include "store/sealed_deferrals.hpp"

namespace etesian {
namespace {

void add_secrets(Secrets& secrets, const Secrets& more) { secrets.insert(secrets.end(), more.begin(), more.end()); }

InstanceDetails details_of(const Launch& launch, const JobContext& context) {
  const Dag& dag = *launch.dag;
  InstanceDetails details{.dag_id = launch.run.dag_id,
                          .attempt_id = launch.attempt_id,
                          .dialect = dag.dialect,
                          .removed_names = dag.removed_names,
                          .run = launch.run,
                          .has_custom_timetable = dag.timetable->is_opaque(),
                          .others = launch.task};
  std::tie(details.previous_logical_date.emplace(), details.next_logical_date.emplace()) = neighbours(dag, launch.run);
  // Python's records are Airflow's, which differ from ours in these two.
  if (launch.task && launch.task->state == TaskState::None) details.others["state"] = nullptr;
  if (launch.run.is_test) details.run["external_trigger"] = false;
  if (const auto& callback = launch.callback) {
    details.scope = callback->task_id ? "task" : "dag";
    details.name = callback->name;
    details.details = callback->details;
    if (!callback->task_id) details.reason = launch.run.reason;
    details.event = callback->event;
    details.index = callback->position;
  } else if (launch.task) {
    details.longest_field = context.settings.integer("core", "max_templated_field_length");
    details.discarded_xcoms = launch.discarded_xcoms;
    for (const char* key : {"xcom_backend", "enable_xcom_pickling"})
      details.known_settings.push_back(Json::array({"core", key, context.settings.text("core", key)}));
    details.listeners = context.listeners;
    if (!context.listeners.empty())
      details.tells_start = tells_own_start(dag, dag.require(launch.task->task_id), context.listeners);
  }
  if (const auto& test = context.task_test) {
    details.test_mode = true;
    details.dry_run = test->dry_run;
    details.task_params.emplace(test->task_params);
  }
  return details;
}

Json outline_of(const Dag& dag, const Task* own) {
  Json outline{{"timezone", dag.timezone}, {"tags", dag.tags}, {"params", dag.params}};
  outline["mapped"] = Json::array();
  for (const Task& task : dag.tasks) {
    if (task.length) outline["mapped"].push_back(task.task_id);
  }
  if (own == nullptr) return outline;
  outline["task"] = *own;
  outline["task"]["native"] = own->native.empty() ? Json() : Json::parse(own->native);
  outline["children"] = Json::array();
  for (const int child : own->downstream) outline["children"].push_back(dag.tasks[child].task_id);
  return outline;
}

/// A C++ function is run by its program. The rest of a C++ DAG stays with Python, which cannot import the file, and so
/// is given an outline of the DAG.
void add_payload(JobSpec& spec, JobKind kind, const Launch& launch, const JobContext& context) {
  const Settings& settings = context.settings;
  InstanceDetails details = details_of(launch, context);
  if (context.program) {
    const Task* task = launch.task ? launch.dag->find(launch.task->task_id) : nullptr;
    const bool is_function = launch.callback ? launch.callback->event <= CallbackEvent::Skipped
                                             : task != nullptr && task->native_kind == NativeKind::Program;
    if (is_function) {
      details.settings = ProgramSettings{
          settings.flag("core", "dag_run_conf_overrides_params"), settings.integer("core", "max_map_length"),
          settings.seconds("sensors", "default_timeout"), task != nullptr ? task->timeout : std::nullopt};
      spec.program = *context.program;
    } else {
      details.outline = outline_of(*launch.dag, task);
    }
  }
  spec.python = make_payload(kind, context.file.path, settings, details);
}

}  // namespace

JobSpec blank_job(const Launch& launch, const JobContext& context, Secrets secrets) {
  add_secrets(secrets, context.imported);
  add_secrets(secrets, context.passed_on.found_in(launch.run.conf));
  JobSpec spec{.echo = context.echo, .mask = std::move(secrets)};
  if (context.task_test) return spec;
  const LogStore logs(context.settings);
  spec.log = launch.callback ? logs.file_for(*launch.callback) : logs.file_for(*launch.task, launch.task->try_number);
  return spec;
}

JobSpec code_job(Launch launch, const JobContext& context, Secrets secrets, bool is_steady) {
  JobSpec spec = blank_job(launch, context, std::move(secrets));
  if (!launch.callback && launch.task->resume) {
    const Unsealed resume = open_resume(context.vault, *launch.task->resume, SecretRules(context.settings));
    launch.task->resume = resume.text;
    add_secrets(*spec.mask, resume.secrets);
    add_secrets(*spec.mask, context.passed_on.found_in(resume.text));
  }
  add_payload(spec, launch.callback ? JobKind::Callback : JobKind::Attempt, launch, context);
  spec.line = fmt::format("{} {} {}", launch.run.dag_id, launch.run.run_id, line_label(launch));
  spec.after_plugins = !spec.program.empty() && !is_steady && find_plugin(context.settings);
  spec.joins = launch.callback && !context.program;
  if (launch.callback) spec.limit = context.settings.seconds("etesian", "callback_timeout");
  if (is_steady && !context.task_test && !context.program) {
    const DagFile& file = context.file;
    const WarmDetails details{launch.dag->dialect, context.import_limit, context.listeners};
    spec.warm = WarmInterpreter{fmt::format("{} {} {}", file.path, to_iso(file.loaded_at), details.dialect),
                                make_payload(JobKind::Warm, file.path, context.settings, details)};
  }
  return spec;
}

JobSpec trigger_job(const Launch& launch, const JobContext& context) {
  const Deferral deferral = Json::parse(launch.task->wait.value()).get<Condition>().deferral.value();
  const Unsealed arguments = trigger_arguments(context.vault, deferral, SecretRules(context.settings));
  InstanceDetails details = details_of(launch, context);
  details.classpath = deferral.classpath;
  details.arguments = arguments.text;
  JobSpec spec = blank_job(launch, context, arguments.secrets);
  spec.trigger = make_payload(JobKind::Trigger, context.file.path, context.settings, details);
  return spec;
}

JobSpec render_job(const Launch& launch, const JobContext& context) {
  JobSpec spec{.mask = context.imported};
  add_payload(spec, JobKind::Render, launch, context);
  return spec;
}

std::string line_label(const Launch& launch) {
  return launch.callback && !launch.callback->task_id ? "" : label_of(launch.task.value());
}

std::pair<std::optional<Instant>, std::optional<Instant>> neighbours(const Dag& dag, const Run& run) {
  if (!run.logical_date || !run.interval() || !dag.timetable->is_periodic()) return {};
  const auto next = dag.timetable->next(run.interval(), {.catchup = true}, run.run_after);
  return {dag.timetable->previous_logical_date(*run.logical_date),
          next ? std::optional(next->interval.start) : std::nullopt};
}

}  // namespace etesian
