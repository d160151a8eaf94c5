#include "server/paging.hpp"

namespace etesian::api {
namespace {

constexpr std::array<std::string_view, 4> range_suffixes{"_gte", "_gt", "_lte", "_lt"};

bool is_batch(const Exchange& in) { return in.body.contains("page_limit"); }

}  // namespace

Fields paging(const std::string& order_by) {
  Fields fields{field::integer("limit").at_least(0), field::integer("offset").at_least(0).otherwise(0)};
  if (!order_by.empty()) fields.push_back(field::text("order_by").list().otherwise(Json::array({order_by})));
  return fields;
}

Fields batch_paging() {
  return {field::integer("page_limit").at_least(0).otherwise(100),
          field::integer("page_offset").at_least(0).otherwise(0), field::text("order_by")};
}

Fields range(const std::string& name, Field::Kind kind) {
  Fields fields;
  for (const std::string_view suffix : range_suffixes) fields.push_back({name + std::string(suffix), kind});
  return fields;
}

Paging paging_of(const Exchange& in) {
  Paging wanted = is_batch(in) ? Paging{in.body.at("page_limit"), in.body.at("page_offset"),
                                        Names{member_or<std::string>(in.body, "order_by", "id")}}
                               : Paging{member_or(in.query, "limit", in.settings().integer("api", "page_size")),
                                        member_or(in.query, "offset", 0), member_or<Names>(in.query, "order_by")};
  wanted.limit = std::min(wanted.limit, in.settings().integer("api", "maximum_page_limit"));
  return wanted;
}

Json filters_of(const Exchange& in) {
  Json filters = Json::object();
  for (const auto& [name, value] : (is_batch(in) ? in.body : in.query).items()) {
    const size_t cut = std::min(name.rfind('_'), name.size());
    const bool is_bound = std::ranges::count(range_suffixes, name.substr(cut)) > 0;
    (is_bound ? filters[name.substr(0, cut)][name.substr(cut + 1)] : filters[name]) = value;
  }
  for (const char* name : {"dag_id", "dag_run_id", "task_id"}) {
    if (in.parameters.contains(name) && in.path(name) != "~") filters[name] = in.path(name);
  }
  return filters;
}

}  // namespace etesian::api
