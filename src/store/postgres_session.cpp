#include "store/postgres_session.hpp"

#include <fmt/format.h>
#include <poll.h>

#include <array>
#include <set>

#include "base/text.hpp"

namespace etesian {

PostgresSession::PostgresSession(const std::string& url) {
  // The URL comes last, so that what it says outranks these. Without the timeouts a cut cable would hang us.
  constexpr std::array<const char*, 8> keys{
      "fallback_application_name", "connect_timeout", "tcp_user_timeout", "keepalives_idle", "keepalives_interval",
      "client_encoding",           "dbname"};
  const std::array<const char*, 8> values{"etesian", "5", "10000", "5", "1", "UTF8", url.c_str()};
  handle_.reset(LIBPQ(PQconnectdbParams)(keys.data(), values.data(), 1), LIBPQ(PQfinish));
  if (LIBPQ(PQstatus)(handle()) != CONNECTION_OK) {
    std::string cause = split(LIBPQ(PQerrorMessage)(handle()), '\n').front();
    // A URL that cannot be read is quoted back, with its password.
    if (LIBPQ(PQdb)(handle()) == nullptr) cause = "its URL cannot be read; a password must be percent-encoded";
    throw StoreFailure("cannot connect to PostgreSQL: " + cause, "check the server, and [database] sql_alchemy_conn");
  }
  LIBPQ(PQsetNoticeProcessor)
  (
      handle(), [](void*, const char*) {}, nullptr);
}

PostgresSession::PostgresSession(const ServerAddress& address) : PostgresSession(address.url) {
  // This comes first: through such a pooler, a SET would stay behind for whichever client is served next.
  if (is_pooled_by_transaction(address.url)) {
    throw StoreFailure("PostgreSQL is reached through a pooler in transaction mode, and etesian needs a session",
                       "point [database] sql_alchemy_conn at the server itself, or at a pool in session mode");
  }
  // A client that is frozen with the write lock must not keep it, and a commit must be on disk before we act on it.
  run(fmt::format(R"(SET search_path = "{}"; SET client_min_messages = error; SET jit = off;
      SET idle_in_transaction_session_timeout = '1min'; SET default_transaction_isolation = 'read committed';
      SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off')",
                  address.schema));
}

std::optional<std::string> PostgresSession::server_process(int patience_ms) {
  LIBPQ(PQsendQuery)(handle(), "SELECT pg_backend_pid()");
  pollfd answer{.fd = LIBPQ(PQsocket)(handle()), .events = POLLIN};
  if (answer.fd >= 0 && poll(&answer, 1, patience_ms) == 0) return std::nullopt;
  const Rows rows = checked(LIBPQ(PQgetResult)(handle()));
  // libpq takes no other query until it has said that there are no more results.
  LIBPQ(PQclear)(LIBPQ(PQgetResult)(handle()));
  return LIBPQ(PQgetvalue)(rows.get(), 0, 0);
}

/// A pooler doesn't tell its mode. In session mode each client keeps one server process, and has it to itself.
bool PostgresSession::is_pooled_by_transaction(const std::string& url) {
  const std::optional<std::string> ours = server_process();
  // With no pooler between us, the process that greeted us is the one that answers.
  if (ours == std::to_string(LIBPQ(PQbackendPID)(handle()))) return false;
  std::optional<PostgresSession> other;
  std::set<std::string> theirs;
  // The turns vary, so that a pool that hands its processes out in rotation cannot keep step with them.
  for (int round = 1; round <= 4; ++round) {
    for (int turn = 0; turn < round; ++turn) {
      if (server_process() != ours) return true;
    }
    if (!other) other = PostgresSession(url);
    const std::optional<std::string> process = other->server_process(1000);
    // The pool has none to spare, so it must be keeping ours for us.
    if (!process) break;
    theirs.insert(*process);
    if (process == ours || theirs.size() > 1) return true;
  }
  return server_process() != ours;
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
  // Bad data, a broken constraint, a value past a limit, or a faulty statement: no second try could help.
  if (state.starts_with("22") || state.starts_with("23") || state.starts_with("54")) {
    throw ValueRefused("the database refused a value: " + message, state == "22P05"
                                                                       ? "use a database whose encoding is UTF8"
                                                                   : state == "54000" ? "shorten the key, name or id"
                                                                                      : "");
  }
  if (state.starts_with("42")) throw Failure("the database refused a statement: " + message);
  throw StoreFailure("the database failed: " + message, state == "53100" ? "make room on the server's disk" : "");
}

}  // namespace etesian
