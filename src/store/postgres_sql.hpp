#pragma once

#include <string>

namespace etesian {

/// One set of queries serves both databases. They are written for SQLite, in SQL that PostgreSQL takes too, but for:
///
/// - `?` and `?N`, `LIMIT ?` with -1 for no limit, and `LIKE`, which ignores case;
/// - `BEGIN`, which reads one snapshot, and `BEGIN IMMEDIATE`, which takes the one write lock;
/// - `ON CONFLICT DO UPDATE` with no target, for the primary key;
/// - hints to SQLite's planner: `INDEXED BY`, `CROSS JOIN ... USING`, `AND +column` and `WITHOUT ROWID`;
/// - `id INTEGER PRIMARY KEY`, which numbers rows, and `TEXT`, which sorts by bytes;
/// - `rowid`, in a table for which a migration has the comment `-- NUMBER THE ROWS OF table`;
/// - `json_each(list)` and `document ->> 'member'`, which give text on a server.
///
/// A flag is 0 or 1, so compare it. A subquery in FROM needs a name.
[[nodiscard]] std::string postgres_sql(std::string sql);

/// The same for the statements of a migration.
[[nodiscard]] std::string postgres_schema(std::string sql);

/// The first half of the key of our advisory locks, which keeps one schema's apart from another's.
inline constexpr const char* schema_key = "hashtext(current_setting('search_path'))";

}  // namespace etesian
