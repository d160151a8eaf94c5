#pragma once

#include "server/route.hpp"
#include "store/paging.hpp"

// Airflow's parameters for lists, and how they become the arguments of the store's queries.
namespace etesian::api {

/// `limit` and `offset`; and `order_by`, if it is given a default.
[[nodiscard]] Fields paging(const std::string& order_by = {});
/// The same, as the routes that take their filters in a body spell them.
[[nodiscard]] Fields batch_paging();
/// NAME_gte, NAME_gt, NAME_lte and NAME_lt, of instants or else of seconds.
[[nodiscard]] Fields range(const std::string& name, Field::Kind kind = Field::Kind::Time);

/// From the fields of `paging` or of `batch_paging`, within the limits that the settings give.
[[nodiscard]] Paging paging_of(const Exchange& in);

/// What a store's filter is read from, as in `filters_of(in).get<RunFilter>()`. It has the parameters of the query, or
/// of a batch's body, with the four of a `range` gathered under NAME; and the path's `dag_id`, `dag_run_id` and
/// `task_id`, except those that are `~`.
[[nodiscard]] Json filters_of(const Exchange& in);

/// A page as a reply, in which each row is `view(in, row)`.
template <class Row, class View>
[[nodiscard]] Response collection(const Exchange& in, const char* name, const Page<Row>& page, const View& view) {
  Json rows = Json::array();
  for (const Row& row : page.rows) rows.push_back(view(in, row));
  return collection(name, std::move(rows), page.total);
}

}  // namespace etesian::api
