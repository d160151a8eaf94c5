#include "server/shapes.hpp"

#include "core/records.hpp"

namespace etesian::api::shape {

using namespace field;

Fields of(Fields certain, Fields nullable) {
  for (Field& one : certain) one.is_required = true;
  for (Field& one : nullable) one.is_required = one.is_nullable = true;
  return std::move(certain) + nullable;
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

}  // namespace etesian::api::shape
