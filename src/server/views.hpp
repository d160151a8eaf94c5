#pragma once

#include "server/route.hpp"
#include "store/dags.hpp"

// Records in the shapes of Airflow's replies.
namespace etesian::api {

// These find what the path's `dag_id`, `dag_run_id` and `task_id` name, or else what is given. They throw a 404 if it
// doesn't exist, or is outside the user's scope.
[[nodiscard]] DagPtr require_dag(const Exchange& in, const std::optional<std::string>& dag_id = {});
[[nodiscard]] Run require_run(const Exchange& in, const std::optional<std::string>& run_id = {});
/// Its map index is the path's, or else the query's, or else -1.
[[nodiscard]] TaskInstance require_instance(const Exchange& in);
[[nodiscard]] std::optional<int> given_map_index(const Exchange& in);

[[nodiscard]] std::string display_name(const Exchange& in, const std::string& dag_id);
/// From the dags folder, if it is inside.
[[nodiscard]] std::string relative_file(const Exchange& in, const std::string& file);

[[nodiscard]] Json dag_view(const Exchange& in, const DagStatus& status);
/// Null if that version is not stored.
[[nodiscard]] Json version_view(const Exchange& in, const std::string& dag_id, const std::string& version);
[[nodiscard]] Json run_view(const Exchange& in, const Run& run);
[[nodiscard]] Json instance_view(const Exchange& in, const TaskInstance& instance);
[[nodiscard]] Response instance_collection(const Exchange& in, const std::vector<TaskInstance>& instances);

void set_note(const Exchange& in, const RunKey& run, const std::optional<std::string>& note,
              const std::string& task_id = {}, int map_index = -1);

}  // namespace etesian::api
