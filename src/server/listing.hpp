#pragma once

#include <variant>

#include "server/paging.hpp"

namespace etesian::api {

/// Parameters of a statement, whose number is known only at run time.
struct SqlValues {
  std::vector<std::variant<long long, std::string>> items;
};

}  // namespace etesian::api

template <>
void etesian::Statement::bind(const api::SqlValues& value);

namespace etesian::api {

/// A batch's body in the spelling of a query.
[[nodiscard]] Json batch_filters(Json body);

/// Airflow's filters, ordering and paging, as SQL. A filter whose parameter is absent does nothing. SQL is only ever
/// given by the caller: what the client sent is bound.
class Listing {
 public:
  Listing(const Exchange& in, std::string from) : Listing(in, std::move(from), in.query) {}
  /// For filters that are not the query's.
  Listing(const Exchange& in, std::string from, const Json& filters)
      : in_(in), from_(std::move(from)), filters_(filters) {}

  /// Whether any parameter whose name starts so is given.
  [[nodiscard]] bool uses(std::string_view prefix) const;
  [[nodiscard]] bool orders_by(std::string_view name) const;
  void join(std::string_view clause) { from_ += fmt::format(" {}", clause); }
  /// The same rows, with columns that only the order needs. `from` has a `?` for each of `values`.
  void order_from(std::string from, SqlValues values = {}) { ordered_from_ = {std::move(from), std::move(values)}; }
  [[nodiscard]] int filter_count() const { return filter_count_; }

  template <class... Values>
  void where(std::string_view condition, const Values&... values) {
    conditions_ += fmt::format(" AND ({})", condition);
    ++filter_count_;
    (bind(Json(stored_form(values))), ...);
  }
  /// `condition` has one `?`, for the parameter's value. A list is bound as JSON, for `json_each`.
  void given(const char* parameter, std::string_view condition);
  void equal(const char* parameter, std::string_view sql);
  void one_of(const char* parameter, std::string_view sql);
  /// Anywhere in the text, in any case; `%` and `_` are wildcards, and `~` alone matches all.
  void like(const char* parameter, std::string_view sql);
  void range(const std::string& name, std::string_view sql);
  /// Keeps the rows whose `columns` are those of a row of `other`, or of the query `more`. With `first`, only so many
  /// of `other` count.
  void among(std::string_view columns, const Listing& other, std::string_view more = {}, long long first = -1);
  /// A path parameter, unless it is `~`.
  void in_path(const char* parameter, std::string_view sql);

  /// `columns` has the SQL for each name that `order_by` may give. Either may list several expressions, with "; "
  /// between them.
  void order(const std::map<std::string, std::string>& columns, std::string_view tie_break);

  template <Described Record>
  [[nodiscard]] std::vector<Record> page() const {
    std::vector<Record> rows =
        in_.database().all<Record>(ordered() + " LIMIT ? OFFSET ?", ordered_from_.values, values_, limit(), offset());
    if (std::ssize(rows) < limit() && (!rows.empty() || offset() == 0)) known_total_ = offset() + std::ssize(rows);
    return rows;
  }
  /// Every row, in order.
  template <Described Record>
  [[nodiscard]] std::vector<Record> all() const {
    return in_.database().all<Record>(ordered(), ordered_from_.values, values_);
  }
  [[nodiscard]] long long total() const;
  [[nodiscard]] long long sum(std::string_view column) const;

  [[nodiscard]] long long limit() const;
  [[nodiscard]] long long offset() const { return member_or(filters_, "offset", 0); }

 private:
  static long long stored_form(Instant instant) { return instant.time_since_epoch().count(); }
  template <class T>
  static const T& stored_form(const T& value) {
    return value;
  }
  void bind(const Json& value);
  [[nodiscard]] std::string filtered(std::string_view from) const;
  [[nodiscard]] std::string ordered() const;

  const Exchange& in_;
  std::string from_, conditions_, order_;
  const Json& filters_;
  SqlValues values_;
  int filter_count_ = 0;
  struct {
    std::string sql;
    SqlValues values;
  } ordered_from_;
  /// A page that isn't full is the last.
  mutable std::optional<long long> known_total_;
};

}  // namespace etesian::api
