#pragma once

#include <libpq-fe.h>

#include "store/driver.hpp"

namespace etesian {

/// Loads libpq on first use: with what it links to, it would double the start-up time of every command on SQLite.
[[nodiscard]] void* libpq_symbol(const char* name);

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a function's name
#define LIBPQ(function)                                                                 \
  ([] {                                                                                 \
    static const auto found = reinterpret_cast<decltype(&function)>(libpq_symbol(#function)); \
    return found;                                                                       \
  }())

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
  std::shared_ptr<PGconn> handle_;
};

}  // namespace etesian
