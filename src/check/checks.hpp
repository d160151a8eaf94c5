#pragma once

#include "check/project.hpp"

// The checks, each in the file of its name, and what they share.
namespace etesian::check {

void check_loading(const Project& project, Findings& findings);
void check_external_references(const Project& project, Findings& findings);
void check_schedule_mismatch(const Project& project, Findings& findings);
/// Leaves alone a sensor that already has a schedule-mismatch, whose fix changes the date that it waits for.
void check_first_run_deadlock(const Project& project, Findings& findings);
void check_cross_dag_cycle(const Project& project, Findings& findings);

void check_join_skipped(const Subject& subject, Findings& findings);
void check_short_circuit(const Subject& subject, Findings& findings);
void check_xcom_sources(const Subject& subject, Findings& findings);
void check_xcom_keys(const Subject& subject, Findings& findings);
void check_templates(const Subject& subject, Findings& findings);
void check_default_args(const Subject& subject, Findings& findings);
void check_callback_signature(const Subject& subject, Findings& findings);
void check_moving_start_date(const Subject& subject, Findings& findings);
void check_unsupported_feature(const Subject& subject, Findings& findings);
void check_pool_too_small(const Project& project, const Subject& subject, Findings& findings);

/// Who a finding is about: a DAG, or one of its tasks.
struct Culprit {
  const Dag& dag;
  const Task* task = nullptr;
};

[[nodiscard]] Finding finding_at(Culprit culprit, Code code, Severity severity, std::string message, std::string fix);

[[nodiscard]] constexpr Severity error_if(bool is_certain) { return is_certain ? Severity::Error : Severity::Warning; }

/// Whether the DAG's start date, or that of a task, comes from the clock.
[[nodiscard]] bool start_date_moves(const Subject& subject);

}  // namespace etesian::check
