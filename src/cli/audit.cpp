#include "cli/audit.hpp"

#include <pwd.h>
#include <unistd.h>

#include <set>

#include "base/text.hpp"
#include "cli/output.hpp"
#include "ops/opening.hpp"
#include "store/event_log.hpp"

namespace etesian::cli {

void audit_command(const Subcommand& subcommand, const Invocation& in) {
  static const std::set<std::string> verbs{"add",
                                           "answer",
                                           "backfill",
                                           "cancel",
                                           "clean",
                                           "clear",
                                           "create",
                                           "delete",
                                           "export",
                                           "forget-secrets",
                                           "import",
                                           "mark",
                                           "materialize",
                                           "pause",
                                           "reset-password",
                                           "respond",
                                           "resume",
                                           "retry",
                                           "rotate-fernet-key",
                                           "set",
                                           "trigger",
                                           "unpause"};
  // Other options, and a Variable's value, may be secrets.
  static const std::set<std::string> harmless{"--dag-id", "--dry-run",    "--role",
                                              "--run-id", "--task-regex", "--username"};
  if (in.was_declined || in.went_through_worker() || !verbs.contains(split(subcommand.name, ' ').back())) return;
  Json facts = Json::object();
  for (const Parameter& parameter : subcommand.parameters) {
    for (const std::string& name : split(parameter.names, ',')) {
      const bool is_argument = parameter.kind == Parameter::Kind::Argument;
      if (!(is_argument ? name != "value" : harmless.contains(name)) || parameter.kind == Parameter::Kind::Refused)
        continue;
      const size_t key_start = is_argument ? 0 : parameter.names.find("--");
      const std::string key = split(parameter.names.substr(key_start), ',').front();
      if (in.has(key)) facts[name] = in.list(key).front();
    }
  }
  if (facts.contains("--dry-run")) return;
  std::string event = "cli_" + subcommand.name;
  std::ranges::replace_if(
      event, [](char letter) { return letter == ' ' || letter == '-'; }, '_');
  const passwd* user = getpwuid(getuid());
  try {
    Store store = open_store(in.settings(), Sees::AllRuns);
    put_logged_event(store,
                     {.event = event,
                      .owner = user != nullptr ? user->pw_name : std::to_string(getuid()),
                      .dag_id = optional_member<std::string>(facts, facts.contains("dag_id") ? "dag_id" : "--dag-id"),
                      .run_id = optional_member<std::string>(facts, facts.contains("run") ? "run" : "--run-id"),
                      .task_id = optional_member<std::string>(facts, "task_id"),
                      .extra = to_text(facts)});
  } catch (const Failure& failure) {
    tell(fmt::format("warning: it is done, but is not in the event log: {}", failure.what()));
  }
}

}  // namespace etesian::cli
