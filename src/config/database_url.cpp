#include "config/database_url.hpp"

namespace etesian {

std::optional<std::string> postgres_url(std::string_view sqlalchemy_url) {
  const size_t colon = sqlalchemy_url.find("://");
  const std::string_view dialect = sqlalchemy_url.substr(0, std::min(colon, sqlalchemy_url.find('+')));
  if (colon == std::string_view::npos || (dialect != "postgresql" && dialect != "postgres")) return std::nullopt;
  return "postgresql" + std::string(sqlalchemy_url.substr(colon));
}

std::optional<std::string> postgres_url(const Settings& settings) {
  return postgres_url(settings.text("database", "sql_alchemy_conn"));
}

std::optional<Path> sqlite_file(std::string_view sqlalchemy_url) {
  const size_t slashes = sqlalchemy_url.find(":///");
  if (slashes == std::string_view::npos || !sqlalchemy_url.starts_with("sqlite")) return std::nullopt;
  sqlalchemy_url.remove_prefix(slashes + 4);
  const Path named = sqlalchemy_url.substr(0, sqlalchemy_url.find('?'));
  return named.empty() || named == ":memory:" ? std::nullopt : std::optional(named);
}

}  // namespace etesian
