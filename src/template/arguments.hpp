#pragma once

#include <array>
#include <span>

#include "template/value.hpp"

namespace etesian::templates {

/// A parameter of a Python function. Without a name it is positional only; without a fallback it is required.
struct Parameter {
  std::string_view name;
  std::optional<Value> fallback;
};

struct Arguments {
  std::vector<Value> positional;
  Members keywords;

  void expect_none() const { decline_unless(positional.empty() && keywords.empty()); }

  /// A value for each parameter. Declines where Python would raise a TypeError.
  template <size_t N>
  [[nodiscard]] std::array<Value, N> bind(const Parameter (&parameters)[N]) const {
    std::array<Value, N> values;
    bind_into(parameters, values);
    return values;
  }

  /// The one positional argument.
  [[nodiscard]] const Value& only() const {
    decline_unless(positional.size() == 1 && keywords.empty());
    return positional.front();
  }

 private:
  void bind_into(std::span<const Parameter> parameters, std::span<Value> values) const;
};

}  // namespace etesian::templates
