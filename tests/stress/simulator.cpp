// `simulator SEED` tells one seed's story. `simulator FIRST COUNT` names each seed that fails, as it goes.
#include <fmt/format.h>
#include <sqlite3.h>

#include <cstdio>
#include <ctime>
#include <string>

#include "../cpp/store/simulation.hpp"

#include "store/database.hpp"

namespace {

/// A fifth of a seed's time would otherwise go on making the tables and preparing the statements.
etesian::Store emptied(etesian::Store store) {
  etesian::Database& database = store.database();
  for (const auto& table : database.all<std::string>("SELECT name FROM sqlite_schema WHERE type = 'table'")) {
    database.execute("DELETE FROM " + table + (table == "pool" ? " WHERE name <> 'default_pool'" : ""));
  }
  return store;
}

}  // namespace

int main(int count, char** words) try {
  if (count != 2 && count != 3) {
    fmt::print(stderr, "usage: simulator SEED | simulator FIRST COUNT\n");
    return 2;
  }
  sqlite3_config(SQLITE_CONFIG_SINGLETHREAD);
  sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  const unsigned first = std::stoul(words[1]);
  const unsigned seeds = count == 3 ? std::stoul(words[2]) : 1;
  unsigned failed = 0;
  etesian::Store store = etesian::test_store();
  for (unsigned done = 1; done <= seeds; ++done) {
    try {
      store = emptied(etesian::simulate(first + done - 1, count == 2, std::move(store)));
    } catch (const std::exception& error) {
      ++failed;
      store = etesian::test_store();
      fmt::print("seed {}: {}\n", first + done - 1, error.what());
    }
    if (done % 1000 != 0 && done != seeds) continue;
    fmt::print("{} seeds from {}, {} failed, {:.1f} CPU s\n", done, first, failed, 1.0 * std::clock() / CLOCKS_PER_SEC);
  }
  return failed == 0 ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
