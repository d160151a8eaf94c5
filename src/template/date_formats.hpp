#pragma once

#include "template/value.hpp"

namespace etesian::templates {

[[nodiscard]] std::string iso_format(const DateTime& date, char separator = 'T');
[[nodiscard]] std::string iso_format(const Date& date);

/// Python's `strftime` in the C locale.
[[nodiscard]] std::string python_strftime(const DateTime& date, std::string_view format);

/// Python's `strptime`, for numeric fields.
[[nodiscard]] DateTime python_strptime(std::string_view text, std::string_view format);

/// pendulum's `format`, in English: "YYYY-MM-DD [at] HH:mm".
[[nodiscard]] std::string pendulum_format(const DateTime& date, std::string_view format);

}  // namespace etesian::templates
