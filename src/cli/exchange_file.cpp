#include "cli/exchange_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/files.hpp"
#include "base/text.hpp"
#include "cli/output.hpp"
#include "cli/yaml.hpp"
#include "config/user_json.hpp"

namespace etesian::cli {
namespace {

Result<Json> parse_env_lines(std::string_view text) {
  Json entries = Json::object();
  int number = 0;
  while (!text.empty()) {
    const Location where{.line = ++number};
    const std::string line(text.substr(0, text.find_first_of("\r\n")));
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<size_t>(1, text.size()));
    if (trim(line).empty() || trim(line).starts_with('#')) continue;
    const size_t equals = line.find('=');
    const std::string key(trim(std::string_view(line).substr(0, equals)));
    if (equals == std::string::npos || key.empty()) {
      return Diagnostic{where, "this line is not KEY=value", "start it with # if it is a comment"};
    }
    if (!entries.emplace(key, line.substr(equals + 1)).second) {
      return Diagnostic{where, fmt::format("'{}' is given twice", key), "keep one of them"};
    }
  }
  return entries;
}

Result<Json> parse_exchange_text(const std::string& extension, const std::string& text) {
  if (!is_utf8_text(text)) return Diagnostic{.cause = "the file is not UTF-8 text", .fix = "save it as UTF-8"};
  if (extension == ".env") return parse_env_lines(text);
  Result<Json> content = extension == ".yaml" || extension == ".yml" ? parse_yaml(text) : parse_user_json(text);
  if (!content || content->is_object()) return content;
  return Diagnostic{.cause = "the file must hold one object, with a member for each entry",
                    .fix = "use the form that the export command writes"};
}

}  // namespace

Json read_exchange_file(const std::string& file) {
  const Path path = file == "-" ? "/dev/stdin" : file;
  const std::string extension = path.filename() == ".env" ? ".env" : lower(path.extension().string());
  Result<Json> content = parse_exchange_text(extension, read_text_file(path).value());
  if (content) return std::move(content).value();
  Diagnostic error = content.error();
  error.where.file = file;
  throw Failure(error);
}

void write_exchange_file(const std::string& file, std::string_view text) {
  if (file == "-") {
    fmt::print("{}", text);
  } else {
    write_file(file, text, 0600);
  }
}

void report_export(const std::string& file, std::string_view message) {
  if (file == "-" || file == "/dev/stdout") {
    tell(message);
  } else {
    fmt::print("{}\n", message);
  }
}

}  // namespace etesian::cli
