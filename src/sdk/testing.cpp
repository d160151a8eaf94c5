#include "etesian/testing.hpp"

#include <mutex>
#include <tuple>

#include "sdk/session.hpp"

namespace etesian::inline v1 {
namespace detail {

/// What a TestRun has stored.
class TestEngine {
 public:
  std::shared_ptr<Graph> graph;
  TestOptions options;
  /// By task, key and map index.
  std::map<std::tuple<std::string, std::string, int>, std::string> xcoms;
  std::set<std::string> skipped;
  std::mutex answering;
};

namespace {

/// Answers for one instance of a task.
class TestAsker final : public Engine {
 public:
  TestAsker(std::shared_ptr<TestEngine> run, std::string task_id, int map_index)
      : run_(std::move(run)), task_id_(std::move(task_id)), map_index_(map_index) {}

  Json ask(const std::string& method, Json members) override {
    const std::scoped_lock lock(run_->answering);
    const auto text = [&](const char* name) { return members.at(name).get<std::string>(); };
    auto& variables = run_->options.variables;
    if (method == "variable.get") return variables.contains(text("key")) ? Json(variables[text("key")]) : Json();
    if (method == "connection.get") return connection(text("conn_id"));
    if (method == "xcom.get" || method == "xcom.results") {
      Json rows = Json::array();
      for (const auto& [place, stored] : run_->xcoms) {
        if (std::get<0>(place) != text("task_id") || std::get<1>(place) != text("key")) continue;
        rows.push_back(method == "xcom.get" ? Json{{"text", stored}} : Json(stored));
      }
      return rows;
    }
    if (method == "variable.set") variables[text("key")] = text("value");
    if (method == "xcom.set") run_->xcoms[{task_id_, text("key"), map_index_}] = text("text");
    return nullptr;
  }

 private:
  [[nodiscard]] Json connection(const std::string& conn_id) const {
    for (const Connection& one : run_->options.connections) {
      if (one.conn_id != conn_id) continue;
      return {{"conn_type", one.conn_type}, {"host", one.host},     {"login", one.login},
              {"password", one.password},   {"schema", one.schema}, {"port", one.port ? Json(*one.port) : Json()},
              {"extra", one.extra.json()}};
    }
    return nullptr;
  }

  std::shared_ptr<TestEngine> run_;
  std::string task_id_;
  int map_index_;
};

}  // namespace
}  // namespace detail

std::vector<Dag> registered_dags() {
  std::vector<Dag> dags;
  for (const detail::Maker& maker : detail::registered_makers()) {
    for (const Dag& dag : detail::make_dags(maker)) dags.push_back(dag);
  }
  return dags;
}

TestRun::TestRun(const Dag& dag, const TestOptions& options) : engine_(std::make_shared<detail::TestEngine>()) {
  engine_->graph = detail::Access::graph(dag);
  engine_->options = options;
}

Context TestRun::context(const Id& task_id, int map_index) const {
  using detail::Json;
  const TestOptions& options = engine_->options;
  const Json date = options.logical_date ? Json(*options.logical_date) : Json();
  const Json job{{"job", "attempt"},
                 {"task_id", engine_->graph->require(task_id).id},
                 {"map_index", map_index},
                 {"try_number", 1},
                 {"run",
                  {{"run_id", "test"},
                   {"conf", options.conf},
                   {"logical_date", date},
                   {"data_interval_start", date},
                   {"data_interval_end", date}}},
                 {"settings", {{"conf_overrides_params", true}, {"max_map_length", 1024}}}};
  const auto asker = std::make_shared<detail::TestAsker>(engine_, task_id.name, map_index);
  return Context(std::make_shared<detail::Session>(detail::Session{asker, engine_->graph, job}));
}

void TestRun::set_value(const Id& task_id, const Value& result) {
  if (engine_->graph->require(task_id).spec->lists.empty()) {
    engine_->xcoms[{task_id.name, detail::result_key, -1}] = result.json();
    return;
  }
  std::erase_if(engine_->xcoms, [&](const auto& xcom) { return std::get<0>(xcom.first) == task_id.name; });
  int map_index = 0;
  for (const Value& one : result.as<std::vector<Value>>()) {
    engine_->xcoms[{task_id.name, detail::result_key, map_index++}] = one.json();
  }
}

Value TestRun::call_task(const Id& task_id, int map_index) {
  const detail::PlacedTask& task = engine_->graph->require(task_id);
  const std::string name = "task " + detail::in_quotes(task.id);
  if (!task.spec->body) {
    throw BuildError(task_id.where, name + " is run by the engine, not by a C++ function", "give its result with set");
  }
  if (task.spec->lists.empty() != (map_index < 0)) {
    throw BuildError(task_id.where, name + (map_index < 0 ? " is mapped, and needs a map index" : " is not mapped"));
  }
  Context its_context = context(task_id, map_index);
  const std::optional<detail::Effects> effects = detail::call_once(task, its_context);
  if (!effects) throw ValueError(name + " would go on waiting");
  for (const detail::Json& xcom : effects->members.value("xcoms", detail::Json::array())) {
    engine_->xcoms[{task.id, xcom[0].get<std::string>(), map_index}] = xcom[1].get<std::string>();
  }
  for (const std::string& id : effects->members.value("skip", detail::Names{})) engine_->skipped.insert(id);
  return effects->result;
}

std::vector<std::string> TestRun::skipped() const { return {engine_->skipped.begin(), engine_->skipped.end()}; }

}  // namespace etesian::inline v1
