#include "store/postgres_session.hpp"

#include <fmt/format.h>

#include <array>

#include "base/text.hpp"

namespace etesian {

PostgresSession::PostgresSession(const ServerAddress& address) {
  // The URL comes last, so that what it says outranks these. Without the timeouts a cut cable would hang us.
  constexpr std::array<const char*, 8> keys{
      "fallback_application_name", "connect_timeout", "tcp_user_timeout", "keepalives_idle", "keepalives_interval",
      "client_encoding",           "dbname"};
  const std::array<const char*, 8> values{"etesian", "5", "10000", "5", "1", "UTF8", address.url.c_str()};
  handle_.reset(LIBPQ(PQconnectdbParams)(keys.data(), values.data(), 1), LIBPQ(PQfinish));
  if (LIBPQ(PQstatus)(handle()) != CONNECTION_OK) {
    std::string cause = split(LIBPQ(PQerrorMessage)(handle()), '\n').front();
    // A URL that cannot be read is quoted back, with its password.
    if (LIBPQ(PQdb)(handle()) == nullptr) cause = "its URL cannot be read; a password must be percent-encoded";
    throw StoreFailure("cannot connect to PostgreSQL: " + cause, "check the server, and [database] sql_alchemy_conn");
  }
  // A client that is frozen with the write lock must not keep it, and a commit must be on disk before we act on it.
  run(fmt::format(R"(SET search_path = "{}"; SET client_min_messages = error; SET jit = off;
      SET idle_in_transaction_session_timeout = '1min'; SET default_transaction_isolation = 'read committed';
      SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off')",
                  address.schema));
  LIBPQ(PQsetNoticeProcessor)
  (
      handle(), [](void*, const char*) {}, nullptr);
}

bool PostgresSession::is_alive() {
  // A server's last words and the end of its stream take a read each.
  return LIBPQ(PQconsumeInput)(handle()) == 1 && LIBPQ(PQconsumeInput)(handle()) == 1;
}

PostgresSession::Rows PostgresSession::run(const std::string& sql) {
  return checked(LIBPQ(PQexec)(handle(), sql.c_str()));
}

PostgresSession::Rows PostgresSession::checked(PGresult* result) {
  Rows rows(result, LIBPQ(PQclear));
  const ExecStatusType status = LIBPQ(PQresultStatus)(result);
  if (status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK) return rows;
  const std::string message = split(LIBPQ(PQerrorMessage)(handle()), '\n').front();
  const char* field = LIBPQ(PQresultErrorField)(result, PG_DIAG_SQLSTATE);
  const std::string_view state = field != nullptr ? field : "";
  // Bad data, a broken constraint, a faulty statement, or a value past a limit: no second try could help.
  if (state.starts_with("22") || state.starts_with("23") || state.starts_with("42") || state.starts_with("54")) {
    throw Failure("the database refused a statement: " + message);
  }
  throw StoreFailure("the database failed: " + message, state == "53100" ? "make room on the server's disk" : "");
}

}  // namespace etesian
