#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/described.hpp"
#include "base/names.hpp"

// What the checks report. The loader and the store also use these types, and neither depends on `check/`.
namespace etesian::check {

/// An error means that the DAG is certainly wrong.
enum class Severity { Error, Warning };
constexpr auto names_of(Severity) { return std::to_array<std::string_view>({"error", "warning"}); }

/// Each has an entry in docs/check.md.
enum class Code {
  ImportError,
  DuplicateDagId,
  UnknownExternalDag,
  UnknownExternalTask,
  ScheduleMismatch,
  FirstRunDeadlock,
  CrossDagCycle,
  JoinSkipped,
  ShortCircuitOverridesRule,
  UnknownXComTask,
  XComNotUpstream,
  UnknownXComKey,
  UndefinedTemplateName,
  UnusedDefaultArg,
  CallbackSignature,
  PoolTooSmall,
  MovingStartDate,
  AmbiguousDialect,
  UnimportedHistory,
  UnsupportedFeature,
};
constexpr auto names_of(Code) {
  return std::to_array<std::string_view>({"import-error",
                                          "duplicate-dag-id",
                                          "unknown-external-dag",
                                          "unknown-external-task",
                                          "schedule-mismatch",
                                          "first-run-deadlock",
                                          "cross-dag-cycle",
                                          "join-skipped",
                                          "short-circuit-overrides-rule",
                                          "unknown-xcom-task",
                                          "xcom-not-upstream",
                                          "unknown-xcom-key",
                                          "undefined-template-name",
                                          "unused-default-arg",
                                          "callback-signature",
                                          "pool-too-small",
                                          "moving-start-date",
                                          "ambiguous-dialect",
                                          "unimported-history",
                                          "unsupported-feature"});
}

/// One mistake. `file` and `line` are the call that made the task or the DAG.
struct Finding {
  Code code = Code::ImportError;
  Severity severity = Severity::Error;
  std::string file;
  int line = 0;
  std::optional<std::string> dag_id, task_id;
  std::string message, fix;

  bool operator==(const Finding&) const = default;
};
BOOST_DESCRIBE_STRUCT(Finding, (), (code, severity, file, line, dag_id, task_id, message, fix))

using Findings = std::vector<Finding>;

}  // namespace etesian::check
