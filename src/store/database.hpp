#pragma once

#include <memory>
#include <unordered_map>

#include "base/described.hpp"
#include "base/files.hpp"
#include "base/names.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace etesian {

/// The database could not be read or written. Trying again may work, as after a full disk.
class StoreFailure : public Failure {
 public:
  using Failure::Failure;
};

/// One use of a prepared statement. Instants are stored as microseconds, enums by name, and lists as JSON.
class Statement {
 public:
  explicit Statement(sqlite3_stmt* handle) : handle_(handle) {}
  Statement(const Statement&) = delete;
  Statement& operator=(const Statement&) = delete;
  ~Statement();

  /// Binds the next parameter. Text is not copied, so it must outlive the statement.
  template <class T>
  void bind(const T& value) {
    if constexpr (requires { value.has_value(); }) {
      value ? bind(*value) : bind_null();
    } else if constexpr (std::is_convertible_v<T, std::string_view>) {
      bind_text(value, false);
    } else if constexpr (Named<T>) {
      bind_text(name_of(value), false);
    } else if constexpr (std::is_same_v<T, Instant>) {
      bind_integer(value.time_since_epoch().count());
    } else if constexpr (std::is_integral_v<T>) {
      bind_integer(value);
    } else {
      bind_text(to_text(value), true);
    }
  }

  /// Moves to the next row, if there is one.
  bool step();

  /// Reads the next column.
  template <class T>
  void read(T& value) {
    if constexpr (requires { value.has_value(); }) {
      if (!skip_null()) read(value.emplace());
    } else if constexpr (std::is_same_v<T, std::string>) {
      value = read_text();
    } else if constexpr (Named<T>) {
      value = parse_name<T>(read_text()).value();
    } else if constexpr (std::is_same_v<T, Instant>) {
      value = Instant(Duration(read_integer()));
    } else if constexpr (std::is_integral_v<T>) {
      value = static_cast<T>(read_integer());
    } else {
      value = Json::parse(read_text()).get<T>();
    }
  }

 private:
  void bind_null();
  void bind_integer(long long value);
  void bind_text(std::string_view text, bool copy);
  bool skip_null();
  long long read_integer();
  std::string_view read_text();

  sqlite3_stmt* handle_;
  int parameter_ = 0;
  int column_ = 0;
};

/// "a, b, c": a record's members as quoted column names.
template <Described Record>
const std::string& columns_of() {
  static const std::string columns = [] {
    std::string list;
    const Record sample{};
    for_each_member(sample, [&](const char* name, const auto&) { list += fmt::format(",\"{}\"", name); });
    return list.substr(1);
  }();
  return columns;
}

/// A SQLite connection whose commits are synced. Every method throws a StoreFailure if SQLite fails.
class Database {
 public:
  explicit Database(const Path& file);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  /// Runs statements that have no parameters.
  void script(const std::string& sql);

  /// Returns how many rows it changed.
  template <class... Values>
  long long execute(const std::string& sql, const Values&... values) {
    Statement statement(prepare(sql));
    (statement.bind(values), ...);
    statement.step();
    return changed_rows();
  }

  /// The first column of each row of a whole query; or for a record, the rows of `SELECT its columns FROM sql`.
  template <class T, class... Values>
  std::vector<T> all(const std::string& sql, const Values&... values) {
    Statement statement(prepare(query_for<T>(sql)));
    (statement.bind(values), ...);
    std::vector<T> rows;
    while (statement.step()) {
      if constexpr (Described<T>) {
        for_each_member(rows.emplace_back(), [&](const char*, auto& member) { statement.read(member); });
      } else {
        statement.read(rows.emplace_back());
      }
    }
    return rows;
  }

  template <class T, class... Values>
  std::optional<T> first(const std::string& sql, const Values&... values) {
    std::vector<T> rows = all<T>(sql, values...);
    return rows.empty() ? std::nullopt : std::optional(std::move(rows.front()));
  }

  /// Inserts a record, or updates the row that has its primary key.
  template <Described Record>
  void put(const char* table, const Record& record) {
    static const std::string rest = [&] {
      std::string marks, updates;
      for_each_member(record, [&](const char* name, const auto&) {
        marks += ",?";
        updates += fmt::format(",\"{0}\"=excluded.\"{0}\"", name);
      });
      return fmt::format(" ({}) VALUES ({}) ON CONFLICT DO UPDATE SET {}", columns_of<Record>(), marks.substr(1),
                         updates.substr(1));
    }();
    Statement statement(prepare(std::string("INSERT INTO ") + table + rest));
    for_each_member(record, [&](const char*, const auto& member) { statement.bind(member); });
    statement.step();
  }

  [[nodiscard]] bool in_transaction() const;
  /// Never fails: SQLite may have rolled back by itself already.
  void roll_back() noexcept;

 private:
  template <class T>
  static std::string query_for(const std::string& sql) {
    if constexpr (Described<T>) return "SELECT " + columns_of<T>() + " FROM " + sql;
    return sql;
  }
  sqlite3_stmt* prepare(const std::string& sql);
  [[nodiscard]] long long changed_rows() const;

  struct Close {
    void operator()(sqlite3* handle) const;
  };
  std::unique_ptr<sqlite3, Close> handle_;
  std::unordered_map<std::string, sqlite3_stmt*> prepared_;
};

/// Holds the write lock from the start, and rolls back unless committed.
class Transaction {
 public:
  explicit Transaction(Database& database) : database_(database) { database_.execute("BEGIN IMMEDIATE"); }
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction() {
    if (!committed_) database_.roll_back();
  }

  void commit() {
    database_.execute("COMMIT");
    committed_ = true;
  }

 private:
  Database& database_;
  bool committed_ = false;
};

}  // namespace etesian
