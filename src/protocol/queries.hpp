#pragma once

#include "dag/dag.hpp"

// The parts of requests that go to the store as they are.
namespace etesian {

struct Variable {
  std::string key, value;
  std::optional<std::string> description;
};
BOOST_DESCRIBE_STRUCT(Variable, (), (key, value, description))

struct XComQuery {
  std::string dag_id, run_id;
  std::optional<std::string> task_id;
  std::optional<int> map_index;
  std::optional<std::string> key;
  bool include_prior_dates = false;
  int limit = -1;
  /// The reading stops with the value that takes them past so many bytes.
  size_t enough = SIZE_MAX;
};
BOOST_DESCRIBE_STRUCT(XComQuery, (), (dag_id, run_id, task_id, map_index, key, include_prior_dates, limit))

struct RunQuery {
  std::string dag_id;
  std::optional<Names> run_ids;
  std::optional<std::vector<Instant>> logical_dates;
  std::optional<Names> states;
  /// Logical dates earlier than this.
  std::optional<Instant> before;
  int limit = -1;
};
BOOST_DESCRIBE_STRUCT(RunQuery, (), (dag_id, run_ids, logical_dates, states, before, limit))

struct AssetEventQuery {
  std::optional<std::string> name, uri, alias;
  /// Both are included.
  std::optional<Instant> after, before;
  bool ascending = true;
  int limit = -1;
};
BOOST_DESCRIBE_STRUCT(AssetEventQuery, (), (name, uri, alias, after, before, ascending, limit))

}  // namespace etesian
