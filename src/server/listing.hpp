#pragma once

#include <variant>

#include "server/route.hpp"

namespace etesian::api {

/// Parameters of a statement, whose number is known only at run time.
struct SqlValues {
  std::vector<std::variant<long long, std::string>> items;
};

}  // namespace etesian::api

template <>
void etesian::Statement::bind(const api::SqlValues& value);

namespace etesian::api {

/// `limit` and `offset`; and `order_by`, if it is given a default.
[[nodiscard]] Fields paging(const std::string& order_by = {});
/// Paging as the routes that take their filters in a body spell it, and such a body in the spelling of a query.
[[nodiscard]] Fields batch_paging();
[[nodiscard]] Json batch_filters(Json body);
/// NAME_gte, NAME_gt, NAME_lte and NAME_lt, of instants or else of seconds.
[[nodiscard]] Fields range(const std::string& name, Field::Kind kind = Field::Kind::Time);

/// Airflow's filters, ordering and paging, as SQL. A filter whose parameter is absent does nothing. SQL is only ever
/// given by the caller: what the client sent is bound.
class Listing {
 public:
  Listing(const Exchange& in, std::string from) : Listing(in, std::move(from), in.query) {}
  /// For filters that are not the query's.
  Listing(const Exchange& in, std::string from, const Json& filters)
      : in_(in), from_(std::move(from)), filters_(filters) {}

  /// Whether any parameter whose name starts so is given, or is ordered by.
  [[nodiscard]] bool uses(std::string_view prefix) const;
  void join(std::string_view clause) { from_ += fmt::format(" {}", clause); }

  template <class... Values>
  void where(std::string_view condition, const Values&... values) {
    conditions_ += fmt::format(" AND ({})", condition);
    (bind(Json(stored_form(values))), ...);
  }
  /// `condition` has one `?`, for the parameter's value. A list is bound as JSON, for `json_each`.
  void given(const char* parameter, std::string_view condition);
  void equal(const char* parameter, std::string_view sql);
  void one_of(const char* parameter, std::string_view sql);
  /// Anywhere in the text, in any case; `%` and `_` are wildcards, and `~` alone matches all.
  void like(const char* parameter, std::string_view sql);
  void range(const std::string& name, std::string_view sql);
  /// Keeps the rows whose `column` is that of a row of `other`.
  void among(std::string_view column, const Listing& other);
  /// A path parameter, unless it is `~`.
  void in_path(const char* parameter, std::string_view sql);

  /// `columns` has the SQL for each name that `order_by` may give. Either may list several expressions, with "; "
  /// between them.
  void order(const std::map<std::string, std::string>& columns, std::string_view tie_break);

  template <Described Record>
  [[nodiscard]] std::vector<Record> page() const {
    return in_.database().all<Record>(filtered() + order_ + " LIMIT ? OFFSET ?", values_, limit(), offset());
  }
  /// Every row, in order.
  template <Described Record>
  [[nodiscard]] std::vector<Record> all() const {
    return in_.database().all<Record>(filtered() + order_, values_);
  }
  [[nodiscard]] long long total() const;

  [[nodiscard]] long long limit() const;
  [[nodiscard]] long long offset() const { return member_or(filters_, "offset", 0); }
  /// The page among rows that didn't come from SQL.
  [[nodiscard]] Json page_of(const Json& rows) const;

 private:
  static long long stored_form(Instant instant) { return instant.time_since_epoch().count(); }
  template <class T>
  static const T& stored_form(const T& value) {
    return value;
  }
  void bind(const Json& value);
  [[nodiscard]] std::string filtered() const;

  const Exchange& in_;
  std::string from_, conditions_, order_;
  const Json& filters_;
  SqlValues values_;
};

}  // namespace etesian::api
