#include "store/copying.hpp"

#include "store/database.hpp"

namespace etesian {
namespace {

long long row_count(Database& database, const std::string& table) {
  return database.first<long long>("SELECT count(*) FROM " + table).value();
}

void copy_table(Database& from, Database& to, const std::string& table) {
  const Names columns = from.all<std::string>("SELECT name FROM pragma_table_info(?)", table);
  Names members;
  for (const std::string& column : columns) members.push_back(fmt::format(R"('{0}', "{0}")", column));
  const std::string insert = fmt::format(
      R"(INSERT INTO {0} ("{1}") SELECT "{1}" FROM json_populate_recordset(CAST(NULL AS {0}), CAST(? AS json)))", table,
      fmt::join(columns, R"(", ")"));

  constexpr size_t batch_bytes = 4 << 20;
  std::string batch;
  const auto flush = [&] {
    if (!batch.empty()) to.execute(insert, fmt::format("[{}]", std::exchange(batch, {}).substr(1)));
  };
  from.each<std::string>(fmt::format("SELECT json_object({}) FROM {}", fmt::join(members, ", "), table),
                         [&](const std::string& row) {
                           batch += ',' + row;
                           if (batch.size() > batch_bytes) flush();
                         });
  flush();
  if (std::ranges::count(columns, "id") > 0 &&
      to.first<int>("SELECT 1 WHERE pg_get_serial_sequence(?, 'id') IS NOT NULL", table)) {
    to.execute(fmt::format("SELECT setval(pg_get_serial_sequence(?, 'id'), max(id)) FROM {}", table), table);
  }
}

}  // namespace

std::vector<std::pair<std::string, long long>> copy_store(Store& from, Store& to) {
  Database& source = from.database();
  Database& target = to.database();
  const Transaction unchanging(source);
  Transaction transaction(target);
  for (const char* table : {"run", "account", "variable", "connection"}) {
    if (row_count(target, table) == 0) continue;
    throw Failure(
        fmt::format("the schema '{}' is in use: its table '{}' has rows", target.server().value().schema, table),
        "drop the schema, or set [etesian] database_schema to a new name");
  }
  // In the order that they were made, which is one that their references allow.
  const Names tables = source.all<std::string>(
      "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%' ORDER BY rowid");
  target.script(fmt::format("TRUNCATE {}", fmt::join(tables, ", ")));
  std::vector<std::pair<std::string, long long>> counts;
  for (const std::string& table : tables) {
    copy_table(source, target, table);
    counts.emplace_back(table, row_count(source, table));
    if (row_count(target, table) != counts.back().second)
      throw Failure(fmt::format("rows of '{}' were lost, so nothing was copied", table));
  }
  transaction.commit();
  return counts;
}

}  // namespace etesian
