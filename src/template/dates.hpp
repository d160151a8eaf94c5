#pragma once

#include "template/arguments.hpp"

namespace etesian::templates {

/// Whether the value is a date, a datetime or a span of time.
[[nodiscard]] bool is_temporal(const Value& value);

[[nodiscard]] Value temporal_attribute(const Value& value, std::string_view name);
[[nodiscard]] Value call_temporal_method(const Value& value, std::string_view name, const Arguments& arguments);

/// `ds`, `ts` and their forms without dashes, as both names and filters give them.
[[nodiscard]] bool is_date_stamp(std::string_view name);
[[nodiscard]] std::string date_stamp(const DateTime& date, std::string_view name);

/// `datetime(...)` and `timedelta(...)`.
[[nodiscard]] DateTime construct_datetime(const Arguments& arguments);
[[nodiscard]] TimeDelta construct_timedelta(const Arguments& arguments);

}  // namespace etesian::templates
