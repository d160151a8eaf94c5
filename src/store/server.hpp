#pragma once

#include "store/database.hpp"

// What several machines need of the PostgreSQL server that they share.
namespace etesian {

class PostgresSession;

/// Takes the scheduler's lock for this connection, if it is free. The server ends the connection, and so frees the
/// lock, once it has heard nothing on it for `silence`.
[[nodiscard]] bool try_to_lead(Database& database, Duration silence);
void cease_to_lead(Database& database);
[[nodiscard]] bool is_led(Database& database);

/// Sent when the transaction commits, or at once outside one.
void notify(Database& database, std::string_view message);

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
