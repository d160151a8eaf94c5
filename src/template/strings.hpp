#pragma once

#include "template/arguments.hpp"

namespace etesian::templates {

/// A method of Python's `str`. Those that change case decline anything but ASCII.
[[nodiscard]] Value call_string_method(const std::string& text, std::string_view name, const Arguments& arguments = {});

/// Where `part` first occurs, in time that is linear whatever the two hold.
[[nodiscard]] size_t find_part(std::string_view text, std::string_view part);

}  // namespace etesian::templates
