#pragma once

#include "core/run_graph.hpp"

// The rules of rules.hpp, put together and applied to one task of a run.
namespace etesian {

/// Whether its parents, its setups and its past let a task run. `is_test` is for a run of `dags test`.
[[nodiscard]] Verdict judge_dependencies(const RunGraph& graph, const TaskNode& node, const Run& run, History& history,
                                         bool is_test);

/// The tasks between a teardown and its setups that it has yet to wait for, besides its parents.
[[nodiscard]] std::vector<int> unfinished_scope(const RunGraph& graph, const TaskNode& teardown);

/// The tasks that must end before a mapped task can be given its instances.
[[nodiscard]] std::vector<int> awaited_for_length(const RunGraph& graph, const TaskNode& node);

/// How many instances that is, once they have ended. Nothing if one of them left no result to map over.
[[nodiscard]] std::optional<long long> measure(const RunGraph& graph, const Length& length, const RunKey& run,
                                               History& history);
/// Only a cross product can come near this: Python holds each list to `[core] max_map_length`.
constexpr long long most_instances = 1'000'000;

}  // namespace etesian
