#include <fmt/format.h>
#include <unistd.h>

#include "cli/subcommand.hpp"
#include "process/airflow_command.hpp"
#include "process/python.hpp"

namespace etesian::cli {
namespace {

/// Only Python knows where the package is, so it starts once to put it on the path, and then again in earnest.
constexpr const char* python_launcher = R"(
import os, sys
sys.path[:] = filter(None, sys.path)
import etesian
# A suite's conftest.py may set it with setdefault.
if os.environ["AIRFLOW__CORE__UNIT_TEST_MODE"] == "" and "ETESIAN_RUNNER" not in os.environ:
    del os.environ["AIRFLOW__CORE__UNIT_TEST_MODE"]
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [etesian.COMPAT_FOLDER, os.environ.get("PYTHONPATH")]))
os.execv(sys.executable, [sys.executable, *sys.argv[1:]])
)";

int print_version(const Invocation& /*in*/) {
  fmt::print("{}\n", ETESIAN_VERSION);
  return 0;
}

int become_python(const Invocation& in) {
  const std::string program = python_program(in.settings());
  Environment environment = python_environment(in.settings());
  const Path folder = airflow_command_folder(environment);
  install_airflow_command(folder);
  put_airflow_command_first(environment, folder);
  for (const auto& [name, value] : environment) setenv(name.c_str(), value.c_str(), 1);
  std::vector<const char*> words{program.c_str(), "-c", python_launcher};
  for (const std::string& word : in.list("arguments")) words.push_back(word.c_str());
  words.push_back(nullptr);
  execvp(program.c_str(), const_cast<char**>(words.data()));
  fail_with_errno("start " + program);
}

}  // namespace

void add_program_commands(Subcommands& commands) {
  commands.push_back({"version", "Print etesian's version", {}, print_version});
  commands.push_back({"python",
                      "Run Python so that 'import airflow' finds etesian's package",
                      {rest("arguments", "Python's own")},
                      become_python});
}

}  // namespace etesian::cli
