#pragma once

#include "template/value.hpp"

namespace etesian::templates {

/// `-`, `+` or `not`.
[[nodiscard]] Value apply_unary(std::string_view symbol, const Value& operand);

/// `+`, `-`, `*`, `/`, `//`, `%` or `**`. Declines an integer that needs more than 64 bits.
[[nodiscard]] Value apply_arithmetic(std::string_view symbol, const Value& left, const Value& right);

/// `==`, `!=`, `<`, `<=`, `>`, `>=`, `in` or `not in`.
[[nodiscard]] bool apply_comparison(std::string_view symbol, const Value& left, const Value& right);

}  // namespace etesian::templates
