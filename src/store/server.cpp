#include "store/server.hpp"

#include "store/database.hpp"
#include "store/postgres_session.hpp"
#include "store/postgres_sql.hpp"
#include "store/store.hpp"

namespace etesian {

void check_server(const ServerAddress& address) { std::ignore = open_postgres(address); }

void ping_server(Store& store) { store.database().execute("SELECT 1"); }

void on_reconnect(Store& store, std::function<void()> check) { store.database().on_reconnect(std::move(check)); }

bool try_to_lead(Store& store, Duration silence) {
  store.database().script(fmt::format("SET idle_session_timeout = {0}; SET idle_in_transaction_session_timeout = {0}",
                                      silence / std::chrono::milliseconds(1)));
  return store.database().first<int>(fmt::format("SELECT pg_try_advisory_lock({}, 2)", schema_key)) == 1;
}

void cease_to_lead(Store& store) { store.database().script("SELECT pg_advisory_unlock_all()"); }

bool is_led(Store& store) {
  return store.database()
      .first<int>(fmt::format("SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND granted AND objid = 2"
                              " AND classid = CAST({} AS oid)"
                              " AND database = (SELECT oid FROM pg_database WHERE datname = current_database())",
                              schema_key))
      .has_value();
}

void notify(Store& store, std::string_view message) {
  store.database().execute("SELECT pg_notify(?, ?)", store.server().value().schema, message);
}

NotificationReceiver::NotificationReceiver(const ServerAddress& address)
    : session_(std::make_shared<PostgresSession>(address)) {
  session_->run(fmt::format(R"(LISTEN "{}")", address.schema));
}

int NotificationReceiver::descriptor() const { return LIBPQ(PQsocket)(session_->handle()); }

std::optional<std::string> NotificationReceiver::take() {
  if (!session_->is_alive()) return std::nullopt;
  std::string messages;
  while (PGnotify* message = LIBPQ(PQnotifies)(session_->handle())) {
    messages += message->extra;
    LIBPQ(PQfreemem)(message);
  }
  return messages;
}

}  // namespace etesian
