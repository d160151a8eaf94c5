#include "store/obstacles.hpp"

#include "store/database.hpp"

namespace etesian {

void put_obstacle(Store& store, const std::string& attempt_id, const std::string& text) {
  // Those of attempts that have ended go now, so that the end of an ordinary attempt costs nothing.
  store.database().execute(
      "DELETE FROM obstacle WHERE attempt_id = ?"
      " OR attempt_id NOT IN (SELECT attempt_id FROM task_instance WHERE attempt_id IS NOT NULL)",
      attempt_id);
  if (text.empty()) return;
  store.database().execute("INSERT INTO obstacle (attempt_id, text) VALUES (?, ?) ON CONFLICT DO NOTHING", attempt_id,
                           text);
}

std::optional<std::string> obstacle_of(Store& store, const std::string& attempt_id) {
  return store.database().first<std::string>("SELECT text FROM obstacle WHERE attempt_id = ?", attempt_id);
}

}  // namespace etesian
