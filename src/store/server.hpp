#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "base/instant.hpp"

// What several machines need of the PostgreSQL server that they share.
namespace etesian {

class PostgresSession;
class Store;

/// A PostgreSQL database, and the schema in it that holds our tables.
struct ServerAddress {
  std::string url, schema;
};

/// Throws a Failure unless the server takes a connection.
void check_server(const ServerAddress& address);
/// Throws a StoreFailure unless the server answers on this store's connection.
void ping_server(Store& store);
/// `check` runs when a lost connection has been made again, before any query. If it throws, that one is dropped too.
void on_reconnect(Store& store, std::function<void()> check);

/// Takes the scheduler's lock for this connection, if it is free. The server ends the connection, and so frees the
/// lock, once it has heard nothing on it for `silence`.
[[nodiscard]] bool try_to_lead(Store& store, Duration silence);
void cease_to_lead(Store& store);
[[nodiscard]] bool is_led(Store& store);

/// Sent when the transaction commits, or at once outside one.
void notify(Store& store, std::string_view message);

/// Hears what is sent with `notify`, on a connection of its own.
class NotificationReceiver {
 public:
  explicit NotificationReceiver(const ServerAddress& address);

  /// Readable when there is something to take.
  [[nodiscard]] int descriptor() const;
  /// All that has been sent, joined; nothing once the connection is lost.
  [[nodiscard]] std::optional<std::string> take();

 private:
  std::shared_ptr<PostgresSession> session_;
};

}  // namespace etesian
