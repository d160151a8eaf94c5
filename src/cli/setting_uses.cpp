#include "cli/setting_uses.hpp"

#include <string_view>
#include <utility>

#include "config/known_settings.hpp"
#include "runner/output.hpp"

namespace etesian::cli {
namespace {

Use use_of(const Subcommand& subcommand, const Invocation& in) {
  if (subcommand.name == "check") return in.has("path") ? Use::DagFiles : Use::DagsFolder;
  if (subcommand.name == "dags test") return in.has("--use-executor") ? Use::Service : Use::Tasks;
  constexpr std::pair<std::string_view, Use> uses[] = {
      {"python", Use::Any},
      {"config get-value", Use::Any},
      {"config lint", Use::Server},
      {"config list", Use::Any},
      // These two work for another subcommand, which has been checked.
      {"runner", Use::Any},
      {"task-api", Use::Any},
      {"tasks render", Use::Tasks},
      {"tasks test", Use::Tasks},
      {"dags backfill", Use::Service},
      {"scheduler", Use::Service},
      {"celery worker", Use::Celery},
      {"api-server", Use::Server},
      {"standalone", Use::Server},
  };
  for (const auto& [name, use] : uses) {
    if (name == subcommand.name) return use;
  }
  return Use::Home;
}

}  // namespace

void apply_settings(const Subcommand& subcommand, const Invocation& in) {
  // These work whatever airflow.cfg holds.
  if (subcommand.name == "version" || subcommand.name == "config describe") return;
  in.settings().require_support(use_of(subcommand, in));
  set_log_modes(in.settings());
}

}  // namespace etesian::cli
