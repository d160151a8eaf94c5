#include "server/listing.hpp"

#include "base/text.hpp"

template <>
void etesian::Statement::bind(const api::SqlValues& value) {
  for (const auto& item : value.items) std::visit([this](const auto& one) { bind(one); }, item);
}

namespace etesian::api {
namespace {

constexpr std::pair<const char*, const char*> comparisons[] = {
    {"_gte", ">="}, {"_gt", ">"}, {"_lte", "<="}, {"_lt", "<"}};

}  // namespace

Json batch_filters(Json body) {
  const auto order_by = member_or<std::string>(body, "order_by", "id");
  body.update({{"limit", body["page_limit"]}, {"offset", body["page_offset"]}, {"order_by", Json::array({order_by})}});
  return body;
}

bool Listing::orders_by(std::string_view name) const {
  return std::ranges::any_of(member_or<Names>(filters_, "order_by"),
                             [&](const std::string& one) { return one.substr(one.starts_with('-') ? 1 : 0) == name; });
}

bool Listing::uses(std::string_view prefix) const {
  for (auto filter = filters_.begin(); filter != filters_.end(); ++filter) {
    if (filter.key().starts_with(prefix) && !filter->is_null()) return true;
  }
  return false;
}

void Listing::bind(const Json& value) {
  if (value.is_boolean()) {
    values_.items.emplace_back(value.get<bool>() ? 1LL : 0LL);
  } else if (value.is_number()) {
    values_.items.emplace_back(value.get<long long>());
  } else {
    values_.items.emplace_back(value.is_string() ? value.get<std::string>() : to_text(value));
  }
}

void Listing::given(const char* parameter, std::string_view condition) {
  const Json value = member_or<Json>(filters_, parameter);
  if (!value.empty()) where(condition, value);
}

void Listing::equal(const char* parameter, std::string_view sql) { given(parameter, fmt::format("({}) = ?", sql)); }

void Listing::one_of(const char* parameter, std::string_view sql) {
  const Json items = member_or<Json>(filters_, parameter);
  const char* item = !items.empty() && items.front().is_number() ? "CAST(value AS BIGINT)" : "value";
  given(parameter, fmt::format("({}) IN (SELECT {} FROM json_each(?))", sql, item));
}

void Listing::like(const char* parameter, std::string_view sql) {
  if (member_or<std::string>(filters_, parameter) == "~") return;
  given(parameter, fmt::format("lower({}) LIKE '%' || lower(?) || '%'", sql));
}

void Listing::range(const std::string& name, std::string_view sql) {
  for (const auto& [suffix, sign] : comparisons) {
    const Json bound = member_or<Json>(filters_, (name + suffix).c_str());
    if (bound.is_null()) continue;
    where(fmt::format("({}) {} ?", sql, sign),
          bound.is_string() ? stored_form(bound.get<Instant>()) : bound.get<Duration>().count());
  }
}

void Listing::among(std::string_view columns, const Listing& other, std::string_view more, long long first) {
  std::string rows = other.filtered(other.from_);
  if (first >= 0) rows = fmt::format("(SELECT {} FROM {}{} LIMIT ?) AS leading_rows", columns, rows, other.order_);
  if (!more.empty()) rows = fmt::format("(SELECT {} FROM {} UNION ALL {}) AS either", columns, rows, more);
  where(fmt::format("({0}) IN (SELECT {0} FROM {1})", columns, rows));
  std::ranges::copy(other.values_.items, std::back_inserter(values_.items));
  if (first >= 0) values_.items.emplace_back(first);
}

void Listing::in_path(const char* parameter, std::string_view sql) {
  if (in_.path(parameter) != "~") where(fmt::format("{} = ?", sql), in_.path(parameter));
}

void Listing::order(const std::map<std::string, std::string>& columns, std::string_view tie_break) {
  const auto wanted = member_or<Names>(filters_, "order_by");
  if (wanted.size() > 10) throw HttpError(400, "order_by takes at most 10 names");
  Names terms;
  const auto add = [&](std::string_view expressions, bool descends) {
    if (expressions == "NULL") return;
    for (const std::string& one : split(expressions, ';')) terms.push_back(one + (descends ? " DESC" : ""));
  };
  for (const std::string& name : wanted) {
    const auto found = columns.find(name.substr(name.starts_with('-') ? 1 : 0));
    if (found == columns.end()) {
      Names known;
      for (const auto& [allowed, sql] : columns) known.push_back(allowed);
      throw HttpError(400, fmt::format("this list cannot be ordered by '{}'; use {}", name, fmt::join(known, ", ")));
    }
    add(found->second, name.starts_with('-'));
  }
  add(tie_break, !wanted.empty() && wanted.front().starts_with('-'));
  order_ = fmt::format(" ORDER BY {}", fmt::join(terms, ", "));
}

std::string Listing::filtered(std::string_view from) const {
  if (conditions_.empty()) return std::string(from);
  return fmt::format("{} WHERE{}", from, conditions_.substr(std::string_view(" AND").size()));
}

std::string Listing::ordered() const {
  return filtered(ordered_from_.sql.empty() ? from_ : ordered_from_.sql) + order_;
}

long long Listing::total() const {
  if (known_total_) return *known_total_;
  return in_.database().first<long long>("SELECT count(*) FROM " + filtered(from_), values_).value();
}

long long Listing::sum(std::string_view column) const {
  const std::string sql = fmt::format("SELECT coalesce(sum({}), 0) FROM {}", column, filtered(from_));
  return in_.database().first<long long>(sql, values_).value();
}

long long Listing::limit() const {
  const Settings& settings = in_.settings();
  return std::min(member_or(filters_, "limit", settings.integer("api", "page_size")),
                  settings.integer("api", "maximum_page_limit"));
}

}  // namespace etesian::api
