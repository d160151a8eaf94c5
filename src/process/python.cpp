#include "process/python.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include "base/text.hpp"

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

Environment python_environment(const Settings& settings) {
  Environment environment = settings.environment();
  environment["ETESIAN_EXECUTABLE"] = own_executable();
  return environment;
}

}  // namespace etesian
