#pragma once

#include "config/connection.hpp"
#include "config/secrets.hpp"
#include "config/vault.hpp"
#include "core/commands.hpp"
#include "protocol/queries.hpp"
#include "store/server.hpp"
#include "store/transaction.hpp"

namespace etesian {

BOOST_DESCRIBE_STRUCT(Connection, (), (conn_id, conn_type, description, host, login, password, schema, port, extra))

/// What the last load of a file gave, and what that depended on.
struct DagFile {
  std::string path;
  Names dag_ids;
  std::vector<Diagnostic> errors, warnings;
  /// Each input's name, and a hash of what it was.
  std::map<std::string, std::string> inputs;
  /// Why the result can vary although no input did.
  Names volatility;
  Instant loaded_at;
  long long load_micros = 0;
  /// More inputs, as JSON text: those that many files share, such as settings. Equal texts are checked only once.
  std::string surroundings = "{}";

  /// The members to compare between two loads, to decide whether the second is worth reporting.
  [[nodiscard]] auto news() const { return std::tie(dag_ids, errors, warnings); }
};
BOOST_DESCRIBE_STRUCT(DagFile, (),
                      (path, dag_ids, errors, warnings, inputs, volatility, loaded_at, load_micros, surroundings))

/// A stored version's document, which has more than a Dag keeps: facts, and what is only shown to people.
[[nodiscard]] std::string document_text(Store& store, const std::string& dag_id, const std::string& version);
template <class Version>
[[nodiscard]] Json stored_document(Store& store, const Version& dag) {
  return Json::parse(document_text(store, dag.dag_id, dag.version));
}

/// Reads the files of the time zones that stored DAGs name, so that a DAG can then be parsed inside a transaction.
void load_time_zones(Store& store);

/// The service sees only real runs. Subcommands see those of `dags test` too.
enum class Sees { RealRuns, AllRuns };

/// Everything that etesian remembers. Run state is changed only by `apply`; nothing here opens a transaction. Copies
/// share one connection, so they belong to one thread.
class Store final : public History {
 public:
  /// Creates or migrates the file, or the schema on `server` if there is one. `default_pool_slots` is used only when it
  /// is created.
  Store(const Path& file, Sees sees, int default_pool_slots = 128, Vault::Passphrases passphrases = {},
        std::optional<ServerAddress> server = std::nullopt);

  /// Only for src/store: the build lets no other folder include database.hpp.
  [[nodiscard]] Database& database() { return *shared_->database; }
  /// Nothing for SQLite.
  [[nodiscard]] const std::optional<ServerAddress>& server() const;
  /// Encrypts Variables and Connections. Its key file is etesian.key, beside the database.
  [[nodiscard]] Vault& vault() { return shared_->vault; }
  /// They say which secrets to keep when a Variable or a Connection is changed or deleted.
  void set_secret_rules(SecretRules rules) { shared_->rules = std::move(rules); }
  /// Has `apply` delete the state of each task that it stores as a success.
  void clear_state_on_success(bool clears) { shared_->clears_state = clears; }
  void apply(const Changes& changes);
  [[nodiscard]] bool sees_tests() const { return sees_tests_; }
  /// The same connection, as the service sees it.
  [[nodiscard]] Store without_tests() const;

  std::vector<DagStatus> dag_statuses() override;
  std::optional<DagStatus> dag_status(const std::string& dag_id) override;
  DagPtr dag(const std::string& dag_id) override;
  std::optional<Run> run(const RunKey& key) override;
  std::optional<Run> run_at(const std::string& dag_id, Instant logical_date) override;
  std::optional<Run> run_from(const std::string& origin) override;
  std::optional<Run> run_before(const Run& run, Predecessors which) override;
  std::vector<Run> latest_runs(const std::string& dag_id, int limit) override;
  std::vector<Run> last_due_runs(const std::string& dag_id, int limit) override;
  std::vector<Run> queued_runs(const std::string& dag_id, const Backfill* backfill, int limit) override;
  std::vector<RunKey> live_runs() override;
  std::vector<TaskInstance> tasks(const RunKey& key) override;
  std::optional<TaskInstance> task(const RunKey& key, const std::string& task_id) override;
  std::vector<TaskState> states_of(const RunKey& key, const std::string& task_id) override;
  std::optional<Names> followed_by(const TaskInstance& task) override;
  long long count_results(const RunKey& run, const std::string& task_id, const std::string& key) override;
  bool has_task_before(const std::string& dag_id, const std::string& task_id, Instant logical_date) override;
  std::vector<Pool> pools() override;
  std::optional<Backfill> backfill(long long id) override;
  long long last_backfill_id() override;
  std::vector<Backfill> unfinished_backfills(const std::string& dag_id) override;
  std::optional<Callback> callback(const std::string& id) override;
  std::vector<Callback> unfinished_callbacks() override;
  std::optional<DeadlineTimer> earliest_deadline_timer() override;
  std::vector<DeadlineTimer> deadline_timers(const RunKey& key) override;
  Names linked_aliases(const AssetEvent& event) override;
  std::optional<AssetRef> defined_asset(const AssetRef& ref) override;
  Names asset_consumers(const AssetEvent& event) override;
  long long last_asset_event_id() override;
  std::vector<QueuedAsset> queued_assets(const std::string& dag_id) override;
  std::vector<AssetEvent> undelivered_asset_events(const std::string& dag_id) override;
  std::vector<AssetEvent> unmapped_updates(const std::string& dag_id, int limit) override;
  std::optional<PendingPartition> pending_partition(const std::string& dag_id, const std::string& key) override;
  std::vector<PendingPartition> pending_partitions(const std::string& dag_id) override;
  std::vector<Run> runs_of_partition(const std::string& dag_id, Instant date) override;

  /// The latest first.
  std::vector<Run> find_runs(const RunQuery& query);
  /// One task's, by map index.
  std::vector<TaskInstance> instances(const RunKey& key, const std::string& task_id);
  std::optional<TaskInstance> instance(const RunKey& key, const std::string& task_id, int map_index) override;
  std::optional<Approval> approval(const TaskInstance& task) override;
  /// The oldest first.
  std::vector<Callback> callbacks(const RunKey& key);
  /// The attempts of tasks and callbacks that are not known to have ended.
  Names open_attempts();
  /// Removes a run with its tasks, XComs and callbacks.
  void delete_run(const RunKey& key);
  /// Hands a finished test run over to the service, unless a real run has its logical date.
  void adopt_test_run(const RunKey& key);

  /// The latest run and the latest push first.
  std::vector<XCom> find_xcoms(const XComQuery& query);
  /// The values of a mapped task's XComs, by map index.
  Names results(const XComQuery& query, int offset);
  void put_xcom(const XCom& xcom);
  void delete_xcom(const XCom& xcom);

  std::optional<Variable> variable(const std::string& key);
  void put_variable(const Variable& variable);
  bool delete_variable(const std::string& key);
  std::optional<Connection> connection(const std::string& conn_id);
  void put_connection(const Connection& connection);
  bool delete_connection(const std::string& conn_id);
  Secrets secrets_of_variable(const std::string& key);
  Secrets secrets_of_connection(const std::string& conn_id);

  std::vector<DagFile> dag_files();
  std::optional<DagFile> dag_file(const std::string& path);
  void put_dag_file(const DagFile& file);
  void delete_dag_file(const std::string& path);
  /// Stores a version's document, and its file's text if given. It becomes current once a DagStatus names it.
  void put_dag(const DagPtr& dag, const std::string& document, const std::string* source_text = nullptr);
  /// Has this process alone use `dag` in place of the stored DAG with its id, as `dags test` needs.
  void pin_dag(DagPtr dag);

 private:
  void put_asset_uses(const Dag& dag);
  void apply_asset_changes(const Changes& changes);
  void apply_partition_changes(const PartitionChanges& changes);
  void apply_deadline_changes(const Changes& changes);

  struct Shared {
    std::shared_ptr<Database> database;
    Vault vault;
    SecretRules rules;
    std::unordered_map<std::string, DagPtr> parsed, pinned;
    bool clears_state = false;
  };

  std::shared_ptr<Shared> shared_;
  /// Queries compare it with `is_test`.
  bool sees_tests_;
};

}  // namespace etesian
