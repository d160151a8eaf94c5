#include "store/driver.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sqlite3.h>

#include <unordered_map>

namespace etesian {
namespace {

[[noreturn]] void fail_in(sqlite3* handle) {
  const int code = sqlite3_errcode(handle);
  std::string fix;
  if (code == SQLITE_FULL || code == SQLITE_IOERR) fix = "make room on that disk";
  if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB) fix = "restore a backup; etesian will not overwrite the file";
  // No second try could store this, so it must not look like a full disk.
  if (code == SQLITE_CONSTRAINT || code == SQLITE_TOOBIG) {
    throw ValueRefused(fmt::format("the database refused a value: {}", sqlite3_errmsg(handle)));
  }
  const char* file = sqlite3_db_filename(handle, "main");
  throw StoreFailure(Diagnostic{.where = {file != nullptr ? file : ""},
                                .cause = fmt::format("the database failed: {}", sqlite3_errmsg(handle)),
                                .fix = fix});
}

class SqliteCursor final : public Cursor {
 public:
  SqliteCursor(sqlite3* database, const std::string& sql) : database_(database) {
    check(sqlite3_prepare_v2(database, sql.c_str(), -1, &handle_, nullptr));
  }
  SqliteCursor(const SqliteCursor&) = delete;
  SqliteCursor& operator=(const SqliteCursor&) = delete;
  ~SqliteCursor() override { sqlite3_finalize(handle_); }

  void bind_null(bool /*is_integer*/) override { check(sqlite3_bind_null(handle_, ++parameter_)); }
  void bind_integer(long long value) override { check(sqlite3_bind_int64(handle_, ++parameter_, value)); }
  void bind_text(std::string_view text, bool copy) override {
    // SQLite takes a null pointer for NULL, even with a length of 0.
    check(sqlite3_bind_text64(handle_, ++parameter_, text.empty() ? "" : text.data(), text.size(),
                              copy ? SQLITE_TRANSIENT : SQLITE_STATIC, SQLITE_UTF8));
  }

  bool step() override {
    column_ = 0;
    const int code = sqlite3_step(handle_);
    if (code != SQLITE_ROW && code != SQLITE_DONE) fail_in(database_);
    return code == SQLITE_ROW;
  }

  bool skip_null() override {
    const bool is_null = sqlite3_column_type(handle_, column_) == SQLITE_NULL;
    if (is_null) ++column_;
    return is_null;
  }
  long long read_integer() override { return sqlite3_column_int64(handle_, column_++); }
  std::string_view read_text() override {
    const auto* bytes = static_cast<const char*>(sqlite3_column_blob(handle_, column_));
    return {bytes, static_cast<size_t>(sqlite3_column_bytes(handle_, column_++))};
  }
  long long changed_rows() override { return sqlite3_changes64(database_); }

  void reset() noexcept override {
    sqlite3_reset(handle_);
    sqlite3_clear_bindings(handle_);
    parameter_ = 0;
  }

 private:
  void check(int code) {
    if (code != SQLITE_OK) fail_in(database_);
  }

  sqlite3* database_;
  sqlite3_stmt* handle_ = nullptr;
  int parameter_ = 0, column_ = 0;
};

class SqliteDriver final : public Driver {
 public:
  explicit SqliteDriver(const Path& file) {
    // It holds passwords. SQLite gives its side files the same mode.
    if (file != ":memory:" && !exists(file)) open_file(file, O_WRONLY | O_CREAT, 0600).close();
    sqlite3* opened = nullptr;
    const int code =
        sqlite3_open_v2(file.c_str(), &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_URI, nullptr);
    handle_.reset(opened);
    if (code != SQLITE_OK) fail_in(opened);
    // Or the quoted name of a column that is missing would be read as text.
    sqlite3_db_config(opened, SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
    // A busy scheduler leaves short gaps between commits, which SQLite's own growing pauses would miss.
    const auto wait_for_lock = [](void*, int tries) { return tries < 60'000 ? sqlite3_sleep(1) : 0; };
    sqlite3_busy_handler(opened, wait_for_lock, nullptr);
    // The switch to WAL gives up at once if another process is creating the file too.
    for (int tries = 0; sqlite3_exec(opened, "PRAGMA journal_mode = WAL", nullptr, nullptr, nullptr) != SQLITE_OK;) {
      if (sqlite3_errcode(opened) != SQLITE_BUSY || wait_for_lock(nullptr, ++tries) == 0) fail_in(opened);
    }
    script("PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA journal_size_limit = 16777216");
  }

  Cursor& prepare(const std::string& sql) override {
    return prepared_.try_emplace(sql, handle_.get(), sql).first->second;
  }
  void script(const std::string& sql) override {
    if (sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) fail_in(handle_.get());
  }
  [[nodiscard]] bool in_transaction() const override { return sqlite3_get_autocommit(handle_.get()) == 0; }
  void roll_back() noexcept override { sqlite3_exec(handle_.get(), "ROLLBACK", nullptr, nullptr, nullptr); }

 private:
  std::unique_ptr<sqlite3, decltype(&sqlite3_close)> handle_{nullptr, sqlite3_close};
  std::unordered_map<std::string, SqliteCursor> prepared_;
};

}  // namespace

std::unique_ptr<Driver> open_sqlite(const Path& file) { return std::make_unique<SqliteDriver>(file); }

}  // namespace etesian
