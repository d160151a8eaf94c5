#include "process/airflow_command.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "base/text.hpp"
#include "process/python.hpp"
#include "process/spawn.hpp"

namespace etesian {
namespace {

/// Where Bash looks for commands when it has no PATH.
constexpr const char* path_of_bash = "/usr/local/bin:/usr/local/sbin:/usr/bin:/usr/sbin:/bin:/sbin:.";

/// The engine doesn't know where its Python package is, and the Python that runs this may be another, which lacks it.
constexpr std::string_view airflow_module =
    R"py("""Made by etesian, so that `import airflow` in its tasks gives its own package."""
import importlib.util, os, sys

command = os.path.join(os.path.dirname(os.path.abspath(__file__)), "etesian")
if __name__ == "__main__":
    os.execv(command, [command] + sys.argv[1:])
if sys.version_info < (3, 10):
    raise ImportError("in etesian's tasks `airflow` is etesian's package, which needs Python 3.10 or later")
os.environ.setdefault("ETESIAN_EXECUTABLE", command)
if not getattr(importlib.util.find_spec("etesian"), "origin", None):
    import subprocess

    file = subprocess.check_output([command, "python", "-c", "import etesian; print(etesian.__file__, end='')"])
    spec = importlib.util.spec_from_file_location("etesian", os.fsdecode(file))
    sys.modules["etesian"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["etesian"])
import etesian

etesian.activate()
del sys.modules["airflow"]
import airflow
)py";

/// Bash reads the file that BASH_ENV names after the profiles, which may have reset both paths.
constexpr std::string_view after_profiles = R"sh(if shopt -q login_shell && [ -n "${ETESIAN_BIN-}" ]; then
  export PATH="$ETESIAN_BIN:$PATH" PYTHONPATH="$ETESIAN_BIN${PYTHONPATH:+:$PYTHONPATH}"
fi
)sh";

void write_if_absent(const Path& file, std::string_view text) {
  if (exists(file)) return;
  const Path draft = file.parent_path() / random_id();
  write_file(draft, text, 0644);
  std::filesystem::rename(draft, file);
}

void put_first_in_list(std::string& list, const std::string& folder) {
  std::vector<std::string> entries = list.empty() ? std::vector<std::string>{} : split(list, ':');
  std::erase(entries, folder);
  entries.insert(entries.begin(), folder);
  list = fmt::format("{}", fmt::join(entries, ":"));
}

}  // namespace

Path airflow_command_folder(const Environment& environment) {
  static const std::string contents = digest(own_executable().string().append(airflow_module).append(after_profiles));
  const Path parent = temporary_folder(environment);
  // It goes on PATH, where it must mean the same in any working folder.
  return (parent.is_absolute() ? parent : "/tmp") / fmt::format("etesian-bin-{}-{:.12}", geteuid(), contents);
}

void install_airflow_command(const Path& folder) {
  struct stat status {};
  if (lstat(folder.c_str(), &status) != 0 &&
      ((mkdir(folder.c_str(), 0755) != 0 && errno != EEXIST) || lstat(folder.c_str(), &status) != 0)) {
    fail_with_errno(fmt::format("make {}, for the `airflow` command of tasks", folder.string()));
  }
  if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() || (status.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    throw Failure(fmt::format("{} is not this user's alone, and tasks would run what it holds", folder.string()));
  }
  for (const char* name : {"airflow", "etesian"}) {
    const Path link = folder / name;
    if (!is_symlink(link) && symlink(own_executable().c_str(), link.c_str()) != 0 && errno != EEXIST)
      fail_with_errno("make " + link.string());
  }
  write_if_absent(folder / "airflow.py", airflow_module);
  write_if_absent(folder / "bash_env", after_profiles);
}

void put_airflow_command_first(Environment& environment, const Path& folder) {
  environment["ETESIAN_BIN"] = folder;
  environment.try_emplace("BASH_ENV", folder / "bash_env");
  environment.try_emplace("AIRFLOW__CORE__UNIT_TEST_MODE");
  put_first_in_list(environment.try_emplace("PATH", path_of_bash).first->second, folder);
  put_first_in_list(environment["PYTHONPATH"], folder);
}

}  // namespace etesian
