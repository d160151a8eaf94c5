#include "store/database.hpp"

#include <fcntl.h>
#include <sqlite3.h>

namespace etesian {
namespace {

[[noreturn]] void fail_in(sqlite3* handle) {
  const int code = sqlite3_errcode(handle);
  std::string fix;
  if (code == SQLITE_FULL || code == SQLITE_IOERR) fix = "make room on that disk";
  if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB) fix = "restore a backup; etesian will not overwrite the file";
  // No second try could store this, so it must not look like a full disk.
  if (code == SQLITE_CONSTRAINT || code == SQLITE_TOOBIG) {
    throw Failure(fmt::format("the database refused a record: {}", sqlite3_errmsg(handle)));
  }
  const char* file = sqlite3_db_filename(handle, "main");
  throw StoreFailure(Diagnostic{.where = {file != nullptr ? file : ""},
                                .cause = fmt::format("the database failed: {}", sqlite3_errmsg(handle)),
                                .fix = fix});
}

void check_bound(sqlite3_stmt* statement, int code) {
  if (code != SQLITE_OK) fail_in(sqlite3_db_handle(statement));
}

}  // namespace

Statement::~Statement() {
  sqlite3_reset(handle_);
  sqlite3_clear_bindings(handle_);
}

bool Statement::step() {
  column_ = 0;
  const int code = sqlite3_step(handle_);
  if (code != SQLITE_ROW && code != SQLITE_DONE) fail_in(sqlite3_db_handle(handle_));
  return code == SQLITE_ROW;
}

void Statement::bind_null() { check_bound(handle_, sqlite3_bind_null(handle_, ++parameter_)); }

void Statement::bind_integer(long long value) {
  check_bound(handle_, sqlite3_bind_int64(handle_, ++parameter_, value));
}

void Statement::bind_text(std::string_view text, bool copy) {
  // SQLite takes a null pointer for NULL, even with a length of 0.
  check_bound(handle_, sqlite3_bind_text64(handle_, ++parameter_, text.empty() ? "" : text.data(), text.size(),
                                           copy ? SQLITE_TRANSIENT : SQLITE_STATIC, SQLITE_UTF8));
}

bool Statement::skip_null() {
  const bool is_null = sqlite3_column_type(handle_, column_) == SQLITE_NULL;
  if (is_null) ++column_;
  return is_null;
}

long long Statement::read_integer() { return sqlite3_column_int64(handle_, column_++); }

std::string_view Statement::read_text() {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(handle_, column_));
  return {bytes, static_cast<size_t>(sqlite3_column_bytes(handle_, column_++))};
}

Database::Database(const Path& file) {
  // It holds passwords. SQLite gives its side files the same mode.
  if (file != ":memory:" && !exists(file)) open_file(file, O_WRONLY | O_CREAT, 0600).close();
  sqlite3* opened = nullptr;
  const int code =
      sqlite3_open_v2(file.c_str(), &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_URI, nullptr);
  handle_.reset(opened);
  if (code != SQLITE_OK) fail_in(opened);
  // A busy scheduler leaves short gaps between commits, which SQLite's own growing pauses would miss.
  const auto wait_for_lock = [](void*, int tries) { return tries < 60'000 ? sqlite3_sleep(1) : 0; };
  sqlite3_busy_handler(opened, wait_for_lock, nullptr);
  // The switch to WAL gives up at once if another process is creating the file too.
  for (int tries = 0; sqlite3_exec(opened, "PRAGMA journal_mode = WAL", nullptr, nullptr, nullptr) != SQLITE_OK;) {
    if (sqlite3_errcode(opened) != SQLITE_BUSY || wait_for_lock(nullptr, ++tries) == 0) fail_in(opened);
  }
  script("PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA journal_size_limit = 16777216");
}

Database::~Database() {
  for (const auto& [sql, statement] : prepared_) sqlite3_finalize(statement);
}

void Database::Close::operator()(sqlite3* handle) const { sqlite3_close(handle); }

void Database::script(const std::string& sql) {
  if (sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) fail_in(handle_.get());
}

sqlite3_stmt* Database::prepare(const std::string& sql) {
  sqlite3_stmt*& statement = prepared_[sql];
  if (statement == nullptr && sqlite3_prepare_v2(handle_.get(), sql.c_str(), -1, &statement, nullptr) != SQLITE_OK) {
    fail_in(handle_.get());
  }
  return statement;
}

long long Database::changed_rows() const { return sqlite3_changes64(handle_.get()); }

bool Database::in_transaction() const { return sqlite3_get_autocommit(handle_.get()) == 0; }

void Database::roll_back() noexcept { sqlite3_exec(handle_.get(), "ROLLBACK", nullptr, nullptr, nullptr); }

}  // namespace etesian
