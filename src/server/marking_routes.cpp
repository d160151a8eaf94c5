#include "server/catalogue.hpp"
#include "server/reaching.hpp"
#include "server/shapes.hpp"
#include "server/views.hpp"

// Setting the states of task instances by hand, and their notes.
namespace etesian::api {
namespace {

/// The instance that the path names, or all of a mapped task's.
std::vector<TaskInstance> named_instances(const Exchange& in) {
  std::vector<TaskInstance> all = in.store().instances(require_run(in).key(), in.path("task_id"));
  return given_map_index(in) || all.empty() ? std::vector{require_instance(in)} : all;
}

/// Airflow marks the past and the future by the schedule's dates.
bool is_off_schedule(const Run& run, const Dag& dag) {
  if (run.run_type != RunType::Manual || !dag.timetable->is_periodic()) return false;
  return dag.timetable->is_opaque() || runs_between(*dag.timetable, run.position(), run.position(), 1).empty();
}

MarkTasks marks_for(const Exchange& in) {
  if (!in.updates("new_state") || in.body.at("new_state").is_null()) return {};
  const auto state = in.body.at("new_state").get<TaskState>();
  const DagPtr dag = require_dag(in);
  const std::string& task_id = in.path("task_id");
  const int index = given_map_index(in).value_or(-1);
  const InstanceSet given(Names{task_id}, index < 0 ? MapIndexes{} : MapIndexes{index});
  const InstanceSet chosen = instances_to_mark(*dag, given, reach_of(in.body));
  MarkTasks order;
  const Run named = require_run(in);
  for (const Run& run : runs_around(in, named)) {
    if (!in.store().task(run.key(), task_id) || (run.run_id != named.run_id && is_off_schedule(run, *dag))) continue;
    for (Selection& part : chosen.in_run(run.key())) {
      std::erase_if(part.task_ids, [&](const std::string& other) { return !in.store().task(run.key(), other); });
      if (!part.task_ids.empty()) order.marks.push_back({std::move(part), state});
    }
  }
  return order;
}

/// The instances that would get a state that they don't have, without those that would be cleared below them.
std::vector<TaskInstance> newly_marked(const Exchange& in, const MarkTasks& order) {
  std::vector<TaskInstance> touched = touched_by(in, order);
  std::erase_if(touched, [&](const TaskInstance& task) {
    return std::ranges::none_of(order.marks, [&](const Mark& mark) {
      const Selection& chosen = mark.selection;
      return task.state != mark.state && task.run_id == chosen.run.run_id && chosen.has_index(task.map_index) &&
             std::ranges::count(chosen.task_ids, task.task_id) > 0;
    });
  });
  return touched;
}

void require_a_change(const Exchange& in, const MarkTasks& order) {
  if (order.marks.empty() || !newly_marked(in, order).empty()) return;
  throw HttpError(
      409, fmt::format("the state of task '{}' is already {}", in.path("task_id"), name_of(order.marks.front().state)));
}

void update_notes(const Exchange& in, const std::vector<TaskInstance>& instances) {
  if (!in.updates("note")) return;
  Transaction transaction(in.database());
  for (const TaskInstance& task : instances) {
    set_note(in, {task.dag_id, task.run_id}, optional_member<std::string>(in.body, "note"), task.task_id,
             task.map_index);
  }
  transaction.commit();
}

Response patch_instance(Exchange& in) {
  std::vector<TaskInstance> instances = named_instances(in);
  const MarkTasks order = marks_for(in);
  require_a_change(in, order);
  if (!order.marks.empty()) in.submit(order);
  update_notes(in, instances);
  reread(in, instances);
  return instance_collection(in, instances);
}

Response preview_patch(Exchange& in) {
  const std::vector<TaskInstance> named = named_instances(in);
  const MarkTasks order = marks_for(in);
  return instance_collection(in, order.marks.empty() ? named : newly_marked(in, order));
}

Fields patch_fields() {
  return Fields{field::choice("new_state", {"success", "failed", "skipped"}), field::text("note").at_most(1000)} +
         reach_fields();
}

/// Each entity is read as a PATCH of its own. Their marks make one command, or a task could start between two of them.
Response patch_many_instances(Exchange& in) {
  std::ignore = require_run(in);
  const Fields fields = patch_fields() + Fields{field::text("task_id").required(), field::integer("map_index")};
  std::vector<std::pair<Exchange, bool>> patches;
  for (const Json& action : in.body.at("actions")) {
    if (action.at("action") != "update")
      throw HttpError(400, "task instances can be updated, but not created or deleted");
    for (const Json& entity : action.at("entities")) {
      Exchange& one = patches
                          .emplace_back(Exchange{in.request, in.route, in.context, in.parameters},
                                        action.at("action_on_non_existence") == "skip")
                          .first;
      one.query = one.body = read_object(fields, entity, {"body", "actions", "entities"});
      one.parameters["task_id"] = one.body.at("task_id").get<std::string>();
    }
  }
  Json result{{"success", Json::array()}, {"errors", Json::array()}};
  MarkTasks order;
  std::vector<const Exchange*> accepted;
  for (const auto& [one, may_be_absent] : patches) {
    try {
      std::ignore = named_instances(one);
      const MarkTasks own = marks_for(one);
      // Even a mark that changes nothing keeps the others from clearing its task.
      std::ranges::copy(own.marks, std::back_inserter(order.marks));
      require_a_change(one, own);
      accepted.push_back(&one);
      result["success"].push_back(one.path("task_id"));
    } catch (const HttpError& error) {
      if (error.status != 404 || !may_be_absent)
        result["errors"].push_back({{"error", error.detail}, {"status_code", error.status}});
    }
  }
  if (!order.marks.empty()) in.submit(order);
  for (const Exchange* one : accepted) update_notes(*one, named_instances(*one));
  return json_response(Json::object({{"update", std::move(result)}}));
}

}  // namespace

void add_marking_routes(Routes& routes) {
  const Fields patch = patch_fields(), instances = shape::instances();
  const Fields indexed = update_mask() + Fields{field::integer("map_index")};
  const std::string all = "/api/v2/dags/{dag_id}/dagRuns/{dag_run_id}/taskInstances", one = all + "/{task_id}",
                    mapped = one + "/{map_index}";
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
                    all,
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
