#include "loader/cpp_build.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "config/code_root.hpp"
#include "loader/compiler_output.hpp"
#include "loader/inputs.hpp"
#include "process/python.hpp"
#include "runner/program.hpp"

namespace etesian {
namespace {

constexpr const char* build_record = "build.json";
/// Nothing else in the cache's folder is ours to remove.
constexpr const char* cache_prefix = "etesian-dag-";

/// Empty for a file that cannot be read.
std::string content_hash(const Path& file) {
  const Result<std::string> content = read_file(file);
  return content ? digest(*content) : "";
}

std::string text_or_nothing(const Path& file) {
  Result<std::string> content = read_file(file);
  return content ? std::move(content).value() : "";
}

std::optional<CppBuild> recorded_build(const Path& folder) {
  try {
    return Json::parse(text_or_nothing(folder / build_record)).get<CppBuild>();
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

bool is_current(const CppBuild& build, const std::string& recipe, const Path& program) {
  const auto is_unchanged = [](const auto& source) { return content_hash(source.first) == source.second; };
  return build.recipe == recipe && std::ranges::all_of(build.sources, is_unchanged) &&
         (build.error || content_hash(program) == build.program);
}

/// Removes the programs of files that have gone, and what interrupted builds left.
void tidy_cache(const Path& cache) {
  std::error_code ignored;
  const auto a_day_ago = std::filesystem::file_time_type::clock::now() - std::chrono::days(1);
  for (const auto& entry : std::filesystem::directory_iterator(cache, ignored)) {
    const bool is_ours = entry.path().filename().string().starts_with(cache_prefix);
    if (!is_ours || entry.last_write_time(ignored) > a_day_ago) continue;
    const std::optional<CppBuild> build = recorded_build(entry);
    if (!build || !exists(Path(build->file), ignored)) remove_all(entry, ignored);
  }
}

/// The settings are the shell's to read, as in a Makefile. Paths reach it only in variables.
std::string compile_command(const Settings& settings) {
  return fmt::format(R"(exec > "$ETESIAN_WORK/output" 2>&1
{} -std=c++20 -pthread -I"$ETESIAN_PREFIX/include" -I"$ETESIAN_FOLDER" -MMD -MT program -MF "$ETESIAN_WORK/sources" \
  "$ETESIAN_SOURCE" -o "$ETESIAN_WORK/program" "$ETESIAN_PREFIX"/lib/libetesian{{_main,}}.a {})",
                     settings.text("etesian", "cxx"), settings.text("etesian", "cxx_flags"));
}

/// Reads what the compiler left in `work`. False if another try could end otherwise with the same sources.
bool examine_build(CppBuild& build, const JobResult& result, const Path& work, Duration limit) {
  const Path file = build.file;
  for (const std::string& source : prerequisites_in(text_or_nothing(work / "sources"))) {
    const Path path = (file.parent_path() / source).lexically_normal();
    build.sources.try_emplace(path, content_hash(path));
  }
  if (result.outcome == Ending::Success) {
    build.program = content_hash(work / "program");
    if (is_dag_program(work / "program")) return true;
    build.error = Diagnostic{
        {file}, "it has a main() of its own, so it is not run", "remove main, or name the file in .airflowignore"};
    return true;
  }
  const std::string output = text_or_nothing(work / "output");
  if (result.outcome == Ending::Skipped) {
    build.error = Diagnostic{{file}, "no C++ compiler was found", "install g++, or name one in [etesian] cxx", output};
  } else if (result.timed_out) {
    build.error = Diagnostic{{file}, "the compiler timed out after " + describe(limit), "raise [etesian] cxx_timeout"};
  } else {
    build.error = first_compiler_error(output, file, result.error.value_or(""));
  }
  // A header or library that is missing may be installed later.
  return build.error->where.line > 0 && exists(work / "sources") && output.find("fatal error") == std::string::npos;
}

void keep_build(const CppBuild& build, bool is_repeatable, const Path& work, const Path& program) {
  create_directories(program.parent_path());
  if (!build.error) rename(work / "program", program);
  if (!is_repeatable) return;
  write_file(work / build_record, to_text(build));
  rename(work / build_record, program.parent_path() / build_record);
}

/// The cache is on a disk that can be full or read-only.
template <class Work>
void in_cache(Work work) {
  try {
    work();
  } catch (const std::filesystem::filesystem_error& error) {
    throw Failure(fmt::format("cannot write {}: {}", error.path1().string(), error.code().message()));
  }
}

}  // namespace

Path compiled_program(const Path& file, const Settings& settings) {
  return settings.path("etesian", "cpp_cache") / (cache_prefix + digest(file.string())) / file.stem().concat(".dag");
}

void build_cpp_file(const std::shared_ptr<Reading>& reading, const std::function<void(const CppBuild&)>& then) {
  const Settings& settings = reading->settings();
  const Path file = reading->file();
  const Path prefix = own_executable().parent_path().parent_path();
  const Path library = prefix / "lib/libetesian.a";
  reading->depend_on(Inputs::for_path(library));
  const std::string library_hash = content_hash(library);
  if (library_hash.empty()) {
    throw Failure(fmt::format("etesian's C++ library is not at {}", library.string()),
                  "install etesian with pip or `cmake --install`, and run it from there");
  }
  const Instant began = clock_now();
  const std::string source = read_file(file).value();
  if (source.starts_with("\xFF\xFE") || source.starts_with("\xFE\xFF")) {
    throw Failure("the file is saved as UTF-16", "save it as UTF-8");
  }
  const std::string command = compile_command(settings);
  const Path dags_folder = code_root(file, settings);
  const CppBuild start{file, digest(command + library_hash + dags_folder.string()), {{file, digest(source)}}};
  const Path program = compiled_program(file, settings);
  if (const auto build = recorded_build(program.parent_path()); build && is_current(*build, start.recipe, program)) {
    return then(*build);
  }

  const Path work = program.parent_path().concat("-" + random_id());
  in_cache([&] {
    tidy_cache(work.parent_path());
    create_directories(work);
  });
  const BashCommand compile{.command = command,
                            .env = {{"ETESIAN_SOURCE", file},
                                    {"ETESIAN_FOLDER", dags_folder},
                                    {"ETESIAN_PREFIX", prefix},
                                    {"ETESIAN_WORK", work},
                                    // We read its messages.
                                    {"LC_ALL", "C"}},
                            .cwd = file.parent_path(),
                            // The shell's status for a command that it cannot find.
                            .skip_exit_codes = {127},
                            .pushes_xcom = false,
                            .timeout = settings.seconds("etesian", "cxx_timeout")};
  reading->run({.bash = compile},
               [start, work, program, began, then, limit = *compile.timeout](const JobResult& result) {
                 CppBuild build = start;
                 in_cache([&] {
                   const bool is_repeatable = examine_build(build, result, work, limit);
                   // A header is hashed only now, so the compiler may have read an older one.
                   const auto was_edited = [&](const auto& one) { return changed_since(one.first, began); };
                   keep_build(build, is_repeatable && std::ranges::none_of(build.sources, was_edited), work, program);
                   remove_all(work);
                 });
                 then(build);
               });
}

}  // namespace etesian
