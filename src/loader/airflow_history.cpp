#include "loader/airflow_history.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include "base/shell_word.hpp"
#include "base/text.hpp"
#include "config/database_url.hpp"
#include "config/shared_home.hpp"
#include "process/file_digests.hpp"

namespace etesian {

void AirflowHistory::refresh() {
  if (file_.empty()) {
    if (const auto url = store_.server() ? store_.server()->url : postgres_url(settings_))
      server_.emplace(store_, *url, settings_.text("database", "sql_alchemy_schema"));
    file_ = airflow_database_file(settings_);
    in_file_ = {.name = file_.string(), .argument = " " + shell_word("sqlite:///" + file_.string())};
    on_server_ = {.name = "Airflow's tables in this PostgreSQL database"};
    overrides_server_ = overrides_airflow_server(settings_);
  }
  read_file_source();
  read_server_source();
  imported_ = imported_airflow_runs(store_);
  Names held;
  if (is_out_of_sight()) held.push_back(to_text(imported_));
  for (const Source* source : {&on_server_, &in_file_}) {
    if (!source->error.empty()) held.push_back(source->error + to_text(imported_));
    for (const auto& [dag_id, last_run] : source->runs) {
      if (!is_imported(dag_id, last_run)) held.push_back(source->name + dag_id);
    }
  }
  stamp_ = digest(to_text(held));
}

void AirflowHistory::read_file_source() {
  std::string now;
  for (const char* suffix : {"", "-wal"}) {
    if (struct stat status{}; stat((file_.string() + suffix).c_str(), &status) == 0) now += stamp_of_file(status);
  }
  if (now == in_file_.stamp) return;
  try {
    in_file_.runs = now.empty() ? LastAirflowRuns{} : airflow_runs_in_file(file_);
    in_file_.stamp = now;
    in_file_.error.clear();
  } catch (const Failure& failure) {
    // Airflow may only be busy, so what was read before stands until the next try.
    if (in_file_.stamp.value_or("").empty()) in_file_.error = failure.what();
  }
}

void AirflowHistory::read_server_source() {
  if (!server_) return;
  try {
    const std::string now = server_->stamp();
    if (now != on_server_.stamp) on_server_.runs = server_->read();
    on_server_.stamp = now;
    on_server_.error.clear();
  } catch (const StoreFailure&) {
    throw;
  } catch (const Failure& failure) {
    on_server_.error = failure.what();
  }
}

bool AirflowHistory::is_out_of_sight() const {
  // If our own database has Airflow's tables, the two URLs are ways to the same one.
  return overrides_server_ && on_server_.stamp.value_or("").empty();
}

bool AirflowHistory::is_imported(const std::string& dag_id, long long last_run) const {
  const auto imported = imported_.find(dag_id);
  return imported != imported_.end() && imported->second >= last_run;
}

std::optional<Diagnostic> AirflowHistory::hold_of(const std::string& dag_id) {
  if (stamp_.empty()) refresh();
  for (const Source* source : {&on_server_, &in_file_}) {
    if (!source->error.empty() && !imported_.contains(dag_id)) {
      return Diagnostic{
          .cause = fmt::format("Airflow may have run it, and {} cannot be read: {}", source->name, source->error),
          .fix = "let etesian read that, or give it an AIRFLOW_HOME and a database of its own"};
    }
    const auto found = source->runs.find(dag_id);
    if (found == source->runs.end() || is_imported(dag_id, found->second)) continue;
    return Diagnostic{
        .cause = fmt::format("it has runs in {} that are not imported, and their dates would run again", source->name),
        .fix = fmt::format("stop Airflow and etesian's scheduler, then run `etesian db import-airflow{}`",
                           source->argument)};
  }
  if (!is_out_of_sight() || imported_.contains(dag_id)) return std::nullopt;
  return Diagnostic{
      .cause = "Airflow may have run it, in the database that airflow.cfg names and our environment overrides",
      .fix =
          "run `etesian db import-airflow URL` with that database's URL. If Airflow never ran it, give etesian an "
          "AIRFLOW_HOME of its own, or remove sql_alchemy_conn from airflow.cfg"};
}

const std::string& AirflowHistory::stamp() {
  if (stamp_.empty()) refresh();
  return stamp_;
}

}  // namespace etesian
