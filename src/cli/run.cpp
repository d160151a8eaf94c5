#include "cli/run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>

#include "base/text.hpp"
#include "cli/arguments.hpp"
#include "cli/audit.hpp"
#include "cli/output.hpp"
#include "cli/setting_uses.hpp"
#include "cli/subcommand.hpp"

namespace etesian::cli {
namespace {

using NamedText = std::pair<std::string_view, std::string_view>;

constexpr NamedText group_help[] = {
    {"approvals", "List and answer the questions that tasks put to people"},
    {"assets", "List assets and their updates"},
    {"backfill", "Run a DAG for a range of past dates"},
    {"callbacks", "See and retry callbacks, such as notifications"},
    {"celery", "Run a worker"},
    {"config", "Show the settings in force"},
    {"connections", "Manage Connections"},
    {"dags", "List, test, trigger, pause and resume DAGs"},
    {"db", "Create, back up and clean the database"},
    {"partitions", "List the partitions that wait, and clear those of runs"},
    {"pools", "Manage pools"},
    {"state-store", "Clean up the state that tasks have kept"},
    {"tasks", "List, test, clear and mark tasks, and read their logs"},
    {"users", "Manage who can sign in"},
    {"variables", "Manage Variables"},
};

/// Airflow's subcommands that have another name here, or whose work another subcommand does.
constexpr NamedText other_names[] = {
    {"clear", "tasks clear"},
    {"dag-processor", "standalone"},
    {"dag_state", "dags state"},
    {"db reset", "db clean"},
    {"delete_dag", "dags delete"},
    {"initdb", "db migrate"},
    {"list_dag_runs", "dags list-runs"},
    {"list_dags", "dags list"},
    {"list_tasks", "tasks list"},
    {"next_execution", "dags next-execution"},
    {"pause", "dags pause"},
    {"render", "tasks render"},
    {"task_state", "tasks state"},
    {"tasks run", "tasks test"},
    {"test", "tasks test"},
    {"trigger_dag", "dags trigger"},
    {"unpause", "dags unpause"},
    {"upgradedb", "db migrate"},
    {"webserver", "standalone"},
    {"worker", "celery worker"},
};

Subcommands every_command() {
  Subcommands commands;
  add_approval_commands(commands);
  add_asset_commands(commands);
  add_backfill_commands(commands);
  add_callback_commands(commands);
  add_check_commands(commands);
  add_config_commands(commands);
  add_connection_commands(commands);
  add_dag_commands(commands);
  add_db_commands(commands);
  add_moving_commands(commands);
  add_partition_commands(commands);
  add_plan_commands(commands);
  add_pool_commands(commands);
  add_program_commands(commands);
  add_run_commands(commands);
  add_service_commands(commands);
  add_task_commands(commands);
  add_test_commands(commands);
  add_user_commands(commands);
  add_variable_commands(commands);
  add_why_commands(commands);
  add_worker_commands(commands);
  return commands;
}

/// The words that may follow `group` ("" or "dags "), with their help.
std::map<std::string, std::string> menu(const Subcommands& commands, const std::string& group) {
  std::map<std::string, std::string> entries;
  for (const Subcommand& subcommand : commands) {
    if (!subcommand.hidden && subcommand.name.starts_with(group)) {
      entries.emplace(split(subcommand.name.substr(group.size()), ' ').front(), subcommand.help);
    }
  }
  for (const auto& [name, help] : group_help) {
    if (const auto entry = entries.find(std::string(name)); group.empty() && entry != entries.end())
      entry->second = help;
  }
  return entries;
}

std::string menu_text(const Subcommands& commands, const std::string& group) {
  std::string text = fmt::format("Usage: etesian {}COMMAND ...\n\nCommands:\n", group);
  for (const auto& [name, help] : menu(commands, group)) text += fmt::format("  {:<20}{}\n", name, help);
  return text + fmt::format("\nRun 'etesian {}COMMAND --help' for more.\n", group);
}

[[noreturn]] void fail_no_command(const Subcommands& commands, const std::string& group, const std::string& word) {
  std::vector<std::string> names;
  for (const auto& [name, help] : menu(commands, group)) names.push_back(name);
  std::string fix = suggest(word, names);
  for (const auto& [theirs, ours] : other_names) {
    if (theirs == group + word) fix = fmt::format("see 'etesian {}'", ours);
  }
  throw UsageError(fmt::format("etesian has no command '{}{}'", group, word),
                   fix.empty() ? fmt::format("see 'etesian {}--help'", group) : fix);
}

int dispatch(std::vector<std::string> words) {
  const Subcommands commands = every_command();
  if (words.size() == 1 && words[0] == "--version") words[0] = "version";
  std::string group;
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (*word == "-h" || *word == "--help" || *word == "help") {
      fmt::print("{}", menu_text(commands, group));
      return 0;
    }
    if (const auto subcommand = std::ranges::find(commands, group + *word, &Subcommand::name);
        subcommand != commands.end()) {
      const std::optional<Invocation> invocation = parse_arguments(*subcommand, {word + 1, words.end()});
      if (invocation) apply_settings(*subcommand, *invocation);
      const int status = invocation ? subcommand->run(*invocation) : 0;
      if (invocation && status == 0) audit_command(*subcommand, *invocation);
      return status;
    }
    if (menu(commands, group + *word + " ").empty()) fail_no_command(commands, group, *word);
    group += *word + " ";
  }
  fmt::print(stderr, "{}", menu_text(commands, group));
  return 2;
}

}  // namespace

int run(std::vector<std::string> words) {
  try {
    const int status = dispatch(std::move(words));
    if (std::fflush(stdout) != 0) fail_with_errno("write the output");
    if (std::ferror(stdout) != 0) throw Failure("cannot write the output", "check that its disk has room");
    return status;
  } catch (const UsageError& error) {
    tell(to_string(error.diagnostic()));
    return 2;
  } catch (const Failure& failure) {
    tell(to_string(failure.diagnostic()));
  } catch (const std::exception& error) {
    tell(to_string(Diagnostic{.cause = error.what()}));
  }
  return 1;
}

}  // namespace etesian::cli
