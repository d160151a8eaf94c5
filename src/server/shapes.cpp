#include "server/shapes.hpp"

#include "core/records.hpp"

namespace etesian::api::shape {

using namespace field;

namespace {

Fields run_line() {
  return of({text("run_id"), choice<RunType>("run_type"), choice<RunState>("state"), instant("run_after")},
            {instant("logical_date"), instant("data_interval_start"), instant("data_interval_end"),
             instant("start_date"), instant("end_date")});
}

Fields dag_line() {
  const Fields fault = of({text("cause"), text("fix")});
  const Fields next = of({instant("run_after"), instant("data_interval_start"), instant("data_interval_end")});
  return of({text("dag_id"), text("display_name"), text("tags").list(), flag("is_paused"), flag("is_stale"),
             flag("triggered_by_assets"), text("timezone"), integer("task_count")},
            {text("description"), text("schedule"), object("timetable_error", fault), object("schedule_hold", fault),
             object("next_run", next)});
}

}  // namespace

Fields of(Fields certain, const Fields& optional) {
  for (Field& one : certain) one.is_required = true;
  return std::move(certain) + optional;
}

Fields list(const char* name, Fields row) {
  return of({object(name, std::move(row)).list(), integer("total_entries")});
}

Fields dag() {
  return of({text("dag_id"), text("dag_display_name"), flag("is_paused"), flag("is_stale"), text("fileloc"),
             text("relative_fileloc"), text("file_token"), object("tags", of({text("name")})).list(),
             text("owners").list(), integer("max_active_tasks"), integer("max_active_runs"), flag("has_import_errors")},
            {text("description"), text("timetable_summary"), instant("last_parsed_time"), number("last_parse_duration"),
             instant("next_dagrun_logical_date"), instant("next_dagrun_data_interval_start"),
             instant("next_dagrun_data_interval_end"), instant("next_dagrun_run_after")});
}

Fields version() { return of({text("id"), text("dag_id"), integer("version_number"), instant("created_at")}); }

Fields run() {
  return of(
      {text("dag_id"), text("dag_run_id"), choice<RunState>("state"), choice<RunType>("run_type"), text("reason"),
       text("triggered_by"), instant("run_after"), instant("queued_at"), object("conf"),
       object("dag_versions", version()).list()},
      {instant("logical_date"), instant("data_interval_start"), instant("data_interval_end"), instant("start_date"),
       instant("end_date"), number("duration"), text("note"), text("triggering_user_name")});
}

Fields instance() {
  return of({text("id"), text("dag_id"), text("dag_run_id"), text("task_id"), integer("map_index"), text("error"),
             integer("try_number"), integer("max_tries"), text("pool"), integer("pool_slots"), instant("run_after"),
             object("rendered_fields")},
            {choice<TaskState>("state"), instant("logical_date"), instant("start_date"), instant("end_date"),
             number("duration"), text("operator"), text("queue"), integer("priority_weight"), text("note"),
             text("rendered_map_index"), object("dag_version", version())});
}

Fields instances() { return list("task_instances", instance()); }

Fields overview() {
  const Fields counts = of({integer("all"), integer("failed"), integer("running"), integer("paused")});
  return list("dags", dag_line() + of({object("runs", run_line()).list()})) +
         of({object("counts", counts), text("tags").list()});
}

Fields dag_summary() {
  return dag_line() + of({text("version"), text("file"), integer("dialect"), flag("dialect_is_assumed"),
                          text("owners").list(), flag("catchup"), integer("max_active_runs"), flag("can_backfill")},
                         {text("doc_md"), text("error")});
}

Fields graph() {
  const Fields task = of({text("task_id"), text("operator"), integer("upstream").list(), flag("is_mapped"),
                          choice<TriggerRule>("trigger_rule"), text("owner"), text("pool"), integer("retries")},
                         {text("group"), integer("line")});
  const Fields group = of({text("id"), text("label"), flag("is_mapped")}, {text("parent")});
  const Fields label = of({text("from"), text("to"), text("label")});
  return of({object("tasks", task).list(), object("groups", group).list(), object("edge_labels", label).list()});
}

Fields grid() {
  return list("runs", run_line() + of({text("states")})) + of({text("task_ids").list(), integer("offset")});
}

Fields timeline() {
  const Fields one_try = of({text("task_id"), integer("map_index"), choice<TaskState>("state"), integer("try_number")},
                            {instant("start_date"), instant("end_date")});
  return of({object("run", run_line()), object("instances", one_try).list(), object("past_tries", one_try).list()});
}

}  // namespace etesian::api::shape
