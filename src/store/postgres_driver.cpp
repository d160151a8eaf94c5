#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "base/json.hpp"
#include "base/text.hpp"
#include "store/postgres_session.hpp"
#include "store/postgres_sql.hpp"

namespace etesian {
namespace {

constexpr Oid bigint_type = 20;
constexpr Oid text_type = 25;

/// PostgreSQL's text holds neither a NUL nor bytes that aren't UTF-8. Each becomes U+FFFD.
std::string storable(std::string_view text) {
  if (std::ranges::all_of(text, [](unsigned char byte) { return byte > 0 && byte < 0x80; })) return std::string(text);
  return fmt::format("{}", fmt::join(split(Json::parse(to_text(text)).get<std::string>(), '\0'), "\uFFFD"));
}

struct Parameters {
  std::vector<Oid> types;
  std::vector<std::optional<std::string>> values;
};

/// Connects again when the connection has been lost, but never inside a transaction.
class PostgresDriver final : public Driver {
 public:
  explicit PostgresDriver(ServerAddress address) : address_(std::move(address)), session_(address_) {}

  Cursor& prepare(const std::string& sql) override { return cursors_.try_emplace(sql, *this, sql).first->second; }
  void script(const std::string& sql) override {
    send([&](PostgresSession& session) { return session.run(sql); });
  }
  [[nodiscard]] bool in_transaction() const override { return is_in_transaction_; }
  void roll_back() noexcept override {
    if (std::exchange(is_in_transaction_, false) && session_)
      LIBPQ(PQclear)(LIBPQ(PQexec)(session_->handle(), "ROLLBACK"));
  }

 private:
  using Rows = PostgresSession::Rows;

  class PostgresCursor final : public Cursor {
   public:
    PostgresCursor(PostgresDriver& driver, const std::string& sql) : driver_(driver), sql_(postgres_sql(sql)) {}

    void bind_null(bool is_integer) override { add(is_integer ? bigint_type : text_type, std::nullopt); }
    void bind_integer(long long value) override { add(bigint_type, std::to_string(value)); }
    void bind_text(std::string_view text, bool /*copy*/) override { add(text_type, storable(text)); }

    bool step() override {
      // The check of a new connection may use this very cursor.
      if (!rows_) rows_ = driver_.execute(sql_, std::exchange(parameters_, {}));
      column_ = 0;
      return ++row_ < LIBPQ(PQntuples)(rows_.get());
    }

    bool skip_null() override {
      const bool is_null = LIBPQ(PQgetisnull)(rows_.get(), row_, column_) == 1;
      if (is_null) ++column_;
      return is_null;
    }
    long long read_integer() override {
      const std::string_view text = read_text();
      return text == "t" ? 1 : parse_integer(text).value_or(0);
    }
    std::string_view read_text() override { return LIBPQ(PQgetvalue)(rows_.get(), row_, column_++); }
    long long changed_rows() override { return parse_integer(LIBPQ(PQcmdTuples)(rows_.get())).value_or(0); }

    void reset() noexcept override {
      parameters_ = {};
      rows_.reset();
      row_ = -1;
    }

   private:
    void add(Oid type, std::optional<std::string> value) {
      parameters_.types.push_back(type);
      parameters_.values.push_back(std::move(value));
    }

    PostgresDriver& driver_;
    std::string sql_;
    Parameters parameters_;
    Rows rows_;
    int row_ = -1, column_ = 0;
  };

  Rows execute(const std::string& sql, const Parameters& parameters) {
    if (sql.starts_with("BEGIN") || sql == "COMMIT") return begin_or_commit(sql);
    return send([&](PostgresSession& session) {
      const int count = static_cast<int>(parameters.types.size());
      std::string& name = prepared_[sql][parameters.types];
      if (name.empty()) {
        std::string fresh = fmt::format("s{}", ++statements_);
        session.checked(LIBPQ(PQprepare)(session.handle(), fresh.c_str(), sql.c_str(), count, parameters.types.data()));
        name = std::move(fresh);
      }
      std::vector<const char*> values;
      values.reserve(count);
      for (const auto& value : parameters.values) values.push_back(value ? value->c_str() : nullptr);
      return session.checked(
          LIBPQ(PQexecPrepared)(session.handle(), name.c_str(), count, values.data(), nullptr, nullptr, 0));
    });
  }

  Rows begin_or_commit(const std::string& sql) {
    try {
      Rows rows = send([&](PostgresSession& session) { return session.run(sql); });
      // The server's answer to the commit of a transaction in which a statement has failed.
      if (std::string_view(LIBPQ(PQcmdStatus)(rows.get())) == "ROLLBACK")
        throw StoreFailure("the database undid the transaction");
      return rows;
    } catch (const Failure&) {
      is_in_transaction_ = true;
      roll_back();
      throw;
    }
  }

  Rows send(const std::function<Rows(PostgresSession&)>& request) {
    if (!is_in_transaction_ && !(session_ && session_->is_alive())) reconnect();
    Rows rows = request(session_.value());
    is_in_transaction_ = LIBPQ(PQtransactionStatus)(session_->handle()) != PQTRANS_IDLE;
    return rows;
  }

  void reconnect() {
    prepared_.clear();
    session_.reset();
    if (is_checking_) throw StoreFailure("the database failed: the connection was lost again");
    session_.emplace(address_);
    is_checking_ = true;
    try {
      if (on_reconnect) on_reconnect();
      is_checking_ = false;
    } catch (const Failure&) {
      is_checking_ = is_in_transaction_ = false;
      session_.reset();
      throw;
    }
  }

  ServerAddress address_;
  std::optional<PostgresSession> session_;
  std::unordered_map<std::string, PostgresCursor> cursors_;
  /// The names that the server knows statements by, for each list of parameter types.
  std::unordered_map<std::string, std::map<std::vector<Oid>, std::string>> prepared_;
  long long statements_ = 0;
  /// It stays true when the connection is lost, so that the rest of the transaction fails too.
  bool is_in_transaction_ = false;
  bool is_checking_ = false;
};

}  // namespace

std::unique_ptr<Driver> open_postgres(const ServerAddress& address) {
  return std::make_unique<PostgresDriver>(address);
}

}  // namespace etesian
