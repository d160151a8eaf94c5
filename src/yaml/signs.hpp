#pragma once

#include "yaml/native.hpp"

// Inferring a DAG's dialect, by the rules of python/etesian/authoring/signs.py.
namespace etesian::yaml {

/// Evidence of a DAG's dialect: a name that exists only in Airflow 2, or only in Airflow 3.
struct Sign {
  int dialect = 0;
  std::string name;
  Location where;
};

/// The signs among the DAG's keys and its operators' import paths.
[[nodiscard]] std::vector<Sign> signs_of(const DagDefinition& dag);

/// A name in the template that Airflow 3 removed. Throws NeedsPython if only Jinja can tell.
[[nodiscard]] std::optional<Sign> sign_in_template(const std::string& text, const Location& where);

}  // namespace etesian::yaml
