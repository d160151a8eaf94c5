#include "store/store.hpp"

// What people define: DAGs and their files, Variables and Connections.
namespace etesian {

std::vector<DagStatus> Store::dag_statuses() { return database_.all<DagStatus>("dag ORDER BY dag_id"); }

std::optional<DagStatus> Store::dag_status(const std::string& dag_id) {
  return database_.first<DagStatus>("dag WHERE dag_id = ?", dag_id);
}

DagPtr Store::dag(const std::string& dag_id) {
  if (const auto pinned = pinned_.find(dag_id); pinned != pinned_.end()) return pinned->second;
  const auto version = database_.first<std::string>("SELECT version FROM dag WHERE dag_id = ?", dag_id);
  if (!version) return nullptr;
  DagPtr& cached = parsed_[dag_id];
  if (!cached || cached->version != *version) {
    const auto document = database_.first<std::string>(
        "SELECT document FROM dag_version WHERE dag_id = ? AND version = ?", dag_id, *version);
    cached = parse_dag(Json::parse(document.value()), *version).value();
  }
  return cached;
}

void Store::put_dag(const DagPtr& dag, const std::string& document) {
  database_.execute(
      "INSERT INTO dag_version VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET document = ?3 WHERE document <> ?3",
      dag->dag_id, dag->version, document);
  put_asset_uses(*dag);
  parsed_[dag->dag_id] = dag;
}

void Store::pin_dag(DagPtr dag) {
  const std::string dag_id = dag->dag_id;
  pinned_[dag_id] = std::move(dag);
}

std::optional<int> Store::settled_dialect(const std::string& dag_id) {
  return database_.first<int>(
      "SELECT document ->> 'dialect' FROM dag_version WHERE dag_id = ?1 AND version = (SELECT dag_version"
      " FROM run CROSS JOIN task_instance USING (dag_id, run_id) WHERE dag_id = ?1 ORDER BY position DESC LIMIT 1)",
      dag_id);
}

std::vector<DagFile> Store::dag_files() { return database_.all<DagFile>("dag_file ORDER BY path"); }

std::optional<DagFile> Store::dag_file(const std::string& path) {
  return database_.first<DagFile>("dag_file WHERE path = ?", path);
}

void Store::put_dag_file(const DagFile& file) { database_.put("dag_file", file); }

void Store::delete_dag_file(const std::string& path) { database_.execute("DELETE FROM dag_file WHERE path = ?", path); }

std::optional<Variable> Store::variable(const std::string& key) {
  return database_.first<Variable>("variable WHERE \"key\" = ?", key);
}

void Store::put_variable(const Variable& variable) { database_.put("variable", variable); }

bool Store::delete_variable(const std::string& key) {
  return database_.execute("DELETE FROM variable WHERE \"key\" = ?", key) > 0;
}

std::optional<Connection> Store::connection(const std::string& conn_id) {
  return database_.first<Connection>("connection WHERE conn_id = ?", conn_id);
}

void Store::put_connection(const Connection& connection) { database_.put("connection", connection); }

bool Store::delete_connection(const std::string& conn_id) {
  return database_.execute("DELETE FROM connection WHERE conn_id = ?", conn_id) > 0;
}

}  // namespace etesian
