#include "loader/schedule_hold.hpp"

#include <fmt/format.h>

#include "base/shell_word.hpp"
#include "base/text.hpp"
#include "dag/finding.hpp"
#include "loader/discovery.hpp"
#include "loader/inputs.hpp"

namespace etesian {
namespace {

std::string_view difference_in_words(const std::string& difference) {
  if (difference == "schedule") return "only 2 runs a DAG that has no schedule argument daily";
  if (difference == "null_schedule") return "only 2 runs a DAG that has `schedule: null` daily; `none` is never run";
  if (difference == "catchup") return "only 2 has catchup on by default";
  if (difference == "start") return "they count its schedule from different times";
  return "they give its runs different dates";
}

Diagnostic unknown_dialect(const std::string& difference, const Path& file) {
  // Not .etesian-dialect, which would also change the dates of neighbours that have run, or have signs.
  const std::string choice = shell_word((file.parent_path() / default_dialect_file).string());
  return {.cause = fmt::format("nothing proves whether its dialect is that of Airflow 2 or 3, and {}",
                               difference_in_words(difference)),
          .fix = fmt::format(
              "run `echo 2 > {}` if that folder's unproven DAGs are for Airflow 1.10 or 2, or the same with 3", choice),
          .code = std::string(name_of(check::Code::AmbiguousDialect))};
}

/// Airflow 3's CLI writes an airflow.cfg wherever it finds none, and that spells out Airflow 3's dates.
std::optional<Diagnostic> dates_of_airflow_3(const Settings& settings, DagFile& file) {
  if (settings.source("dag_processor", "dag_bundle_config_list") != "airflow.cfg") return std::nullopt;
  Names keys, variables;
  for (const char* key : {"catchup_by_default", "create_cron_data_intervals"}) {
    if (settings.source("scheduler", key) != "airflow.cfg" || settings.text("scheduler", key) != "False") continue;
    const std::string variable = "AIRFLOW__SCHEDULER__" + upper(key);
    file.inputs[Inputs::for_environment(variable)] = "";
    keys.emplace_back(key);
    variables.push_back(variable + "=False");
  }
  if (keys.empty()) return std::nullopt;
  return Diagnostic{
      .cause = "its dialect is 2, but airflow.cfg was made by Airflow 3, whose defaults give runs other dates",
      .fix = fmt::format("remove {} from airflow.cfg and restart, or to keep Airflow 3's dates set {}",
                         fmt::join(keys, " and "), fmt::join(variables, " and ")),
      .code = std::string(name_of(check::Code::AmbiguousDialect))};
}

}  // namespace

void add_schedule_hold(Json& document, DagFile& file, AirflowHistory* airflow, const Settings& settings) {
  const auto dag_id = member_or<std::string>(document, "dag_id");
  const auto difference = optional_member<std::string>(document, "dialect_difference");
  const auto kind = member_or<std::string>(member_or(document, "schedule", Json::object()), "kind", "none");
  const bool has_schedule = kind != "none" || !member_or<Json>(document, "triggered_by").is_null();
  if (!has_schedule && !difference) return;
  // Airflow's history comes first, since importing it settles the dialect too.
  std::optional<Diagnostic> hold = airflow != nullptr ? airflow->hold_of(dag_id) : std::nullopt;
  if (hold) hold->code = name_of(check::Code::UnimportedHistory);
  if (!hold && difference) hold = unknown_dialect(*difference, file.path);
  const bool repeats = kind != "none" && kind != "once" && kind != "continuous";
  if (!hold && repeats && member_or(document, "dialect", 3) == 2) hold = dates_of_airflow_3(settings, file);
  if (!hold) return;
  hold->where = {member_or<std::string>(document, "file"), member_or(document, "line", 0)};
  hold->cause = fmt::format("DAG '{}' gets no scheduled or backfill run: {}", dag_id, hold->cause);
  document["schedule_hold"] = *hold;
  file.warnings.push_back(std::move(*hold));
}

}  // namespace etesian
