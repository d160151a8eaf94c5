#pragma once

#include "template/value.hpp"

namespace etesian::templates {

/// Python's `str(value)`.
[[nodiscard]] std::string printed(const Value& value);

/// Jinja2's `tojson`: sorted keys, ASCII only, and safe inside HTML.
[[nodiscard]] std::string printed_as_json(const Value& value);

}  // namespace etesian::templates
