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

/// The words that have Python call `main()` in a module of ours.
[[nodiscard]] std::vector<std::string> python_command(const Settings& settings, std::string_view module);

/// The folders of PYTHONPATH, and then those that packages are installed in.
[[nodiscard]] std::vector<Path> python_path(const Settings& settings);

/// The metadata folders of installed packages with entry points for cluster policies or plugins. They are found once.
/// Providers' plugins are left out, since importing one changes nothing.
struct PackagedHooks {
  std::vector<Path> policies, plugins;
};
[[nodiscard]] const PackagedHooks& packaged_hooks(const Settings& settings);

/// A module or a package that may have cluster policies. `before_looking` is told of each path that is tried.
[[nodiscard]] std::optional<Path> find_policies(const Path& dag_file, const Settings& settings,
                                                const std::function<void(const Path&)>& before_looking);
/// A file or a package that Python would import as a plugin. `before_listing` is told of each folder that is searched.
[[nodiscard]] std::optional<Path> find_plugin(
    const Settings& settings, const std::function<void(const Path&)>& before_listing = [](const Path&) {});

}  // namespace etesian
