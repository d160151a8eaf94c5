#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "base/described.hpp"

// What the queries for lists are made of. Each takes a filter, whose members are named as the API's parameters; a
// member that is absent, or an empty list, lets every row through.
namespace etesian {

/// Which part of a list is wanted, and in which order.
struct Paging {
  /// -1 for no limit.
  long long limit = -1;
  long long offset = 0;
  /// Such as {"-start_date", "state"}, where `-` means descending. A query throws a Failure for a name that it lacks.
  std::vector<std::string> order_by;

  [[nodiscard]] bool orders_by(const std::string& name) const {
    return std::ranges::any_of(order_by, [&](const std::string& one) { return one == name || one == '-' + name; });
  }
};

template <class Row>
struct Page {
  std::vector<Row> rows;
  /// How many rows pass the filter, on all pages together.
  long long total = 0;
};

template <class T>
struct Range {
  std::optional<T> gte, gt, lte, lt;

  [[nodiscard]] bool is_bounded() const { return gte || gt || lte || lt; }
  BOOST_DESCRIBE_CLASS(Range, (), (gte, gt, lte, lt), (), ())
};

}  // namespace etesian
