#pragma once

#include "template/value.hpp"

namespace etesian::templates {

/// As Python's `json.loads`. Declines big integers, NaN, and the objects in which Airflow wraps other types.
[[nodiscard]] Value read_json(std::string_view text);

}  // namespace etesian::templates
