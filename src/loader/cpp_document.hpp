#pragma once

#include "loader/front_end.hpp"

namespace etesian {

/// Turns what a C++ program says of a DAG into the DAG document: it reads the dates and the schedule, and gives what
/// the program left unset the defaults of the settings, as Python does. Throws a Failure for a bad date or zone.
void complete_cpp_document(Json& document, Reading& reading);

/// The settings, once this one has been made an input of the load.
[[nodiscard]] const Settings& settings_with_input(Reading& reading, const char* section, const char* key);

}  // namespace etesian
