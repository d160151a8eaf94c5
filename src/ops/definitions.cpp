#include "ops/definitions.hpp"

#include "base/text.hpp"
#include "config/user_json.hpp"
#include "ops/heartbeat.hpp"
#include "store/kept_secrets.hpp"
#include "store/remote_attempts.hpp"
#include "store/sealed_deferrals.hpp"
#include "store/transaction.hpp"

namespace etesian {
namespace {

template <class Entry>
Names store_entries(Store& store, const std::vector<Entry>& entries, IfExists if_exists, std::string Entry::*name,
                    std::optional<Entry> (Store::*find)(const std::string&)) {
  store.vault().require_key();
  Transaction transaction(store);
  Names existing;
  for (const Entry& entry : entries) {
    if (if_exists != IfExists::Overwrite && (store.*find)(entry.*name)) {
      existing.push_back(entry.*name);
    } else {
      save(store, entry);
    }
  }
  if (if_exists != IfExists::Fail || existing.empty()) transaction.commit();
  return existing;
}

}  // namespace

void check_for_storing(const Variable& variable) {
  if (variable.key.empty()) throw Failure("a Variable's key cannot be empty");
  if (!is_utf8_text(variable.key + variable.value))
    throw Failure(fmt::format("Variable '{}' is not UTF-8 text", variable.key), "convert it, or encode it as base64");
}

void save(Store& store, const Variable& variable) {
  check_for_storing(variable);
  store.put_variable(variable);
}

void save(Store& store, const Connection& connection) {
  check_for_storing(connection);
  store.put_connection(connection);
}

Names store_variables(Store& store, const std::vector<Variable>& variables, IfExists if_exists) {
  return store_entries(store, variables, if_exists, &Variable::key, &Store::variable);
}

Names store_connections(Store& store, const std::vector<Connection>& connections, IfExists if_exists) {
  return store_entries(store, connections, if_exists, &Connection::conn_id, &Store::connection);
}

Reencrypted rotate_key(Store& store, const Settings& settings) {
  Transaction transaction(store);
  const std::vector<Variable> variables = all_variables(store);
  const std::vector<Connection> connections = all_connections(store);
  for (const Variable& variable : variables) store.put_variable(variable);
  for (const Connection& connection : connections) store.put_connection(connection);
  reseal_remote_attempts(store);
  reseal_kept_secrets(store);
  const long long waiting = reseal_deferrals(store);
  if (waiting > 0 && read_heartbeat(store, settings).is_alive) {
    throw Failure(fmt::format("the scheduler holds {}, which it could store again under the old key",
                              counted(waiting, "waiting trigger")),
                  "stop the service first; its tasks go on");
  }
  transaction.commit();
  return {std::ssize(variables), std::ssize(connections), waiting};
}

}  // namespace etesian
