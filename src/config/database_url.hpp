#pragma once

#include "config/settings.hpp"

namespace etesian {

/// SQLAlchemy's "postgresql+psycopg2://..." as libpq spells it; nothing for another kind of database.
[[nodiscard]] std::optional<std::string> postgres_url(std::string_view sqlalchemy_url);
/// The same for the URL in `[database] sql_alchemy_conn`.
[[nodiscard]] std::optional<std::string> postgres_url(const Settings& settings);

/// The file of "sqlite:///airflow.db", as it is written there; nothing for another kind of database, or one in memory.
[[nodiscard]] std::optional<Path> sqlite_file(std::string_view sqlalchemy_url);

}  // namespace etesian
