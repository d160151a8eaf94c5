#include "process/python.hpp"

#include <fmt/format.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>

#include "base/text.hpp"
#include "config/code_root.hpp"

namespace etesian {

Path own_executable() {
  // Read once: after an upgrade replaces the file, the link says "(deleted)".
  static const Path path = std::filesystem::read_symlink("/proc/self/exe");
  return path;
}

std::string host_name() {
  utsname machine{};
  uname(&machine);
  return machine.nodename;
}

std::string python_program(const Settings& settings) {
  if (std::string chosen = settings.text("etesian", "python"); !chosen.empty()) return chosen;
  const Path neighbour = own_executable().parent_path() / "python3";
  return exists(neighbour) ? neighbour.string() : "python3";
}

std::optional<Path> installed_python(const Settings& settings) {
  const std::string program = python_program(settings);
  const auto path = settings.environment().find("PATH");
  const bool is_path = program.find('/') != std::string::npos;
  for (const std::string& folder : split(is_path                                ? "."
                                         : path != settings.environment().end() ? path->second
                                                                                : "/bin:/usr/bin",
                                         ':')) {
    if (Path candidate = Path(folder) / program; access(candidate.c_str(), X_OK) == 0) return candidate;
  }
  return std::nullopt;
}

std::vector<std::string> python_command(const Settings& settings, std::string_view module) {
  // With -c the working folder comes first on the path, where a user's files could shadow the standard library.
  return {python_program(settings), "-u", "-c",
          fmt::format("import sys; sys.path[:] = filter(None, sys.path); from {} import main; main()", module)};
}

std::vector<Path> python_path(const Settings& settings) {
  std::vector<Path> folders;
  if (const auto listed = settings.environment().find("PYTHONPATH"); listed != settings.environment().end()) {
    for (const std::string& folder : split(listed->second, ':')) folders.emplace_back(folder);
  }
  std::error_code absent;
  if (const std::optional<Path> python = installed_python(settings)) {
    for (const auto& entry : std::filesystem::directory_iterator(python->parent_path() / "../lib", absent)) {
      if (entry.path().filename().string().starts_with("python3")) folders.push_back(entry.path() / "site-packages");
    }
  }
  return folders;
}

const PackagedHooks& packaged_hooks(const Settings& settings) {
  static const PackagedHooks hooks = [&] {
    PackagedHooks found;
    std::error_code absent;
    for (const Path& folder : python_path(settings)) {
      for (const Path& package : std::filesystem::directory_iterator(folder, absent)) {
        if (!package.native().ends_with("-info")) continue;
        const Result<std::string> text = read_file(package / "entry_points.txt");
        const auto declares = [&](const char* group) { return text && text->find(group) != std::string::npos; };
        if (declares("[airflow.policy]")) found.policies.push_back(package);
        if (declares("[airflow.plugins]") && !package.filename().native().starts_with("apache_airflow_providers"))
          found.plugins.push_back(package);
      }
    }
    return found;
  }();
  return hooks;
}

std::optional<Path> find_policies(const Path& dag_file, const Settings& settings,
                                  const std::function<void(const Path&)>& before_looking) {
  if (const std::vector<Path>& packages = packaged_hooks(settings).policies; !packages.empty()) return packages.front();
  std::vector<Path> folders = {code_root(dag_file, settings), settings.home() / "config",
                               settings.path("core", "plugins_folder")};
  std::ranges::copy(python_path(settings), std::back_inserter(folders));
  std::error_code absent;
  for (const Path& folder : folders) {
    for (const char* name : {"airflow_local_settings.py", "airflow_local_settings"}) {
      before_looking(folder / name);
      if (exists(folder / name, absent)) return folder / name;
    }
  }
  return std::nullopt;
}

std::optional<Path> find_plugin(const Settings& settings, const std::function<void(const Path&)>& before_listing) {
  if (const std::vector<Path>& packages = packaged_hooks(settings).plugins; !packages.empty()) return packages.front();
  std::vector<Path> folders{settings.path("core", "plugins_folder")};
  std::error_code unreadable;
  for (size_t at = 0; at < folders.size(); ++at) {
    before_listing(folders[at]);
    for (const Path& entry : std::filesystem::directory_iterator(folders[at], unreadable)) {
      if (entry.extension() == ".py") return entry;
      if (entry.filename() != ".git" && entry.filename() != "__pycache__" && is_directory(entry, unreadable))
        folders.push_back(entry);
    }
  }
  return std::nullopt;
}

Environment python_environment(const Settings& settings) {
  Environment environment = settings.environment();
  environment["ETESIAN_EXECUTABLE"] = own_executable();
  return environment;
}

}  // namespace etesian
