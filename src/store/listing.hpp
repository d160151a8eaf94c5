#pragma once

#include <map>
#include <variant>

#include "store/dag_scope.hpp"
#include "store/database.hpp"
#include "store/paging.hpp"

// For the store's own use: this is how its queries for lists build their SQL.
namespace etesian {

/// Parameters of a statement, whose number is known only at run time.
struct SqlValues {
  std::vector<std::variant<long long, std::string>> items;
};

template <>
void Statement::bind(const SqlValues& value);

/// A SELECT that is put together from filters, an order and a page. Only the first argument of a filter is SQL: values
/// are bound. A filter whose value is absent, or an empty list, adds nothing, so the database can choose an index for
/// those that remain.
class Listing {
 public:
  Listing(Database& database, std::string from) : database_(database), from_(std::move(from)) {}

  /// `condition` has a `?` for each value. A list is bound as JSON, for `json_each`.
  template <class... Values>
  void where(std::string_view condition, const Values&... values) {
    conditions_.push_back(fmt::format("({})", condition));
    (bind(values), ...);
  }
  template <class T>
  void given(std::string_view condition, const std::optional<T>& value) {
    if (value) where(condition, *value);
  }
  template <class T>
  void given(std::string_view condition, const std::vector<T>& items) {
    if (!items.empty()) where(condition, items);
  }
  template <class T>
  void equal(std::string_view sql, const std::optional<T>& value) {
    given(fmt::format("({}) = ?", sql), value);
  }
  template <class T>
  void one_of(std::string_view sql, const std::vector<T>& items) {
    const char* item = std::is_integral_v<T> ? "CAST(value AS BIGINT)" : "value";
    given(fmt::format("({}) IN (SELECT {} FROM json_each(?))", sql, item), items);
  }
  template <class T>
  void range(std::string_view sql, const Range<T>& bounds) {
    given(fmt::format("({}) >= ?", sql), bounds.gte);
    given(fmt::format("({}) > ?", sql), bounds.gt);
    given(fmt::format("({}) <= ?", sql), bounds.lte);
    given(fmt::format("({}) < ?", sql), bounds.lt);
  }
  /// Anywhere in the text, in any case; `%` and `_` are wildcards, and `~` alone matches all.
  void like(std::string_view sql, const std::optional<std::string>& pattern);
  /// Keeps the rows of the scope's DAGs.
  void within(const DagScope& scope, std::string_view column = "dag_id");
  /// Adds `columns IN (SELECT columns FROM other UNION ALL more)`. With `first`, only that many rows of `other` are
  /// used, in its own order.
  void among(std::string_view columns, const Listing& other, std::string_view more = {}, long long first = -1);
  [[nodiscard]] size_t filter_count() const { return conditions_.size(); }

  /// `columns` has the SQL for each name that `order_by` may give, and `tie_break` comes after those. Either may list
  /// several expressions, with "; " between them.
  void order(const Paging& paging, const std::map<std::string, std::string>& columns, std::string_view tie_break);
  /// A FROM clause to use when sorting, with joins that counting doesn't need. It has a `?` for each of `values`.
  void order_from(std::string from, SqlValues values = {});

  template <Described Record>
  [[nodiscard]] std::vector<Record> rows(const Paging& paging) const {
    return database_.all<Record>(ordered() + " LIMIT ? OFFSET ?", order_values_, values_, paging.limit, paging.offset);
  }
  template <Described Record>
  [[nodiscard]] Page<Record> page(const Paging& paging) const {
    std::vector<Record> found = rows<Record>(paging);
    const long long count = total(paging, std::ssize(found));
    return {std::move(found), count};
  }
  template <Described Record>
  [[nodiscard]] std::vector<Record> all() const {
    return database_.all<Record>(ordered(), order_values_, values_);
  }
  [[nodiscard]] long long total() const;
  /// The same, once a page is known to have `found` rows. One that isn't full is the last, so nothing need be counted.
  [[nodiscard]] long long total(const Paging& paging, long long found) const;
  [[nodiscard]] long long sum(std::string_view column) const;
  /// How many rows have each value of a text column.
  [[nodiscard]] std::map<std::string, long long> count_by(std::string_view column) const;

 private:
  template <class T>
  void bind(const T& value) {
    if constexpr (std::is_same_v<T, Instant>) {
      bind(value.time_since_epoch());
    } else if constexpr (std::is_same_v<T, Duration>) {
      bind(value.count());
    } else if constexpr (std::is_integral_v<T>) {
      values_.items.emplace_back(static_cast<long long>(value));
    } else if constexpr (Named<T>) {
      bind(name_of(value));
    } else if constexpr (std::is_convertible_v<T, std::string_view>) {
      values_.items.emplace_back(std::string(value));
    } else {
      bind(to_text(value));
    }
  }
  [[nodiscard]] std::string filtered(std::string_view from) const;
  [[nodiscard]] std::string ordered() const;

  Database& database_;
  std::string from_, order_from_, order_;
  std::vector<std::string> conditions_;
  SqlValues values_, order_values_;
};

}  // namespace etesian
