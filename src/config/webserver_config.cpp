#include "config/webserver_config.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <string_view>

#include "base/text.hpp"

namespace etesian {
namespace {

// All without spaces. They are what Airflow generates, or change only its looks or where it finds its own tables.
constexpr std::string_view harmless_lines[] = {"importos", "AUTH_TYPE=AUTH_DB", "AUTH_USER_REGISTRATION=False"};
constexpr std::string_view harmless_starts[] = {
    "from__future__import",
    "fromflask_appbuilder.constimport",
    "fromflask_appbuilder.security.managerimport",
    "fromairflow.www.fab_security.managerimport",
    "fromairflow.configurationimport",
    "fromairflowimport",
    "basedir=",
    "APP_ICON=",
    "APP_NAME=",
    "APP_THEME=",
    "CSRF_ENABLED=",
    "SQLALCHEMY_DATABASE_URI=",
    "WTF_CSRF_ENABLED=",
    "WTF_CSRF_TIME_LIMIT=",
};

bool is_harmless(std::string code) {
  std::erase(code, ' ');
  if (code.empty() || std::ranges::count(harmless_lines, code) > 0) return true;
  return code.find(';') == std::string::npos &&
         std::ranges::any_of(harmless_starts, [&](std::string_view start) { return code.starts_with(start); });
}

}  // namespace

std::optional<Diagnostic> check_webserver_config(const Path& file) {
  if (std::error_code unreachable; !exists(file, unreachable) && !unreachable) return std::nullopt;
  const Result<std::string> text = read_text_file(file);
  if (!text) return text.error();
  constexpr std::string_view quotes = R"(""")";
  bool in_docstring = false;
  int number = 0;
  for (const std::string& line : split(*text, '\n')) {
    ++number;
    std::string_view code = trim(line);
    if (!in_docstring && code.starts_with(quotes)) {
      in_docstring = true;
      code.remove_prefix(quotes.size());
    }
    if (in_docstring) {
      const size_t end = code.find(quotes);
      in_docstring = end == std::string_view::npos;
      code = in_docstring ? "" : code.substr(end + quotes.size());
    }
    code = trim(code.substr(0, code.find('#')));
    if (is_harmless(std::string(code))) continue;
    // Only the name is shown, because the value may be a password.
    return Diagnostic{
        .where = {file.string(), number},
        .cause = fmt::format("'{}' may change who can sign in, which etesian does not support: it never runs this file",
                             trim(code.substr(0, code.find_first_of("=(\"'")))),
        .fix = "add the users with 'etesian users create', and set AIRFLOW__FAB__CONFIG_FILE=/dev/null"};
  }
  return std::nullopt;
}

}  // namespace etesian
