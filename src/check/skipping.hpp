#pragma once

#include "check/project.hpp"

// How skips travel through a DAG, by the scheduler's own rules.
namespace etesian::check {

/// The tasks below one, with parents before children.
[[nodiscard]] std::vector<int> tasks_below(const Dag& dag, int position);

/// Whether a task's trigger rule skips it because of the `skipped` ones among its parents. The others succeed, or with
/// `others_fail` fail.
[[nodiscard]] bool rule_skips(const Task& task, const std::vector<bool>& skipped, bool others_fail = false);

/// Whether the task may be skipped in some runs, by its own code or by a task upstream, such as a branch.
[[nodiscard]] bool can_be_bypassed(const Subject& subject, const Task& task);

}  // namespace etesian::check
