#pragma once

#include "ops/selection.hpp"
#include "server/views.hpp"

// What the routes that clear and those that mark share.
namespace etesian::api {

[[nodiscard]] inline Fields reach_fields() {
  using field::flag;
  return {flag("include_upstream").otherwise(false), flag("include_downstream").otherwise(false),
          flag("include_past").otherwise(false), flag("include_future").otherwise(false)};
}

[[nodiscard]] inline Reach reach_of(const Json& body) {
  return {body.at("include_upstream"), body.at("include_downstream")};
}

/// The instances as they are now, after a command.
[[nodiscard]] inline Response reread_collection(const Exchange& in, std::vector<TaskInstance> instances) {
  for (TaskInstance& task : instances)
    task = in.store().instance({task.dag_id, task.run_id}, task.task_id, task.map_index).value_or(task);
  return instance_collection(in, instances);
}

}  // namespace etesian::api
