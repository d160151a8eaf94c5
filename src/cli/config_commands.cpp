#include <fmt/format.h>

#include "base/text.hpp"
#include "cli/output.hpp"
#include "cli/subcommand.hpp"
#include "config/known_settings.hpp"
#include "dag/dag.hpp"

namespace etesian::cli {
namespace {

[[noreturn]] void fail_no_section(const Settings& settings, const std::string& section) {
  std::vector<std::string> known;
  for (const auto& [name, keys] : settings.keys()) known.push_back(name);
  fail_unknown("section", section, known, "see 'etesian config list'");
}

std::optional<std::string> dialect_default(int dialect, const std::string& section, const std::string& key) {
  if (section == "core" && key == "dag_ignore_file_syntax") return dialect == 2 ? "regexp" : "glob";
  if (section != "scheduler") return std::nullopt;
  if (key == "catchup_by_default") return python_str(dialect_has(dialect, "catchup_by_default"));
  if (key == "create_cron_data_intervals") return python_str(dialect_has(dialect, "crons_have_intervals"));
  if (key == "create_delta_data_intervals") return python_str(dialect_has(dialect, "deltas_have_intervals"));
  return std::nullopt;
}

int get_setting(const Invocation& in) {
  const std::string section = in.text("section");
  const std::string key = in.text("option");
  if (const std::optional<std::string> value = in.settings().find(section, key)) {
    fmt::print("{}\n", *value);
    return 0;
  }
  const int dialect = in.settings().text("etesian", "dialect") == "2" ? 2 : 3;
  if (const std::optional<std::string> value = dialect_default(dialect, section, key)) {
    fmt::print("{}\n", *value);
    tell(fmt::format("note: it is not set, so each DAG's dialect decides; this is the default of dialect {}", dialect));
    return 0;
  }
  const auto all = in.settings().keys();
  if (!all.contains(section)) fail_no_section(in.settings(), section);
  fail_unknown(fmt::format("setting [{}]", section), key, {all.at(section).begin(), all.at(section).end()});
}

/// A value as airflow.cfg would have to spell it.
std::string spelled_for_file(std::string_view value) {
  std::string text;
  for (const char letter : value) text += letter == '%' ? "%%" : letter == '\n' ? "\n    " : std::string(1, letter);
  return text;
}

int list_settings(const Invocation& in) {
  const bool defaults = in.has("--defaults");
  const Settings settings =
      defaults ? Settings({{"AIRFLOW_HOME", in.settings().home()}, {"AIRFLOW_CONFIG", "/dev/null"}}) : in.settings();
  const std::optional<std::string> only = in.find("--section");
  const auto all = settings.keys();
  if (only && !all.contains(*only)) fail_no_section(settings, *only);

  for (const auto& [section, keys] : all) {
    if (only && section != *only) continue;
    fmt::print("[{}]\n", section);
    for (const std::string& key : keys) {
      if (in.has("--include-sources")) fmt::print("# Source: {}\n", settings.source(section, key));
      if (in.has("--include-env-vars") || defaults) {
        fmt::print("# Variable: AIRFLOW__{}__{}\n", upper(section), upper(key));
      }
      for (const std::string& line : split(key + " = " + spelled_for_file(settings.text(section, key)), '\n')) {
        fmt::print("{}{}\n", in.has("--comment-out-everything") || defaults ? "# " : "", line);
      }
    }
    fmt::print("\n");
  }
  return 0;
}

std::string_view what_it_stops(Use use) {
  switch (use) {
    case Use::Any:
      return "everything";
    case Use::DagFiles:
    case Use::DagsFolder:
      return "loading";
    case Use::Database:
    case Use::Home:
      return "the home";
    case Use::Tasks:
      return "tasks";
    case Use::Service:
      return "the service";
    case Use::Celery:
      return "Celery";
    case Use::Server:
      break;
  }
  return "the server";
}

int describe_settings(const Invocation& in) {
  std::map<std::pair<std::string, std::string>, Json> described;
  const auto describe = [&](SettingName name, std::string_view support, std::string_view detail) -> Json& {
    return described[{std::string(name.section), std::string(name.key)}] = {
               {"section", name.section}, {"key", name.key}, {"support", support},
               {"accepted", ""},          {"stops", ""},     {"detail", detail}};
  };
  for (const KnownSetting& setting : known_settings()) {
    Json& row = describe({setting.section, setting.key}, setting.instead ? "refused" : "works",
                         setting.instead ? setting.instead : "");
    row["stops"] = what_it_stops(setting.needed_for);
    if (setting.accepted) row["accepted"] = setting.accepted;
  }
  for (const InertSettings& group : inert_settings()) {
    for (const std::string& key : split(group.keys, ' ')) describe({group.section, key}, "no effect", group.reason);
  }
  for (const auto& [later, earlier] : renamed_settings()) {
    describe(earlier, "renamed", fmt::format("[{}] {}", later.section, later.key));
  }
  std::vector<Json> rows;
  rows.reserve(described.size());
  for (auto& [name, row] : described) rows.push_back(std::move(row));
  print_rows(in, rows);
  return 0;
}

/// Had there been a refused setting, the subcommand would not have started.
int lint_settings(const Invocation& /*in*/) {
  fmt::print("No setting is refused\n");
  return 0;
}

}  // namespace

void add_config_commands(Subcommands& commands) {
  commands.push_back({"config describe",
                      "Say whether each of Airflow's settings works, is refused or has no effect",
                      {output_option()},
                      describe_settings});
  commands.push_back({"config lint", "Name every setting that would stop the service", {}, lint_settings});
  commands.push_back({"config get-value",
                      "Print one setting",
                      {argument("section", "Such as core"), argument("option", "Such as dags_folder")},
                      get_setting});
  commands.push_back(
      {"config list",
       "Print every setting, in the form of airflow.cfg",
       {option("--section", "Only this section"), flag("-s,--include-sources", "Say where each value comes from"),
        flag("-V,--include-env-vars", "Name each setting's environment variable"),
        flag("-c,--comment-out-everything", "Put # before each setting"),
        flag("-a,--defaults", "Print the defaults, commented out, to start an airflow.cfg from"),
        flag("-p,--exclude-providers", "Accepted as in Airflow; providers add no settings"),
        choice("--color", "Accepted as in Airflow; there is no colour", {"auto", "on", "off"}),
        refused("-d,--include-descriptions", "see docs/settings.md"),
        refused("-e,--include-examples", "see docs/settings.md")},
       list_settings});
}

}  // namespace etesian::cli
