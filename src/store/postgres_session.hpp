#pragma once

#include <libpq-fe.h>

#include <optional>

#include "base/shared_library.hpp"
#include "store/driver.hpp"

#define LIBPQ(function) ETESIAN_SHARED("libpq.so.5", "libpq5", function)

namespace etesian {

/// One connection to the server, with our schema as its search path.
class PostgresSession {
 public:
  using Rows = std::shared_ptr<PGresult>;

  explicit PostgresSession(const ServerAddress& address);

  [[nodiscard]] PGconn* handle() const { return handle_.get(); }
  /// Reads what the server has sent unasked, which is how one that has gone away is noticed.
  [[nodiscard]] bool is_alive();
  Rows run(const std::string& sql);
  /// Takes a result of libpq's, and throws if it is an error.
  Rows checked(PGresult* result);

 private:
  /// Connects, and sets nothing.
  explicit PostgresSession(const std::string& url);

  /// The id of the server's process that answers a query; nothing if none has within the time.
  std::optional<std::string> server_process(int patience_ms = -1);
  [[nodiscard]] bool is_pooled_by_transaction(const std::string& url);

  std::shared_ptr<PGconn> handle_;
};

}  // namespace etesian
