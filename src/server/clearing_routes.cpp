#include "scheduler/selection.hpp"
#include "server/catalogue.hpp"
#include "server/shapes.hpp"
#include "server/views.hpp"
#include "store/reports.hpp"

// Having tasks run again, and marking them. Each can be tried first, as a dry run.
namespace etesian::api {
namespace {

/// What the order would change, as it is now. It is the scheduler's own decision, so a preview cannot differ from it.
std::vector<TaskInstance> touched_by(const Exchange& in, const Order& order) {
  const Decision decision = decide(order, in.store(), clock_now());
  if (decision.answer.refusal) throw HttpError(400, decision.answer.refusal->cause);
  std::vector<TaskInstance> touched;
  for (const TaskInstance& task : decision.changes.tasks) {
    if (auto stored = in.store().instance({task.dag_id, task.run_id}, task.task_id, task.map_index))
      touched.push_back(std::move(*stored));
  }
  return touched;
}

void reread(const Exchange& in, std::vector<TaskInstance>& instances) {
  for (TaskInstance& task : instances) {
    task = in.store().instance({task.dag_id, task.run_id}, task.task_id, task.map_index).value_or(task);
  }
}

Response preview_or_submit(const Exchange& in, const Order& order) {
  std::vector<TaskInstance> touched = touched_by(in, order);
  if (!in.body.at("dry_run").get<bool>()) {
    in.submit(order);
    reread(in, touched);
  }
  return instance_collection(in, touched);
}

std::vector<TaskState> states_to_clear(const Json& body) {
  const bool failed = body.at("only_failed"), running = member_or(body, "only_running", false);
  if (failed && running) throw invalid({"body"}, "only_running needs only_failed to be false");
  if (running) return {TaskState::Running};
  return failed ? std::vector{TaskState::Failed, TaskState::UpstreamFailed} : std::vector<TaskState>{};
}

Reach reach_of(const Json& body) { return {body.at("include_upstream"), body.at("include_downstream")}; }

/// The run, and with `include_past` or `include_future` the others on that side of it.
std::vector<Run> runs_around(const Exchange& in, const Run& run) {
  const bool past = in.body.at("include_past"), future = in.body.at("include_future");
  if (!past && !future) return {run};
  if (!run.logical_date) throw HttpError(400, "include_past and include_future need a run that has a logical date");
  return runs_in_range(in.store(), run.dag_id, past ? std::nullopt : run.logical_date,
                       future ? std::nullopt : run.logical_date);
}

std::vector<Run> runs_to_clear(const Exchange& in) {
  const auto from = optional_member<Instant>(in.body, "start_date"), to = optional_member<Instant>(in.body, "end_date");
  if (const auto run_id = optional_member<std::string>(in.body, "dag_run_id")) {
    if (from || to) throw invalid({"body"}, "Give dag_run_id or dates, not both");
    const std::optional<Run> run = in.store().run({in.path("dag_id"), *run_id});
    if (!run) throw HttpError(404, fmt::format("DAG '{}' has no run '{}'", in.path("dag_id"), *run_id));
    return runs_around(in, *run);
  }
  if (from && to && *from > *to) throw invalid({"body"}, "end_date is before start_date");
  const bool past = in.body.at("include_past"), future = in.body.at("include_future");
  std::vector<Run> runs =
      runs_in_range(in.store(), in.path("dag_id"), past ? std::nullopt : from, future ? std::nullopt : to);
  std::erase_if(runs, [](const Run& run) { return run.is_test; });
  return runs;
}

/// Each task's map indexes; none stands for all.
using ChosenIndexes = std::map<std::string, std::vector<int>>;

ChosenIndexes tasks_named(const Json& body, const Dag& dag) {
  const Json given = member_or<Json>(body, "task_ids", dag.task_ids());
  if (given.empty() && !dag.tasks.empty())
    throw invalid({"body", "task_ids"}, "Name a task, or leave this out for all");
  ChosenIndexes chosen;
  Names whole;
  for (const Json& item : given) {
    const bool is_pair = item.is_array() && item.size() == 2 && item[0].is_string() && item[1].is_number_integer() &&
                         item[1] == item[1].get<int>();
    if (!is_pair && !item.is_string())
      throw invalid({"body", "task_ids"}, "Each must be a task id, or [task id, map index]");
    is_pair ? chosen[item[0].get<std::string>()].push_back(item[1].get<int>())
            : whole.push_back(item.get<std::string>());
  }
  Names named = whole;
  for (const auto& [task_id, indexes] : chosen) named.push_back(task_id);
  for (const std::string& task_id : named) {
    if (dag.find(task_id) == nullptr)
      throw HttpError(404, fmt::format("DAG '{}' has no task '{}'", dag.dag_id, task_id));
  }
  for (const std::string& task_id : whole) chosen[task_id].clear();
  for (const std::string& task_id : tasks_to_clear(dag, named, reach_of(body))) chosen.try_emplace(task_id);
  return chosen;
}

Response clear_instances(Exchange& in) {
  const DagPtr dag = require_dag(in);
  const std::vector<TaskState> states = states_to_clear(in.body);
  const ChosenIndexes indexes = tasks_named(in.body, *dag);
  ChosenTasks chosen;
  for (const Run& run : runs_to_clear(in)) {
    if (is_finished(run.state) && !in.body.at("reset_dag_runs").get<bool>()) {
      throw HttpError(400,
                      "reset_dag_runs=false is not supported for a finished run: its cleared tasks would never run");
    }
    for (const auto& [task_id, some] : indexes) chosen[run.key()].insert(task_id);
  }
  if (reach_of(in.body).downstream) follow_markers(in.workspace(), chosen);
  ClearTasks order;
  for (const auto& [run, task_ids] : chosen) {
    Selection whole{run, {}, states};
    for (const std::string& task_id : task_ids) {
      if (const auto some = indexes.find(task_id);
          run.dag_id == dag->dag_id && some != indexes.end() && !some->second.empty()) {
        order.selections.push_back({run, {task_id}, states, some->second});
      } else {
        whole.task_ids.push_back(task_id);
      }
    }
    order.selections.push_back(std::move(whole));
  }
  return preview_or_submit(in, order);
}

Response clear_run(Exchange& in) {
  Selection selection{require_run(in).key(), {}, states_to_clear(in.body)};
  for (const TaskInstance& task : in.store().tasks(selection.run)) selection.task_ids.push_back(task.task_id);
  const ClearTasks order{{selection}};
  if (in.body.at("dry_run").get<bool>()) return instance_collection(in, touched_by(in, order));
  in.submit(order);
  return json_response(run_view(in, require_run(in)));
}

Response resume_run(Exchange& in) { return preview_or_submit(in, ResumeRun{require_run(in).key()}); }

/// The instance that the path names, or all of a mapped task's.
std::vector<TaskInstance> named_instances(const Exchange& in) {
  std::vector<TaskInstance> all = in.store().instances(require_run(in).key(), in.path("task_id"));
  return given_map_index(in) || all.empty() ? std::vector{require_instance(in)} : all;
}

std::vector<MarkTasks> marks_for(const Exchange& in) {
  if (!in.updates("new_state") || in.body.at("new_state").is_null()) return {};
  const auto state = in.body.at("new_state").get<TaskState>();
  const DagPtr dag = require_dag(in);
  const std::string& task_id = in.path("task_id");
  const Names relatives = dag->find(task_id) != nullptr ? with_relatives(*dag, {task_id}, reach_of(in.body)) : Names{};
  const std::optional<int> index = given_map_index(in);
  std::vector<MarkTasks> marks;
  for (const Run& run : runs_around(in, require_run(in))) {
    if (!in.store().task(run.key(), task_id) || (run.is_test && run.run_id != in.path("dag_run_id"))) continue;
    Selection whole{run.key()};
    for (const std::string& other : relatives) {
      if (other != task_id && in.store().task(run.key(), other)) whole.task_ids.push_back(other);
    }
    if (index.value_or(-1) < 0) {
      whole.task_ids.push_back(task_id);
    } else {
      marks.push_back({{run.key(), {task_id}, {}, {*index}}, state});
    }
    if (!whole.task_ids.empty()) marks.push_back({std::move(whole), state});
  }
  return marks;
}

Response patch_instance(Exchange& in) {
  std::vector<TaskInstance> instances = named_instances(in);
  for (const MarkTasks& order : marks_for(in)) in.submit(order);
  if (in.updates("note")) {
    Transaction transaction(in.database());
    for (const TaskInstance& task : instances) {
      set_note(in, {task.dag_id, task.run_id}, optional_member<std::string>(in.body, "note"), task.task_id,
               task.map_index);
    }
    transaction.commit();
  }
  reread(in, instances);
  return instance_collection(in, instances);
}

Response preview_patch(Exchange& in) {
  const std::vector<TaskInstance> named = named_instances(in);
  const std::vector<MarkTasks> marks = marks_for(in);
  std::vector<TaskInstance> changed;
  for (const MarkTasks& order : marks) {
    std::ranges::copy_if(touched_by(in, order), std::back_inserter(changed), [&](const TaskInstance& task) {
      return task.state != order.state && std::ranges::count(order.selection.task_ids, task.task_id) > 0;
    });
  }
  return instance_collection(in, marks.empty() ? named : changed);
}

Fields reach_fields() {
  Fields fields;
  for (const char* name : {"include_upstream", "include_downstream", "include_past", "include_future"}) {
    fields.push_back(field::flag(name).otherwise(false));
  }
  return fields;
}

Fields patch_fields() {
  return Fields{field::choice("new_state", {"success", "failed", "skipped"}), field::text("note").at_most(1000)} +
         reach_fields();
}

/// Each entity is taken as a PATCH of its own.
Response patch_many_instances(Exchange& in) {
  std::ignore = require_run(in);
  const Fields fields = patch_fields() + Fields{field::text("task_id").required(), field::integer("map_index")};
  std::vector<std::pair<Exchange, bool>> patches;
  for (const Json& action : in.body.at("actions")) {
    if (action.at("action") != "update")
      throw HttpError(400, "task instances can be updated, but not created or deleted");
    for (const Json& entity : action.at("entities")) {
      Exchange& one = patches
                          .emplace_back(Exchange{in.request, in.route, in.desk, in.parameters},
                                        action.at("action_on_non_existence") == "skip")
                          .first;
      one.query = one.body = read_object(fields, entity, {"body", "actions", "entities"});
      one.parameters["task_id"] = one.body.at("task_id").get<std::string>();
    }
  }
  Json result{{"success", Json::array()}, {"errors", Json::array()}};
  for (auto& [one, may_be_absent] : patches) {
    try {
      patch_instance(one);
      result["success"].push_back(one.path("task_id"));
    } catch (const HttpError& error) {
      if (error.status != 404 || !may_be_absent)
        result["errors"].push_back({{"error", error.detail}, {"status_code", error.status}});
    }
  }
  return json_response(Json::object({{"update", std::move(result)}}));
}

}  // namespace

void add_clearing_routes(Routes& routes) {
  using namespace field;
  // Either value gives the newest version, which is also what Airflow runs from a local folder.
  const Fields clearing{flag("dry_run").otherwise(true), flag("run_on_latest_version")};
  const Fields reach = reach_fields(), patch = patch_fields();
  const Fields indexed = update_mask() + Fields{integer("map_index")}, instances = shape::instances();
  const std::string run = "/dags/{dag_id}/dagRuns/{dag_run_id}", one = "/api/v2" + run + "/taskInstances/{task_id}",
                    mapped = one + "/{map_index}";
  routes.push_back({"POST",
                    "/api/v2/dags/{dag_id}/clearTaskInstances",
                    "post_clear_task_instances",
                    Role::User,
                    "Have task instances run again",
                    {},
                    clearing + reach +
                        Fields{text("dag_run_id"), instant("start_date"), instant("end_date"), any("task_ids").list(),
                               flag("only_failed").otherwise(true), flag("only_running").otherwise(false),
                               flag("reset_dag_runs").otherwise(true)},
                    clear_instances,
                    200,
                    instances});
  routes.push_back({"POST",
                    "/api/v2" + run + "/clear",
                    "clear_dag_run",
                    Role::User,
                    "Have a run's tasks run again. Gives the run, or in a dry run the task instances",
                    {},
                    clearing + Fields{flag("only_failed").otherwise(false)},
                    clear_run});
  routes.push_back({"POST",
                    "/api/v2/etesian" + run + "/resume",
                    "resume_dag_run",
                    Role::User,
                    "Rerun what failed, and what that blocked",
                    {},
                    {flag("dry_run").otherwise(false)},
                    resume_run,
                    200,
                    instances});
  routes.push_back({"PATCH", one, "patch_task_instance", Role::User, "Mark a task, or set its note", indexed, patch,
                    patch_instance, 200, instances});
  routes.push_back({"PATCH", mapped, "patch_task_instance_by_map_index", Role::User,
                    "Mark a mapped instance, or set its note", update_mask(), patch, patch_instance, 200, instances});
  routes.push_back({"PATCH", one + "/dry_run", "patch_task_instance_dry_run", Role::User,
                    "List what marking a task would mark", indexed, patch, preview_patch, 200, instances, true});
  routes.push_back({"PATCH", mapped + "/dry_run", "patch_task_instance_dry_run_by_map_index", Role::User,
                    "List what marking a mapped instance would mark", update_mask(), patch, preview_patch, 200,
                    instances, true});
  routes.push_back({"PATCH",
                    "/api/v2" + run + "/taskInstances",
                    "bulk_task_instances",
                    Role::User,
                    "Mark many of a run's tasks, or set their notes",
                    {},
                    bulk_body(),
                    patch_many_instances,
                    200,
                    bulk_reply()});
}

}  // namespace etesian::api
