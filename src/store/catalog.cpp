#include <mutex>
#include <set>

#include "base/text.hpp"
#include "store/change_feed.hpp"
#include "store/database.hpp"
#include "store/kept_secrets.hpp"
#include "store/store.hpp"

// What people define: DAGs and their files, Variables and Connections.
namespace etesian {
namespace {

/// Keeps a file's text once, however many DAGs it makes, and returns its key.
std::optional<std::string> keep_source(Database& database, const std::string* text) {
  if (text == nullptr) return std::nullopt;
  std::string key = digest(*text);
  database.execute("INSERT INTO dag_source VALUES (?, ?) ON CONFLICT DO NOTHING", key, *text);
  return key;
}

/// A Dag never changes, so the stores of one process share each that any of them holds. The threads of the API then
/// neither parse nor keep what the scheduler already has.
class SharedDags {
 public:
  static DagPtr find(const std::string& dag_id, const std::string& version, const std::string& document) {
    const std::string content = version + digest(document);
    const std::scoped_lock lock(mutex_);
    const auto found = latest_.find(dag_id);
    return found != latest_.end() && found->second.first == content ? found->second.second.lock() : nullptr;
  }

  static void offer(const DagPtr& dag, const std::string& document) {
    const std::string content = dag->version + digest(document);
    const std::scoped_lock lock(mutex_);
    latest_[dag->dag_id] = {content, dag};
  }

 private:
  static inline std::mutex mutex_;
  static inline std::unordered_map<std::string, std::pair<std::string, std::weak_ptr<const Dag>>> latest_;
};

}  // namespace

std::vector<DagStatus> Store::dag_statuses() { return database().all<DagStatus>("dag ORDER BY dag_id"); }

std::optional<DagStatus> Store::dag_status(const std::string& dag_id) {
  return database().first<DagStatus>("dag WHERE dag_id = ?", dag_id);
}

std::string document_text(Store& store, const std::string& dag_id, const std::string& version) {
  return store.database()
      .first<std::string>("SELECT document FROM dag_version WHERE dag_id = ? AND version = ?", dag_id, version)
      .value();
}

void load_time_zones(Store& store) {
  // Searching the text costs far less than parsing it, and a match that is no DAG's zone does no harm.
  constexpr std::string_view member = R"("timezone":")";
  store.database().each<std::string>(
      "SELECT document FROM dag JOIN dag_version USING (dag_id, version)", [&](std::string_view text) {
        for (size_t at = text.find(member); at != std::string_view::npos; at = text.find(member)) {
          text.remove_prefix(at + member.size());
          std::ignore = find_time_zone(text.substr(0, text.find('"')));
        }
      });
}

DagPtr Store::dag(const std::string& dag_id) {
  if (const auto pinned = shared_->pinned.find(dag_id); pinned != shared_->pinned.end()) return pinned->second;
  const auto version = database().first<std::string>("SELECT version FROM dag WHERE dag_id = ?", dag_id);
  if (!version) return nullptr;
  DagPtr& cached = shared_->parsed[dag_id];
  if (!cached || cached->version != *version) {
    const std::string document = document_text(*this, dag_id, *version);
    cached = SharedDags::find(dag_id, *version, document);
    if (cached) return cached;
    cached = parse_dag(Json::parse(document), *version).value();
    SharedDags::offer(cached, document);
  }
  return cached;
}

void Store::put_dag(const DagPtr& dag, const std::string& document, const std::string* source_text) {
  std::set<std::string> owners;
  for (const Task& task : dag->tasks) owners.insert(task.owner);
  // An edit inside a function changes the source and not the version.
  const auto old_source = database().first<std::string>(
      "SELECT source FROM dag_version WHERE dag_id = ? AND version = ?", dag->dag_id, dag->version);
  const std::optional<std::string> source = keep_source(database(), source_text);
  database().execute(
      "INSERT INTO dag_version VALUES (?1, ?2, (SELECT count(*) + 1 FROM dag_version WHERE dag_id = ?1), ?3, ?4, ?5, "
      "?6,"
      " ?7, ?8) ON CONFLICT DO UPDATE SET display_name = ?4, tags = ?5, owners = ?6, source = ?7, document = ?8"
      " WHERE dag_version.document <> ?8 OR dag_version.source IS DISTINCT FROM ?7",
      dag->dag_id, dag->version, clock_now(), dag->display_name.value_or(dag->dag_id), dag->tags, owners, source,
      document);
  if (old_source != source) {
    database().execute(
        "DELETE FROM dag_source WHERE digest = ?1 AND NOT EXISTS (SELECT 1 FROM dag_version WHERE source = ?1)",
        old_source);
  }
  put_asset_uses(*dag);
  shared_->parsed[dag->dag_id] = dag;
  SharedDags::offer(dag, document);
}

void Store::pin_dag(DagPtr dag) {
  const std::string dag_id = dag->dag_id;
  shared_->pinned[dag_id] = std::move(dag);
}

std::vector<DagFile> Store::dag_files() { return database().all<DagFile>("dag_file ORDER BY path"); }

std::optional<DagFile> Store::dag_file(const std::string& path) {
  return database().first<DagFile>("dag_file WHERE path = ?", path);
}

void Store::put_dag_file(const DagFile& file) {
  database().put("dag_file", file);
  note_change(database(), "file");
}

void Store::delete_dag_file(const std::string& path) {
  database().execute("DELETE FROM dag_file WHERE path = ?", path);
  note_change(database(), "file");
}

std::optional<Variable> Store::variable(const std::string& key) {
  std::optional<Variable> found = database().first<Variable>("variable WHERE \"key\" = ?", key);
  if (found) found->value = vault().open(found->value, fmt::format("Variable '{}'", key));
  return found;
}

Secrets Store::secrets_of_variable(const std::string& key) {
  return shared_->rules.in_variable(key, variable(key).value_or(Variable{}).value);
}

void Store::put_variable(const Variable& variable) {
  keep_replaced_secrets(
      *this, [&] { return secrets_of_variable(variable.key); },
      shared_->rules.in_variable(variable.key, variable.value));
  database().put("variable", Variable{variable.key, vault().seal(variable.value), variable.description});
  note_change(database(), "variable");
}

bool Store::delete_variable(const std::string& key) {
  keep_replaced_secrets(*this, [&] { return secrets_of_variable(key); });
  if (database().execute("DELETE FROM variable WHERE \"key\" = ?", key) == 0) return false;
  note_change(database(), "variable");
  return true;
}

std::optional<Connection> Store::connection(const std::string& conn_id) {
  std::optional<Connection> found = database().first<Connection>("connection WHERE conn_id = ?", conn_id);
  if (!found) return found;
  for (std::optional<std::string>* secret : {&found->password, &found->extra}) {
    if (*secret) *secret = vault().open(**secret, fmt::format("connection '{}'", conn_id));
  }
  return found;
}

Secrets Store::secrets_of_connection(const std::string& conn_id) {
  return shared_->rules.in_parts_of(connection(conn_id).value_or(Connection{}));
}

void Store::put_connection(const Connection& connection) {
  keep_replaced_secrets(
      *this, [&] { return secrets_of_connection(connection.conn_id); }, shared_->rules.in_parts_of(connection));
  Connection sealed = connection;
  for (std::optional<std::string>* secret : {&sealed.password, &sealed.extra}) {
    if (*secret) *secret = vault().seal(**secret);
  }
  database().put("connection", sealed);
  note_change(database(), "connection");
}

bool Store::delete_connection(const std::string& conn_id) {
  keep_replaced_secrets(*this, [&] { return secrets_of_connection(conn_id); });
  if (database().execute("DELETE FROM connection WHERE conn_id = ?", conn_id) == 0) return false;
  note_change(database(), "connection");
  return true;
}

}  // namespace etesian
