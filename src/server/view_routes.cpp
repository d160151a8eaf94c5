#include <algorithm>
#include <set>
#include <unordered_map>

#include "base/text.hpp"
#include "ops/dags.hpp"
#include "server/route.hpp"
#include "server/shapes.hpp"
#include "server/views.hpp"
#include "store/overview.hpp"

// What the web UI shows at a glance, each in one request.
namespace etesian::api {
namespace {

constexpr int recent_runs_shown = 10;

Json summary_of_dag(const Dag& dag, const DagStatus& status) {
  const std::string schedule = dag.timetable->summary();
  Json next;
  if (const std::optional<ScheduledRun> run = next_run(dag, status)) {
    next = {{"run_after", run->run_after},
            {"data_interval_start", run->interval.start},
            {"data_interval_end", run->interval.end}};
  }
  return {{"dag_id", dag.dag_id},
          {"display_name", dag.display_name.value_or(dag.dag_id)},
          {"description", dag.description},
          {"tags", dag.tags},
          {"is_paused", status.is_paused},
          {"is_stale", !status.is_active},
          {"schedule", schedule == "None" ? Json() : Json(schedule)},
          {"triggered_by_assets", dag.triggered_by.has_value()},
          {"timetable_error", status.timetable_error},
          {"schedule_hold", dag.schedule_hold},
          {"timezone", dag.timezone},
          {"task_count", dag.tasks.size()},
          {"next_run", std::move(next)}};
}

Response show_overview(Exchange& in) {
  const std::string search = lower(trim(member_or<std::string>(in.query, "search")));
  const auto tag = optional_member<std::string>(in.query, "tag");
  const auto wanted = member_or<std::string>(in.query, "status");
  const int offset = in.query.at("offset"), limit = in.query.at("limit");
  const auto has_search = [&](const std::string& text) { return lower(text).find(search) != std::string::npos; };

  std::set<std::string> tags;
  std::map<std::string, int> counts{{"all", 0}, {"failed", 0}, {"running", 0}, {"paused", 0}};
  Json rows = Json::array();
  for (const DagLine& line : dag_lines(in.store(), in.scope)) {
    tags.insert(line.tags.begin(), line.tags.end());
    if (tag && std::ranges::count(line.tags, *tag) == 0) continue;
    if (!has_search(line.dag_id) && !has_search(line.display_name)) continue;
    const int place = counts[wanted];
    counts["all"] += 1;
    counts["failed"] += line.latest_state == RunState::Failed ? 1 : 0;
    counts["running"] += line.is_running ? 1 : 0;
    counts["paused"] += line.is_paused ? 1 : 0;
    if (counts[wanted] == place || place < offset || std::ssize(rows) == limit) continue;

    Json row = summary_of_dag(*in.store().dag(line.dag_id), in.store().dag_status(line.dag_id).value());
    row["runs"] = run_lines(in.store(), in.scope, line.dag_id, recent_runs_shown, 0);
    rows.push_back(std::move(row));
  }
  return json_response(
      {{"dags", std::move(rows)}, {"total_entries", counts[wanted]}, {"counts", counts}, {"tags", tags}});
}

Response show_dag_summary(Exchange& in) {
  const DagPtr dag = require_dag(in);
  const DagStatus status = in.store().dag_status(dag->dag_id).value();
  const std::optional<DagFile> file = in.store().dag_file(status.file);
  std::set<std::string> owners;
  for (const Task& task : dag->tasks) owners.insert(task.owner);
  Json reply = summary_of_dag(*dag, status);
  reply.update({{"version", dag->version},
                {"file", dag->file},
                {"dialect", dag->dialect},
                {"dialect_is_assumed", dag->dialect_is_assumed},
                {"doc_md", dag->doc_md},
                {"owners", owners},
                {"catchup", dag->catchup},
                {"max_active_runs", dag->max_active_runs},
                {"can_backfill", dag->timetable->is_periodic() && !dag->schedule_hold},
                {"error", file && !file->errors.empty() ? Json(file->errors.front().cause) : Json()}});
  return json_response(std::move(reply));
}

/// Positions in Dag::tasks: as the file has them, but each after its upstream tasks.
std::vector<int> reading_order(const Dag& dag) {
  std::vector<size_t> unmet;
  std::set<int> ready;
  for (const Task& task : dag.tasks) {
    if (task.upstream.empty()) ready.insert(static_cast<int>(unmet.size()));
    unmet.push_back(task.upstream.size());
  }
  std::vector<int> order;
  while (!ready.empty()) {
    order.push_back(ready.extract(ready.begin()).value());
    for (const int below : dag.tasks[order.back()].downstream) {
      if (--unmet[below] == 0) ready.insert(below);
    }
  }
  return order;
}

Response show_graph(Exchange& in) {
  const DagPtr dag = require_dag(in);
  std::vector<int> places(dag->tasks.size());
  std::set<std::string> mapped_groups;
  Json tasks = Json::array();
  for (const int position : reading_order(*dag)) {
    const Task& task = dag->tasks[position];
    places[position] = static_cast<int>(tasks.size());
    if (task.mapped_group) mapped_groups.insert(*task.mapped_group);
    Json& row = tasks.emplace_back();
    row["task_id"] = task.task_id;
    row["operator"] = task.operator_name;
    row["group"] = task.group;
    row["is_mapped"] = task.length.has_value();
    row["trigger_rule"] = task.trigger_rule;
    row["line"] = task.file.empty() || task.file == dag->file ? Json(task.line) : Json();
    Json& upstream = row["upstream"] = Json::array();
    for (const int above : task.upstream) upstream.push_back(places[above]);
    row["owner"] = task.owner;
    row["pool"] = task.pool;
    row["retries"] = task.retries;
  }
  Json groups = Json::array();
  for (const Group& group : dag->groups) {
    groups.push_back({{"id", group.id},
                      {"parent", group.parent},
                      {"label", group.label.value_or(group.id)},
                      {"is_mapped", mapped_groups.contains(group.id)}});
  }
  return json_response({{"tasks", std::move(tasks)}, {"groups", std::move(groups)}, {"edge_labels", dag->edge_labels}});
}

constexpr char no_instance = '.';

/// Of two states' letters in the grid, the one that matters more to a reader. web/src/lib/states.ts agrees.
char more_urgent(char one, char other) {
  using enum TaskState;
  static constexpr std::array urgency{Failed,   UpstreamFailed,  UpForRetry, Running,   Restarting,
                                      Deferred, UpForReschedule, Queued,     Scheduled, None,
                                      Success,  Skipped,         Removed};
  const auto rank = [](char letter) { return std::ranges::find(urgency, static_cast<TaskState>(letter - 'a')); };
  return one == no_instance || rank(other) < rank(one) ? other : one;
}

Response show_grid(Exchange& in) {
  const DagPtr dag = require_dag(in);
  const int limit = in.query.at("limit");
  int offset = member_or(in.query, "offset", 0);
  if (const auto run_id = optional_member<std::string>(in.query, "run_id")) {
    offset = count_later_runs(in.store(), in.scope, {dag->dag_id, *run_id}) / limit * limit;
  }
  const bool with_states = in.query.at("states");
  Names task_ids;
  std::unordered_map<std::string, size_t> places;
  const auto place_of = [&](const std::string& task_id) {
    const auto [found, is_new] = places.try_emplace(task_id, task_ids.size());
    if (is_new) task_ids.push_back(task_id);
    return found->second;
  };
  if (with_states) {
    for (const int position : reading_order(*dag)) place_of(dag->tasks[position].task_id);
  }

  Json runs = run_lines(in.store(), in.scope, dag->dag_id, limit, offset);
  for (Json& run : runs) {
    std::string letters(task_ids.size(), no_instance);
    const RunKey key{dag->dag_id, run.at("run_id")};
    for (const StateLine& line : with_states ? state_lines(in.store(), in.scope, key) : std::vector<StateLine>()) {
      const size_t place = place_of(line.task_id);
      letters.resize(task_ids.size(), no_instance);
      letters[place] = more_urgent(letters[place], static_cast<char>('a' + static_cast<int>(line.state)));
    }
    run["states"] = std::move(letters);
  }
  for (Json& run : runs) run["states"].get_ref<std::string&>().resize(task_ids.size(), no_instance);
  return json_response({{"task_ids", task_ids},
                        {"runs", std::move(runs)},
                        {"offset", offset},
                        {"total_entries", count_runs(in.store(), in.scope, dag->dag_id)}});
}

Response show_timeline(Exchange& in) {
  const RunKey key = require_run(in).key();
  return json_response({{"run", run_line(in.store(), in.scope, key)},
                        {"instances", present_try_lines(in.store(), in.scope, key)},
                        {"past_tries", past_try_lines(in.store(), in.scope, key)}});
}

}  // namespace

void add_view_routes(Routes& routes) {
  using namespace field;
  const Fields run =
      shape::of({text("run_id"), choice<RunType>("run_type"), choice<RunState>("state"), instant("run_after")},
                {instant("logical_date"), instant("data_interval_start"), instant("data_interval_end"),
                 instant("start_date"), instant("end_date")});
  const Fields fault = shape::of({text("cause"), text("fix")});
  const Fields next = shape::of({instant("run_after"), instant("data_interval_start"), instant("data_interval_end")});
  const Fields dag = shape::of({text("dag_id"), text("display_name"), text("tags").list(), flag("is_paused"),
                                flag("is_stale"), flag("triggered_by_assets"), text("timezone"), integer("task_count")},
                               {text("description"), text("schedule"), object("timetable_error", fault),
                                object("schedule_hold", fault), object("next_run", next)});
  const Fields counts = shape::of({integer("all"), integer("failed"), integer("running"), integer("paused")});
  const Fields task = shape::of({text("task_id"), text("operator"), integer("upstream").list(), flag("is_mapped"),
                                 choice<TriggerRule>("trigger_rule"), text("owner"), text("pool"), integer("retries")},
                                {text("group"), integer("line")});
  const Fields group = shape::of({text("id"), text("label"), flag("is_mapped")}, {text("parent")});
  const Fields label = shape::of({text("from"), text("to"), text("label")});
  const Fields one_try =
      shape::of({text("task_id"), integer("map_index"), choice<TaskState>("state"), integer("try_number")},
                {instant("start_date"), instant("end_date")});
  const Field offset = integer("offset").at_least(0).otherwise(0);
  const Field limit = integer("limit").at_least(1).at_most(100);
  add_route(routes, "GET", "/api/v2/etesian/overview", "get_overview", Role::Viewer,
            "List DAGs with their recent runs and their next one", show_overview)
      .with_query({text("search"), text("tag"),
                   choice("status", {"all", "failed", "running", "paused"}).otherwise("all"), limit.otherwise(50),
                   offset})
      .with_reply(shape::list("dags", dag + shape::of({object("runs", run).list()})) +
                  shape::of({object("counts", counts), text("tags").list()}));
  add_route(routes, "GET", "/api/v2/etesian/dags/{dag_id}", "get_dag_summary", Role::Viewer,
            "Get a DAG's schedule, next run and documentation", show_dag_summary)
      .with_reply(dag +
                  shape::of({text("version"), text("file"), integer("dialect"), flag("dialect_is_assumed"),
                             text("owners").list(), flag("catchup"), integer("max_active_runs"), flag("can_backfill")},
                            {text("doc_md"), text("error")}));
  add_route(routes, "GET", "/api/v2/etesian/dags/{dag_id}/graph", "get_graph", Role::Viewer,
            "Get a DAG's tasks, upstream ones first; `upstream` holds positions in that list", show_graph)
      .with_reply(shape::of(
          {object("tasks", task).list(), object("groups", group).list(), object("edge_labels", label).list()}));
  add_route(routes, "GET", "/api/v2/etesian/dags/{dag_id}/grid", "get_grid", Role::Viewer,
            "List runs, the latest first, with a letter for each task; `run_id` picks that run's page", show_grid)
      .with_query({limit.otherwise(30), offset, text("run_id"), flag("states").otherwise(true)})
      .with_reply(shape::list("runs", run + shape::of({text("states")})) +
                  shape::of({text("task_ids").list(), integer("offset")}));
  add_route(routes, "GET", "/api/v2/etesian/dags/{dag_id}/dagRuns/{dag_run_id}/timeline", "get_timeline", Role::Viewer,
            "Get the state, start and end of every try in a run", show_timeline)
      .with_reply(
          shape::of({object("run", run), object("instances", one_try).list(), object("past_tries", one_try).list()}));
}

}  // namespace etesian::api
