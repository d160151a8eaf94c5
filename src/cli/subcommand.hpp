#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/settings.hpp"

namespace etesian {
class WorkerLink;
}

namespace etesian::cli {

/// One argument or flag of a subcommand. Make it with the functions below.
struct Parameter {
  enum class Kind { Argument, Option, List, Flag, Refused, Rest };

  Kind kind;
  /// "dag_id" for an argument; "-c,--conf" for a flag, whose first long name is the key to its value.
  std::string names;
  std::string help;
  bool required = false;
  std::optional<std::string> fallback;
  std::vector<std::string> choices;
  bool repeats = false;
};

[[nodiscard]] Parameter argument(std::string name, std::string help);
[[nodiscard]] Parameter optional_argument(std::string name, std::string help);
/// Any number of words, none included. It must be the last argument.
[[nodiscard]] Parameter list_argument(std::string name, std::string help);
[[nodiscard]] Parameter choice_argument(std::string name, std::string help, std::vector<std::string> choices);
/// Every word after the subcommand's name, unparsed. It must be the subcommand's only parameter.
[[nodiscard]] Parameter rest(std::string name, std::string help);
[[nodiscard]] Parameter flag(std::string names, std::string help);
[[nodiscard]] Parameter option(std::string names, std::string help, std::optional<std::string> fallback = {});
[[nodiscard]] Parameter required_option(std::string names, std::string help);
[[nodiscard]] Parameter choice(std::string names, std::string help, std::vector<std::string> choices,
                               std::optional<std::string> fallback = {});
/// An option whose value is a list with commas between its items. It may be repeated.
[[nodiscard]] Parameter list_option(std::string names, std::string help);
/// A flag of Airflow's that etesian lacks. It is left out of the help; using it is a usage error that gives `instead`.
[[nodiscard]] Parameter refused(std::string names, std::string instead);

/// A command line that cannot be right, whatever the state of the home. The exit status is 2.
class UsageError : public Failure {
 public:
  using Failure::Failure;
};

/// What was typed. Keys are "dag_id" for an argument and "--conf" for a flag; an undeclared key is a bug.
class Invocation {
 public:
  using Values = std::map<std::string, std::vector<std::string>, std::less<>>;

  explicit Invocation(Values values) : values_(std::move(values)) {}

  /// Whether a flag was given, or anything else has a value.
  [[nodiscard]] bool has(std::string_view key) const { return !list(key).empty(); }
  [[nodiscard]] const std::vector<std::string>& list(std::string_view key) const;
  [[nodiscard]] std::optional<std::string> find(std::string_view key) const;
  /// For what is required or has a fallback.
  [[nodiscard]] std::string text(std::string_view key) const;

  // These throw a UsageError that names the flag.
  [[nodiscard]] std::optional<long long> integer(std::string_view key, long long minimum) const;
  /// A time without an offset is in `[core] default_timezone`.
  [[nodiscard]] std::optional<Instant> instant(std::string_view key) const;
  /// The text as it was typed, once it is known to be a JSON object.
  [[nodiscard]] std::optional<std::string> json_object(std::string_view key) const;

  /// Read on first use, so that `version` and `--help` work whatever airflow.cfg holds.
  [[nodiscard]] const Settings& settings() const;
  /// For a subcommand that a task runs on a Celery worker, the way to the service. Otherwise null.
  [[nodiscard]] WorkerLink* worker() const;
  [[nodiscard]] bool went_through_worker() const { return worker_ != nullptr; }

  /// Set by `confirm`: the subcommand asked, was told no, and changed nothing.
  mutable bool was_declined = false;

 private:
  Values values_;
  mutable std::optional<Settings> settings_;
  mutable std::shared_ptr<WorkerLink> worker_;
};

/// A Failure thrown by `run` is printed as a diagnostic, and the exit status is 1. Every subcommand also takes
/// Airflow's `-v,--verbose`, unless it declares `-v` itself.
struct Subcommand {
  /// "dags test", or one word.
  std::string name;
  std::string help;
  std::vector<Parameter> parameters;
  /// Returns the exit status.
  std::function<int(const Invocation&)> run;
  bool hidden = false;
};

using Subcommands = std::vector<Subcommand>;

/// Throws "there is no KIND 'ID'", with the nearest of `known` as the fix, or else `otherwise`.
[[noreturn]] void fail_unknown(std::string_view kind, std::string_view id, const std::vector<std::string>& known,
                               std::string otherwise = {});

// One for each file of subcommands.
void add_approval_commands(Subcommands& commands);
void add_asset_commands(Subcommands& commands);
void add_backfill_commands(Subcommands& commands);
void add_callback_commands(Subcommands& commands);
void add_check_commands(Subcommands& commands);
void add_config_commands(Subcommands& commands);
void add_connection_commands(Subcommands& commands);
void add_dag_commands(Subcommands& commands);
void add_db_commands(Subcommands& commands);
void add_moving_commands(Subcommands& commands);
void add_partition_commands(Subcommands& commands);
void add_plan_commands(Subcommands& commands);
void add_pool_commands(Subcommands& commands);
void add_program_commands(Subcommands& commands);
void add_run_commands(Subcommands& commands);
void add_task_commands(Subcommands& commands);
void add_test_commands(Subcommands& commands);
void add_user_commands(Subcommands& commands);
void add_variable_commands(Subcommands& commands);
void add_worker_commands(Subcommands& commands);
void add_why_commands(Subcommands& commands);
void add_service_commands(Subcommands& commands);

}  // namespace etesian::cli
