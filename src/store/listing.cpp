#include "store/listing.hpp"

#include "base/text.hpp"

namespace etesian {
namespace {

struct GroupCount {
  std::string name;
  long long total = 0;
};
BOOST_DESCRIBE_STRUCT(GroupCount, (), (name, total))

}  // namespace

template <>
void Statement::bind(const SqlValues& value) {
  for (const auto& item : value.items) std::visit([this](const auto& one) { bind(one); }, item);
}

void Listing::like(std::string_view sql, const std::optional<std::string>& pattern) {
  if (pattern != "~") given(fmt::format("lower({}) LIKE '%' || lower(?) || '%'", sql), pattern);
}

void Listing::within(const DagScope& scope, std::string_view column) {
  given(fmt::format("{} IN (SELECT value FROM json_each(?))", column), scope.dag_ids);
}

void Listing::among(std::string_view columns, const Listing& other, std::string_view more, long long first) {
  std::string source = other.filtered(other.from_);
  if (first >= 0) source = fmt::format("(SELECT {} FROM {}{} LIMIT ?) AS leading_rows", columns, source, other.order_);
  if (!more.empty()) source = fmt::format("(SELECT {} FROM {} UNION ALL {}) AS either", columns, source, more);
  where(fmt::format("({0}) IN (SELECT {0} FROM {1})", columns, source));
  std::ranges::copy(other.values_.items, std::back_inserter(values_.items));
  if (first >= 0) bind(first);
}

void Listing::order(const Paging& paging, const std::map<std::string, std::string>& columns,
                    std::string_view tie_break) {
  if (paging.order_by.size() > 10) throw Failure("order_by takes at most 10 names");
  std::vector<std::string> terms;
  const auto add = [&](std::string_view expressions, bool descends) {
    if (expressions == "NULL") return;
    for (const std::string& one : split(expressions, ';')) terms.push_back(one + (descends ? " DESC" : ""));
  };
  for (const std::string& name : paging.order_by) {
    const auto found = columns.find(name.substr(name.starts_with('-') ? 1 : 0));
    if (found == columns.end()) {
      std::vector<std::string> known;
      for (const auto& [allowed, sql] : columns) known.push_back(allowed);
      throw Failure(fmt::format("this list cannot be ordered by '{}'; use {}", name, fmt::join(known, ", ")));
    }
    add(found->second, name.starts_with('-'));
  }
  add(tie_break, !paging.order_by.empty() && paging.order_by.front().starts_with('-'));
  order_ = fmt::format(" ORDER BY {}", fmt::join(terms, ", "));
}

void Listing::order_from(std::string from, SqlValues values) {
  order_from_ = std::move(from);
  order_values_ = std::move(values);
}

std::string Listing::filtered(std::string_view from) const {
  return conditions_.empty() ? std::string(from) : fmt::format("{} WHERE {}", from, fmt::join(conditions_, " AND "));
}

std::string Listing::ordered() const { return filtered(order_from_.empty() ? from_ : order_from_) + order_; }

long long Listing::total() const {
  return database_.first<long long>("SELECT count(*) FROM " + filtered(from_), values_).value();
}

long long Listing::total(const Paging& paging, long long found) const {
  return found < paging.limit && (found > 0 || paging.offset == 0) ? paging.offset + found : total();
}

long long Listing::sum(std::string_view column) const {
  const std::string sql = fmt::format("SELECT coalesce(sum({}), 0) FROM {}", column, filtered(from_));
  return database_.first<long long>(sql, values_).value();
}

std::map<std::string, long long> Listing::count_by(std::string_view column) const {
  const std::string sql =
      fmt::format("(SELECT {0} AS name, count(*) AS total FROM {1} GROUP BY {0}) AS counts", column, filtered(from_));
  std::map<std::string, long long> counts;
  for (const GroupCount& group : database_.all<GroupCount>(sql, values_)) counts[group.name] = group.total;
  return counts;
}

}  // namespace etesian
