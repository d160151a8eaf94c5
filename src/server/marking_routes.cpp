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

MarkTasks marks_for(const Exchange& in) {
  if (!in.updates("new_state") || in.body.at("new_state").is_null()) return {};
  const DagPtr dag = require_dag(in);
  const int index = given_map_index(in).value_or(-1);
  const MarkRequest request{
      .runs = {.run = require_run(in), .past = in.body.at("include_past"), .future = in.body.at("include_future")},
      .task_id = in.path("task_id"),
      .indexes = index < 0 ? MapIndexes{} : MapIndexes{index},
      .state = in.body.at("new_state").get<TaskState>(),
      .reach = reach_of(in.body),
      .skips_absent = true};
  return mark_command(in.store(), in.scope, *dag, request);
}

void require_a_change(const Exchange& in, const MarkTasks& command) {
  if (command.marks.empty() || !newly_marked(in.store(), command).empty()) return;
  throw HttpError(409, fmt::format("the state of task '{}' is already {}", in.path("task_id"),
                                   name_of(command.marks.front().state)));
}

void update_notes(const Exchange& in, const std::vector<TaskInstance>& instances) {
  if (!in.updates("note")) return;
  Transaction transaction(in.store());
  for (const TaskInstance& task : instances) {
    set_note(in, {task.dag_id, task.run_id}, optional_member<std::string>(in.body, "note"), task.task_id,
             task.map_index);
  }
  transaction.commit();
}

Response patch_instance(Exchange& in) {
  const std::vector<TaskInstance> instances = named_instances(in);
  const MarkTasks command = marks_for(in);
  require_a_change(in, command);
  if (!command.marks.empty()) in.submit(command);
  update_notes(in, instances);
  return reread_collection(in, instances);
}

Response preview_patch(Exchange& in) {
  const std::vector<TaskInstance> named = named_instances(in);
  const MarkTasks command = marks_for(in);
  return instance_collection(in, command.marks.empty() ? named : newly_marked(in.store(), command));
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
      Exchange one{.request = in.request,
                   .route = in.route,
                   .context = in.context,
                   .parameters = in.parameters,
                   .scope = in.scope};
      one.query = one.body = read_object(fields, entity, {"body", "actions", "entities"});
      one.parameters["task_id"] = one.body.at("task_id").get<std::string>();
      patches.emplace_back(std::move(one), action.at("action_on_non_existence") == "skip");
    }
  }
  Json result{{"success", Json::array()}, {"errors", Json::array()}};
  MarkTasks command;
  std::vector<const Exchange*> accepted;
  for (const auto& [one, may_be_absent] : patches) {
    try {
      std::ignore = named_instances(one);
      const MarkTasks own = marks_for(one);
      // A mark that changes nothing is sent too, or a mark on a task above could clear this one's failure.
      std::ranges::copy(own.marks, std::back_inserter(command.marks));
      require_a_change(one, own);
      accepted.push_back(&one);
      result["success"].push_back(one.path("task_id"));
    } catch (const HttpError& error) {
      if (error.status != 404 || !may_be_absent)
        result["errors"].push_back({{"error", error.detail}, {"status_code", error.status}});
    } catch (const Refused& refusal) {
      result["errors"].push_back({{"error", refusal.diagnostic().cause}, {"status_code", 400}});
    }
  }
  if (!command.marks.empty()) in.submit(command);
  for (const Exchange* one : accepted) update_notes(*one, named_instances(*one));
  return json_response(Json::object({{"update", std::move(result)}}));
}

}  // namespace

void add_marking_routes(Routes& routes) {
  const Fields patch = patch_fields(), instances = shape::instances();
  const Fields indexed = update_mask() + Fields{field::integer("map_index")};
  const std::string all = "/api/v2/dags/{dag_id}/dagRuns/{dag_run_id}/taskInstances", one = all + "/{task_id}",
                    mapped = one + "/{map_index}";
  add_route(routes, "PATCH", one, "patch_task_instance", Role::User, "Mark a task, or set its note", patch_instance)
      .with_query(indexed)
      .with_body(patch)
      .with_reply(instances);
  add_route(routes, "PATCH", mapped, "patch_task_instance_by_map_index", Role::User,
            "Mark a mapped instance, or set its note", patch_instance)
      .with_query(update_mask())
      .with_body(patch)
      .with_reply(instances);
  add_route(routes, "PATCH", one + "/dry_run", "patch_task_instance_dry_run", Role::User,
            "List what marking a task would mark", preview_patch)
      .with_query(indexed)
      .with_body(patch)
      .with_reply(instances)
      .changes_nothing = true;
  add_route(routes, "PATCH", mapped + "/dry_run", "patch_task_instance_dry_run_by_map_index", Role::User,
            "List what marking a mapped instance would mark", preview_patch)
      .with_query(update_mask())
      .with_body(patch)
      .with_reply(instances)
      .changes_nothing = true;
  add_route(routes, "PATCH", all, "bulk_task_instances", Role::User, "Mark many of a run's tasks, or set their notes",
            patch_many_instances)
      .with_body(bulk_body())
      .with_reply(bulk_reply());
}

}  // namespace etesian::api
