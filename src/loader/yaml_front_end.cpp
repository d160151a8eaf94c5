#include "loader/yaml_front_end.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "config/code_root.hpp"
#include "dag/dag.hpp"
#include "loader/discovery.hpp"
#include "loader/inputs.hpp"
#include "process/python.hpp"
#include "yaml/native.hpp"
#include "yaml/wire.hpp"

namespace etesian {
namespace {

yaml::Surroundings surroundings_of(const Path& file, const Settings& settings) {
  const std::string zone = settings.default_time_zone().name();
  return {.environment = settings.environment(),
          .defaults_root = code_root(file, settings),
          .default_zone = zone.starts_with("Fixed/UTC") ? zone.substr(9, 6) : zone};
}

/// Cluster policies may change any DAG, and plugins any task. Only Python can run them.
std::optional<Path> find_hook(Reading& reading) {
  const auto depend_on = [&](const Path& path) { reading.depend_on(Inputs::for_path(path)); };
  const std::optional<Path> policies = find_policies(reading.file(), reading.settings(), depend_on);
  return policies ? policies : find_plugin(reading.settings(), depend_on);
}

/// What the engine alone makes of a file.
struct NativeLoad {
  JobResult result{.dags = Json::array()};
  /// For each DAG that is left to Python, the error to report if no Python is installed.
  std::vector<Diagnostic> left;
  std::set<std::string> moving_starts;
  /// By DAG, for those that were written for dag-factory.
  std::map<std::string, Location> null_schedules;

  void leave(const Location& where, const std::string& who, const std::string& what) {
    left.push_back({where, fmt::format("{} needs Python for {}, and there is none", who, what),
                    "put a python3 that has etesian installed on the PATH, or set [etesian] python"});
  }
};

NativeLoad load_natively(Reading& reading) {
  NativeLoad load;
  const Path file = reading.file();
  const Settings& settings = reading.settings();
  yaml::Surroundings surroundings = surroundings_of(file, settings);
  surroundings.note = [&](const std::string& input) { reading.depend_on(input); };
  reading.depend_on(Inputs::for_scripts(file));
  const std::vector<Path> scripts = loader_scripts_for(file, settings);
  const std::optional<Path> hook = scripts.empty() ? find_hook(reading) : scripts.front();
  yaml::Definitions definitions = yaml::read_definitions(file, surroundings);
  for (const yaml::DagDefinition& dag : definitions.dags) {
    if (dag.has_moving_start) load.moving_starts.insert(dag.dag_id);
    if (dag.null_schedule && !dag.has_short_names) load.null_schedules[dag.dag_id] = *dag.null_schedule;
  }
  if (hook) {
    load.leave({file}, "the file", hook->string());
    return load;
  }
  load.result.errors = std::move(definitions.errors);
  load.result.warnings = std::move(definitions.warnings);
  for (const yaml::DagDefinition& dag : definitions.dags) {
    const auto ask = [&](const request::DialectGet& asked) { return reading.ask(asked).get<std::optional<int>>(); };
    yaml::KnownDialect known{.fixed = ask({dag.dag_id, file}),
                             .even_if_assumed = ask({.dag_id = dag.dag_id, .file = file, .even_if_assumed = true})};
    if (!known.fixed) known.folder_default = ask({.dag_id = dag.dag_id, .file = file, .default_ = true});
    try {
      load.result.dags.push_back(yaml::native_document(dag, known, settings, surroundings, load.result.warnings));
    } catch (const yaml::NeedsPython& need) {
      load.leave(need.where.file.empty() ? dag.where : need.where, fmt::format("DAG '{}'", dag.dag_id), need.what);
    } catch (const Failure& failure) {
      load.result.errors.push_back(failure.diagnostic());
    }
  }
  return load;
}

/// On Airflow 2, dag-factory runs a DAG with `schedule: null` daily. Its author may have meant that, or no runs.
void question_null_schedules(JobResult& result, const std::map<std::string, Location>& places) {
  Json kept = Json::array();
  for (Json& document : result.dags) {
    const auto place = places.find(member_or<std::string>(document, "dag_id"));
    const bool could_run_daily = place != places.end() && !member_or<Json>(document, "start_date").is_null() &&
                                 document.at("schedule").at("kind") == "none";
    if (could_run_daily && member_or(document, "dialect_is_assumed", false)) {
      document["dialect_difference"] = "null_schedule";
    } else if (could_run_daily && dialect_has(member_or(document, "dialect", 3), "omitted_schedule_is_daily")) {
      result.errors.push_back(
          {place->second,
           fmt::format("DAG '{}' has `schedule: null`, which dag-factory on Airflow 2 runs daily", place->first),
           "write `schedule: none` for no scheduled runs, or remove the key for daily ones"});
      continue;
    }
    kept.push_back(std::move(document));
  }
  result.dags = std::move(kept);
}

}  // namespace

void read_yaml(const std::shared_ptr<Reading>& reading) {
  const auto load = std::make_shared<NativeLoad>(load_natively(*reading));
  const auto finish = [reading, load](JobResult result) {
    for (Json& document : result.dags) {
      if (load->moving_starts.contains(document["dag_id"])) document["facts"]["moving_start_date"] = true;
    }
    question_null_schedules(result, load->null_schedules);
    reading->finish(std::move(result));
  };
  if (load->left.empty() || !installed_python(reading->settings())) {
    load->result.errors.insert(load->result.errors.end(), load->left.begin(), load->left.end());
    return finish(load->result);
  }
  reading->run({.python = reading->import_job()}, [reading, load, finish](JobResult result) {
    if (!result.dags.is_null()) return finish(std::move(result));
    // A module that hangs or crashes hides no DAG that the engine has built.
    load->result.errors.push_back(describe_loss(result, reading->file(), reading->settings()));
    finish(load->result);
  });
}

std::optional<Diagnostic> yaml_error_of(const std::string& dag_id, const std::string& file,
                                        const std::vector<Diagnostic>& errors) {
  if (errors.empty() || !(file.ends_with(".yml") || file.ends_with(".yaml"))) return std::nullopt;
  const Result<std::string> text = read_text_file(file);
  // By lines, since the file may not parse.
  int first = 0, last = 0, number = 0;
  for (const std::string& line : split(text ? *text : "", '\n')) {
    ++number;
    if (line.starts_with(dag_id + ":")) first = number;
    const bool starts_another = number > first && line.find_first_of(" \t\r#") != 0 && !line.empty();
    if (first > 0 && starts_another) break;
    last = number;
  }
  if (first == 0) return std::nullopt;
  const auto own = std::ranges::find_if(errors, [&](const Diagnostic& error) {
    return error.where.file == file && error.where.line >= first && error.where.line <= last;
  });
  return own != errors.end() ? *own : errors.front();
}

Json answer_yaml_read(const request::YamlRead& asked, const Settings& settings) {
  const Path file = asked.file;
  std::set<std::string> inputs{Inputs::for_scripts(file)};
  yaml::Surroundings surroundings = surroundings_of(file, settings);
  surroundings.note = [&](const std::string& input) { inputs.insert(input); };
  if (asked.environment) surroundings.environment = {asked.environment->begin(), asked.environment->end()};
  if (asked.defaults_root) surroundings.defaults_root = *asked.defaults_root;
  const Location caller{asked.script.value_or(""), asked.line};
  if (!asked.defaults.is_null()) surroundings.defaults = yaml::from_wire(asked.defaults, caller);
  const bool has_document = !asked.document.is_null();
  Json value =
      yaml::to_wire(has_document ? yaml::read_definitions(yaml::from_wire(asked.document, caller), surroundings)
                                 : yaml::read_definitions(file, surroundings));
  value["inputs"] = inputs;
  if (caller.file.empty()) {
    refresh_loader_scripts(code_root(file, settings), settings);
    value["scripts"] = loader_scripts_for(file, settings);
  } else {
    value["loads_itself"] = !has_document && is_found_beside(file, caller.file, settings);
  }
  return value;
}

}  // namespace etesian
