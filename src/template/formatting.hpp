#pragma once

#include "template/arguments.hpp"

namespace etesian::templates {

/// `format % operand`, for `%s`, `%d` and `%f` with a width and a precision.
[[nodiscard]] std::string percent_format(std::string_view format, const Value& operand);

/// `format.format(arguments)`, for plain fields and those like `{:02d}` and `{:.2f}`.
[[nodiscard]] std::string brace_format(std::string_view format, const Arguments& arguments);

/// A float with so many decimals, correctly rounded.
[[nodiscard]] std::string with_decimals(double number, int decimals);

}  // namespace etesian::templates
