#pragma once

#include "store/definitions.hpp"

// Storing Variables and Connections, and changing the key that encrypts them. Each function commits its work.
namespace etesian {

/// With `Fail`, one name that exists keeps all the others from being stored too.
enum class IfExists { Fail, Skip, Overwrite };
constexpr auto names_of(IfExists) { return std::to_array<std::string_view>({"fail", "skip", "overwrite"}); }

/// Throws a Failure if it cannot be stored.
void check_for_storing(const Variable& variable);

/// Adds or replaces one, in the caller's transaction. Throws a Failure if it cannot be stored.
void save(Store& store, const Variable& variable);
void save(Store& store, const Connection& connection);

/// These two return the names that were in the way.
Names store_variables(Store& store, const std::vector<Variable>& variables, IfExists if_exists);
Names store_connections(Store& store, const std::vector<Connection>& connections, IfExists if_exists);

struct Reencrypted {
  long long variables = 0, connections = 0, waiting_triggers = 0;
};

/// Encrypts every stored secret again, with the first key of `[core] fernet_key`.
Reencrypted rotate_key(Store& store, const Settings& settings);

}  // namespace etesian
