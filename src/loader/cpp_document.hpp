#pragma once

#include "base/json.hpp"
#include "config/settings.hpp"

namespace etesian {

/// Turns what a C++ program says of a DAG into the DAG document: it reads the dates and the schedule, and gives what
/// the program left unset the defaults of the settings, as Python does. Throws a Failure for a bad date or zone.
void complete_cpp_document(Json& document, const Settings& settings);

}  // namespace etesian
