#include "loader/cpp_front_end.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/text.hpp"
#include "config/xcom_backend.hpp"
#include "loader/cpp_build.hpp"
#include "loader/cpp_document.hpp"
#include "loader/inputs.hpp"
#include "process/python.hpp"
#include "runner/program.hpp"

namespace etesian {
namespace {

bool is_cpp_source(const Path& file) {
  return file.extension() == ".cpp" || file.extension() == ".cc" || file.extension() == ".cxx";
}

bool claims_cpp(const Path& file, std::string_view content) {
  if (!is_cpp_source(file)) return is_dag_program(file);
  std::string text(content.starts_with("\xEF\xBB\xBF") ? content.substr(3) : content);
  // UTF-16 is claimed too, so that the user learns why it does not load.
  std::erase_if(text, [](char byte) { return byte == '\0' || byte == '\xFF' || byte == '\xFE'; });
  bool uses_library = false;
  for (const std::string& untrimmed : split(text, '\n')) {
    const std::string_view line = trim(untrimmed);
    if (line.starts_with("ETESIAN_DAGS")) return true;
    if (!line.starts_with('#') || !trim(line.substr(1)).starts_with("include")) continue;
    if (line.find("etesian/testing.hpp") != std::string_view::npos) return false;
    uses_library = uses_library || line.find("etesian/etesian.hpp") != std::string_view::npos;
  }
  return uses_library;
}

/// `volatility` is why importing the plugins is not known to be repeatable.
void ask_for_dags(const std::shared_ptr<Reading>& reading, const Path& program, const ImportInputs& inputs,
                  const Names& volatility) {
  const Path file = reading->file();
  JobSpec spec{.python = reading->load_job(), .program = program, .after_plugins = !volatility.empty()};
  reading->run(std::move(spec), [reading, inputs, volatility, file](JobResult result) {
    result.inputs = inputs;
    result.volatile_ = volatility;
    if (result.dags.is_null()) {
      result.errors = {{.where = {file},
                        .cause = "its DAGs could not be built: " + result.error.value_or(""),
                        .detail = result.output.value_or("")}};
      return reading->finish(std::move(result));
    }
    if (result.dags.empty() && result.errors.empty()) {
      result.warnings.push_back({.where = {file},
                                 .cause = "it gives no DAG",
                                 .fix = "name the functions that build them: ETESIAN_DAGS(my_dag);",
                                 .code = "import-error"});
    }
    Json completed = Json::array();
    for (Json& document : result.dags) {
      try {
        complete_cpp_document(document, reading->settings());
        completed.push_back(std::move(document));
      } catch (const StoreFailure&) {
        throw;
      } catch (const Failure& failure) {
        Diagnostic error = failure.diagnostic();
        error.where = {document["file"], document["line"]};
        result.errors.push_back(error);
      }
    }
    result.dags = std::move(completed);
    reading->finish(std::move(result));
  });
}

/// `sources` are the files that it was built from. The import of an empty Python file shows what the plugins do,
/// and gives an error if there is a cluster policy.
void load_program(const std::shared_ptr<Reading>& reading, const Path& program, const Names& sources) {
  const Settings& settings = reading->settings();
  const auto depend_on = [&](const Path& path) { reading->depend_on(Inputs::for_path(path)); };
  const bool minds_policies =
      !settings.flag("etesian", "cpp_dags_bypass_policies") && find_policies(reading->file(), settings, depend_on);
  if (!find_plugin(settings, depend_on) && !minds_policies) return ask_for_dags(reading, program, {sources}, {});
  JobPayload job = reading->import_job();
  job.file = "/dev/null";
  reading->run({.python = job}, [reading, program, sources, minds_policies](JobResult imported) {
    if (!imported.inputs) throw Failure("the plugins and policies cannot be imported: " + imported.error.value_or(""));
    std::ranges::copy(sources, std::back_inserter(imported.inputs->paths));
    if (minds_policies && !imported.errors.empty()) {
      for (Diagnostic& error : imported.errors) error.where = {reading->file()};
      return reading->finish(std::move(imported));
    }
    ask_for_dags(reading, program, *imported.inputs, imported.volatile_);
  });
}

void read_cpp(const std::shared_ptr<Reading>& reading) {
  const Path file = reading->file();
  const Path program = program_for(file, reading->settings()).value();
  if (has_xcom_backend(reading->settings())) {
    throw Failure("a C++ DAG cannot pass its XComs through [core] xcom_backend, which is Python",
                  "run it in a home that has no backend");
  }
  if (program == file) {
    if (access(file.c_str(), X_OK) != 0) throw Failure("the DAG program is not executable", "run chmod +x on it");
    return load_program(reading, program, {});
  }
  build_cpp_file(reading, [reading, program](const CppBuild& build) {
    Names inputs;
    for (const auto& [path, content] : build.sources) inputs.push_back(path);
    if (build.error) {
      // The folder too, so that a missing header is found as soon as it is there.
      inputs.push_back(reading->file().parent_path());
      return reading->finish({.dags = Json::array(), .errors = {*build.error}, .inputs = ImportInputs{inputs}});
    }
    reading->depend_on(Inputs::for_path(program));
    load_program(reading, program, inputs);
  });
}

}  // namespace

// A program may have any name. By `.dag` we also know one that has lost its executable bit, and can say so.
FrontEnd cpp_front_end() { return {{".cpp", ".cc", ".cxx", ".dag"}, claims_cpp, read_cpp, is_dag_program}; }

std::optional<Path> program_for(const Path& file, const Settings& settings) {
  const FrontEnd* front_end = front_end_for(file);
  if (front_end == nullptr || front_end->read != read_cpp) return std::nullopt;
  return is_cpp_source(file) ? compiled_program(file, settings) : file;
}

}  // namespace etesian
