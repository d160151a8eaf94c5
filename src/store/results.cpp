#include "store/results.hpp"

#include "store/database.hpp"

namespace etesian {

std::optional<std::string> aligned_result(Store& store, const XComQuery& source, const std::string& reader_id) {
  // N results leave no gap if none of them has an index of N or more.
  return store.database().first<std::string>(
      R"sql(SELECT value FROM xcom WHERE dag_id = ?1 AND run_id = ?2 AND task_id = ?3 AND "key" = ?4 AND map_index = ?5
        AND NOT EXISTS (
          SELECT 1 FROM xcom WHERE dag_id = ?1 AND run_id = ?2 AND task_id = ?3 AND "key" = ?4 AND map_index > coalesce((
            SELECT map_index FROM task_instance WHERE dag_id = ?1 AND run_id = ?2 AND task_id = ?6 AND state <> 'removed'
            ORDER BY map_index DESC LIMIT 1), -1)))sql",
      source.dag_id, source.run_id, source.task_id, source.key, source.map_index, reader_id);
}

}  // namespace etesian
