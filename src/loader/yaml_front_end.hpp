#pragma once

#include "loader/front_end.hpp"

namespace etesian {

/// Builds a YAML file's DAGs in the engine. If any of them needs Python, Python builds them all.
void read_yaml(const std::shared_ptr<Reading>& reading);

/// If this is a YAML file that defines the DAG, the one of its errors that is likeliest to be the DAG's.
[[nodiscard]] std::optional<Diagnostic> yaml_error_of(const std::string& dag_id, const std::string& file,
                                                      const std::vector<Diagnostic>& errors);

/// The value of a `yaml.read` request. Its `inputs` are named as in inputs.hpp.
[[nodiscard]] Json answer_yaml_read(const request::YamlRead& asked, const Settings& settings);

}  // namespace etesian
