#pragma once

#ifndef ETESIAN_MAY_USE_SQL
#error "SQL belongs in src/store: add a typed query there, and call that"
#endif

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "base/files.hpp"
#include "store/failures.hpp"
#include "store/server.hpp"

// What Database needs of SQLite and of PostgreSQL.
namespace etesian {

/// A prepared statement, which serves one use at a time.
class Cursor {
 public:
  virtual ~Cursor() = default;

  virtual void bind_null(bool is_integer) = 0;
  virtual void bind_integer(long long value) = 0;
  /// Without `copy`, the text must outlive this use.
  virtual void bind_text(std::string_view text, bool copy) = 0;
  /// Moves to the next row, if there is one.
  virtual bool step() = 0;
  /// These three move to the next column, `skip_null` only if it says true.
  virtual bool skip_null() = 0;
  virtual long long read_integer() = 0;
  virtual std::string_view read_text() = 0;
  virtual long long changed_rows() = 0;
  virtual void reset() noexcept = 0;
};

/// Statements come in SQLite's spelling; postgres_sql.hpp says which of it a server takes.
class Driver {
 public:
  virtual ~Driver() = default;

  virtual Cursor& prepare(const std::string& sql) = 0;
  virtual void script(const std::string& sql) = 0;
  [[nodiscard]] virtual bool in_transaction() const = 0;
  virtual void roll_back() noexcept = 0;

  /// Runs after a reconnection, before anything else uses the new connection. If it throws, that is closed too.
  std::function<void()> on_reconnect;
};

[[nodiscard]] std::unique_ptr<Driver> open_sqlite(const Path& file);
[[nodiscard]] std::unique_ptr<Driver> open_postgres(const ServerAddress& address);

}  // namespace etesian
