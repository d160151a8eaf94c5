#include "executor/programs.hpp"

#include "config/user_json.hpp"
#include "loader/cpp_document.hpp"
#include "loader/cpp_front_end.hpp"
#include "process/python.hpp"
#include "protocol/native_op.hpp"

namespace etesian {
namespace {

/// What a `needs` entry of the task's native form starts from. Null if it is missing.
Json needed_value(const NeededOutput& need, const Launch& launch, const Settings& settings, Store& store) {
  if (const auto& param = need.param) {
    const Json conf = parse_user_json(launch.run.conf).value();
    const bool is_overridden = conf.contains(*param) && settings.flag("core", "dag_run_conf_overrides_params");
    return (is_overridden ? conf : Json::parse(launch.dag->params.value())).value(*param, Json());
  }
  const std::vector<XCom> rows =
      store.find_xcoms({launch.run.dag_id, launch.run.run_id, need.task_id, -1, "return_value"});
  if (rows.empty()) return nullptr;
  Json value = parse_user_json(rows.front().value).value();
  if (!need.is_line || !value.is_string()) return value;
  Json parsed = Json::parse(value.get<std::string>(), nullptr, false);
  return parsed.is_discarded() ? value : parsed;
}

/// In the words of the library, which makes the same check for a C++ function.
std::optional<std::string> unmet_need(const NeededOutput& need, const Launch& launch, const Settings& settings,
                                      Store& store) {
  Json value = needed_value(need, launch, settings, store);
  for (const std::string& member : need.path) value = value.is_object() ? value.value(member, Json()) : Json();
  const bool fits =
      need.json.empty() || need.json == value.type_name() || (need.json == "integer" && value.is_number_integer());
  if (value.is_null() ? need.may_be_missing : fits) return std::nullopt;
  const std::string text = to_text(value);
  const std::string found = value.is_null()     ? "missing"
                            : value.is_array()  ? "a list"
                            : value.is_object() ? "an object"
                            : text.size() > 80  ? "a long string"
                                                : fmt::format("the {} {}", value.type_name(), text);
  const std::string source = need.param ? fmt::format("param '{}'", *need.param)
                                        : fmt::format("XCom 'return_value' of task '{}'", need.task_id);
  return fmt::format("task '{0}' cannot read {1} from {2}: {3} is {4} where {1} is needed", launch.task->task_id,
                     need.type, source, need.path.empty() ? "it" : fmt::format("its {}", fmt::join(need.path, ".")),
                     found);
}

}  // namespace

Launch as_loaded_now(Launch launch, JobResult loaded, const Settings& settings) {
  const std::string& task_id = launch.task->task_id;
  for (Json& document : loaded.dags) {
    if (document.at("dag_id") != launch.dag->dag_id) continue;
    complete_cpp_document(document, settings);
    for (const Json& task : document["tasks"]) {
      if (task.at("task_id") != task_id) continue;
      const std::string native = to_text(task.at("native"));
      const auto params = optional_member<std::string>(document, "params");
      if (native == launch.dag->require(task_id).native && params == launch.dag->params) return launch;
      const auto dag = std::make_shared<Dag>(*launch.dag);
      Task& own = dag->tasks[dag->positions.at(task_id)];
      own.native = native;
      own.native_kind = task["native"].at("kind");
      dag->params = params;
      launch.dag = dag;
      return launch;
    }
  }
  throw Failure(
      loaded.error.value_or(fmt::format("DAG '{}' no longer has the task '{}'", launch.dag->dag_id, task_id)));
}

std::optional<NativePlan> plan_for_cpp(const Launch& launch, const Path& file, const Settings& settings, Store& store,
                                       Requests& requests, const std::optional<TaskTest>& task_test, bool is_steady) {
  if (launch.callback || launch.task->resume || (task_test && (task_test->task_params || task_test->dry_run)))
    return std::nullopt;
  const Task& task = launch.dag->require(launch.task->task_id);
  if (task.native_kind == NativeKind::Program || !program_for(file, settings)) return std::nullopt;
  const auto failed = [](std::string why) { return NativePlan{Outcome{Ending::Failed, std::move(why)}}; };
  try {
    for (const NeededOutput& need : read_native_op(Json::parse(task.native)).needs) {
      if (auto fault = unmet_need(need, launch, settings, store)) return failed(std::move(*fault));
    }
  } catch (const StoreFailure&) {
    throw;
  } catch (const Failure& failure) {
    return failed("an XCom or the conf cannot be read: " + failure.diagnostic().cause);
  }
  if (!is_steady && find_plugin(settings)) return std::nullopt;
  return plan_native(launch, settings, store, requests, task_test.has_value());
}

}  // namespace etesian
