#include "loader/compiler_output.hpp"

#include <optional>

#include "base/text.hpp"

namespace etesian {
namespace {

constexpr size_t longest_compiler_detail = 16'000;

/// The place at the start of "/dags/a.cpp:12:5: error: ...", unless it is in a library's header.
std::optional<Location> users_place_in(const std::string& line, const Path& folder) {
  if (line.starts_with(' ') || line.starts_with("In file included")) return std::nullopt;
  for (size_t colon = line.find(':'); colon != std::string::npos; colon = line.find(':', colon + 1)) {
    const size_t end = line.find(':', colon + 1);
    const auto number =
        end == std::string::npos ? std::nullopt : parse_integer(line.substr(colon + 1, end - colon - 1));
    if (!number) continue;
    const Path path = (folder / line.substr(0, colon)).lexically_normal();
    const bool is_library = path.parent_path().string().ends_with("/include/etesian") ||
                            path.string().starts_with("/usr/include/") || path.string().starts_with("/usr/lib/");
    return is_library ? std::nullopt : std::optional(Location{path, static_cast<int>(*number)});
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::string> prerequisites_in(std::string_view rule) {
  std::vector<std::string> paths(1);
  for (size_t at = std::min(rule.find(':'), rule.size()) + 1; at < rule.size(); ++at) {
    const std::string_view pair = rule.substr(at, 2);
    if (pair == "\\ " || pair == "\\#" || pair == "$$") {
      paths.back() += rule[++at];
    } else if (pair == "\\\n" || rule[at] == ' ' || rule[at] == '\n') {
      paths.emplace_back();
    } else {
      paths.back() += rule[at];
    }
  }
  std::erase(paths, "");
  return paths;
}

Diagnostic first_compiler_error(const std::string& output, const Path& file, const std::string& ending) {
  Diagnostic error{.where = {file}, .detail = std::string(trim(output.substr(0, longest_compiler_detail)))};
  // g++ names the user's line before the error, as "required from here", and clang++ after it, as a note.
  std::optional<Location> place;
  for (const std::string& line : split(output, '\n')) {
    const auto here = users_place_in(line, file.parent_path());
    if (!error.cause.empty()) {
      if (place || (place = here)) break;
      continue;
    }
    if (const size_t at = line.find("undefined reference to"); at != std::string::npos) {
      error.cause = line.substr(at);
      error.fix =
          "one file is compiled: include the rest as headers, add libraries to [etesian] cxx_flags, or use "
          "etesian_add_dag";
      return error;
    }
    const size_t at = line.starts_with(' ') ? std::string::npos : line.find("error: ");
    if (at != std::string::npos) error.cause = line.substr(at + 7);
    if (line.find("warning: ") != std::string::npos) {
      place.reset();
    } else if (here && (at != std::string::npos || line.find("required from") != std::string::npos)) {
      place = here;
    }
  }
  if (const size_t ours = error.cause.find("etesian: "); ours != std::string::npos) {
    error.cause.erase(0, ours + 9);
    if (error.cause.ends_with('"')) error.cause.pop_back();
  }
  if (error.cause.find("brace-enclosed initializer list") != std::string::npos ||
      error.cause.starts_with("designator")) {
    error.fix = "if these are options, check their names and types, and write them in alphabetical order";
  }
  if (error.cause.empty()) error.cause = "it could not be compiled: " + ending;
  if (place) error.where = *place;
  return error;
}

}  // namespace etesian
