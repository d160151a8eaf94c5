#pragma once

#include "config/settings.hpp"

namespace etesian {

[[nodiscard]] Path own_executable();
[[nodiscard]] std::string host_name();

/// `[etesian] python`; else the python3 beside this program, as in a virtualenv; else "python3", for PATH to find.
[[nodiscard]] std::string python_program(const Settings& settings);

/// The program that `python_program` names, if it is there.
[[nodiscard]] std::optional<Path> installed_python(const Settings& settings);

/// The settings' environment, with what etesian's Python package needs to find this program.
[[nodiscard]] Environment python_environment(const Settings& settings);

}  // namespace etesian
