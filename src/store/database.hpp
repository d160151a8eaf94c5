#pragma once

#include "base/described.hpp"
#include "base/names.hpp"
#include "store/driver.hpp"

namespace etesian {

/// One use of a prepared statement. Instants are stored as microseconds, enums by name, and lists as JSON.
class Statement {
 public:
  explicit Statement(Cursor& cursor) : cursor_(cursor) {}
  Statement(const Statement&) = delete;
  Statement& operator=(const Statement&) = delete;
  ~Statement() { cursor_.reset(); }

  /// Binds the next parameter. Text is not copied, so it must outlive the statement.
  template <class T>
  void bind(const T& value) {
    if constexpr (requires { value.has_value(); }) {
      using Held = typename T::value_type;
      value ? bind(*value) : cursor_.bind_null(std::is_integral_v<Held> || std::is_same_v<Held, Instant>);
    } else if constexpr (std::is_convertible_v<T, std::string_view>) {
      cursor_.bind_text(value, false);
    } else if constexpr (Named<T>) {
      cursor_.bind_text(name_of(value), false);
    } else if constexpr (std::is_same_v<T, Instant>) {
      cursor_.bind_integer(value.time_since_epoch().count());
    } else if constexpr (std::is_integral_v<T>) {
      cursor_.bind_integer(value);
    } else {
      cursor_.bind_text(to_text(value), true);
    }
  }

  /// Moves to the next row, if there is one.
  bool step() { return cursor_.step(); }
  long long changed_rows() { return cursor_.changed_rows(); }

  /// Reads the next column.
  template <class T>
  void read(T& value) {
    if constexpr (requires { value.has_value(); }) {
      if (!cursor_.skip_null()) read(value.emplace());
    } else if constexpr (std::is_same_v<T, std::string>) {
      value = cursor_.read_text();
    } else if constexpr (Named<T>) {
      value = parse_name<T>(cursor_.read_text()).value();
    } else if constexpr (std::is_same_v<T, Instant>) {
      value = Instant(Duration(cursor_.read_integer()));
    } else if constexpr (std::is_integral_v<T>) {
      value = static_cast<T>(cursor_.read_integer());
    } else {
      value = Json::parse(cursor_.read_text()).get<T>();
    }
  }

 private:
  Cursor& cursor_;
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

/// A connection whose commits are synced. Every method throws a StoreFailure if the database fails.
class Database {
 public:
  /// The file is not touched if there is a server.
  explicit Database(const Path& file, std::optional<ServerAddress> server = std::nullopt)
      : server_(std::move(server)), driver_(server_ ? open_postgres(*server_) : open_sqlite(file)) {}

  /// Nothing for SQLite.
  [[nodiscard]] const std::optional<ServerAddress>& server() const { return server_; }
  void on_reconnect(std::function<void()> check) { driver_->on_reconnect = std::move(check); }

  /// Runs statements that have no parameters.
  void script(const std::string& sql) { driver_->script(sql); }

  /// Returns how many rows it changed.
  template <class... Values>
  long long execute(const std::string& sql, const Values&... values) {
    Statement statement(driver_->prepare(sql));
    (statement.bind(values), ...);
    statement.step();
    return statement.changed_rows();
  }

  /// The first column of each row of a whole query; or for a record, the rows of `SELECT its columns FROM sql`.
  template <class T, class... Values>
  std::vector<T> all(const std::string& sql, const Values&... values) {
    std::vector<T> rows;
    each<T>(
        sql, [&](T& row) { rows.push_back(std::move(row)); }, values...);
    return rows;
  }

  /// As `all`, a row at a time. A visitor that returns false gets no more.
  template <class T, class Visit, class... Values>
  void each(const std::string& sql, const Visit& visit, const Values&... values) {
    Statement statement(driver_->prepare(query_for<T>(sql)));
    (statement.bind(values), ...);
    while (statement.step()) {
      T row{};
      if constexpr (Described<T>) {
        for_each_member(row, [&](const char*, auto& member) { statement.read(member); });
      } else {
        statement.read(row);
      }
      if constexpr (std::is_void_v<decltype(visit(row))>) {
        visit(row);
      } else if (!visit(row)) {
        return;
      }
    }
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
        // These never change in a row. Setting a key makes SQLite write the row anew, and look through its children.
        if (std::ranges::count(std::array<std::string_view, 4>{"dag_id", "run_id", "task_id", "map_index"}, name) > 0)
          return;
        updates += fmt::format(",\"{0}\"=excluded.\"{0}\"", name);
      });
      return fmt::format(" ({}) VALUES ({}) ON CONFLICT DO UPDATE SET {}", columns_of<Record>(), marks.substr(1),
                         updates.substr(1));
    }();
    Statement statement(driver_->prepare(std::string("INSERT INTO ") + table + rest));
    for_each_member(record, [&](const char*, const auto& member) { statement.bind(member); });
    statement.step();
  }

  [[nodiscard]] bool in_transaction() const { return driver_->in_transaction(); }
  /// Never fails: the database may have rolled back by itself already.
  void roll_back() noexcept { driver_->roll_back(); }

 private:
  template <class T>
  static std::string query_for(const std::string& sql) {
    if constexpr (Described<T>) return "SELECT " + columns_of<T>() + " FROM " + sql;
    return sql;
  }

  std::optional<ServerAddress> server_;
  std::unique_ptr<Driver> driver_;
};

/// Brings an empty or older database up to date. One from a newer release is refused, untouched.
void migrate(Database& database, int default_pool_slots);

}  // namespace etesian
