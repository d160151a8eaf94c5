#pragma once

#include "template/arguments.hpp"

namespace etesian::templates {

using FilterFunction = Value (*)(const Value& value, const Arguments& arguments);

/// The filter of `value | name`. Declines a name that is unknown here.
FilterFunction filter_named(std::string_view name);

/// The test of `value is name`. Declines a name that is unknown here.
FilterFunction test_named(std::string_view name);

}  // namespace etesian::templates
