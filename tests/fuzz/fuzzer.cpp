// libFuzzer's way into every parser; $ETESIAN_PARSER says which. A parser may refuse its input in the way that its
// header promises. Any other exception is a fault, as is a broken promise below.
#include <sys/socket.h>

#include "../cpp/template/recorded_context.hpp"
#include "base/text.hpp"
#include "config/expansion.hpp"
#include "config/user_json.hpp"
#include "core/core.hpp"
#include "loader/requests.hpp"
#include "runner/python_job.hpp"
#include "timetable/cron.hpp"
#include "yaml/native.hpp"
#include "yaml/wire.hpp"

namespace etesian {
namespace {

using namespace std::chrono_literals;

/// The night on which New York's clocks go forward.
constexpr Instant today = std::chrono::sys_days(std::chrono::year(2024) / 3 / 10) + 6h;

/// Files are written in the current folder.
const Settings& default_settings() {
  static const Settings settings({{"AIRFLOW_HOME", std::filesystem::current_path() / "empty"}});
  return settings;
}

/// Takes a DAG through its first run, in which every attempt ends with `outcome`. Nothing is kept.
void run_briefly(const DagPtr& dag, const Outcome& outcome) {
  static Store store(":memory:", Sees::RealRuns);
  const Transaction abandoned(store.database());
  store.put_dag(dag, "{}");
  store.apply({.dags = {{.dag_id = dag->dag_id, .version = dag->version, .is_active = true}}});
  store.apply(decide(TriggerRun{.dag_id = dag->dag_id, .logical_date = today}, store, today).changes);
  Core core(store, {.nonce = "n"});
  store.apply(core.start(today).changes);
  for (int steps = 0; steps < 16; ++steps) {
    const std::optional<Step> step = core.advance(today);
    if (!step) return;
    store.apply(step->changes);
    for (const Launch& launch : step->launches)
      store.apply(core.attempt_ended(launch.attempt_id, outcome, today).changes);
  }
}

void fuzz_cron(std::string_view text) {
  if (!parse_cron(text)) return;
  static const TimeZone zone = find_time_zone("America/New_York").value();
  const auto timetable = make_timetable({{"kind", "cron_interval"}, {"expression", text}}, zone);
  if (!timetable) return;
  Instant last = today - 1us;
  for (const ScheduledRun& run : runs_between(**timetable, today, today + 24h * 800, 4)) {
    ensure(std::exchange(last, run.interval.start) < run.interval.start, "logical dates increase");
    ensure(run.interval.start < run.interval.end, "an interval has a length");
  }
  std::ignore = (*timetable)->manual_interval(today);
}

void fuzz_template(std::string_view text) {
  static const Json contexts =
      Json::parse(read_file(ETESIAN_SOURCE_DIR "/tests/conformance/tables/template_contexts.json").value());
  static templates::RecordedContext context(contexts.at("scheduled"));
  context.context.removed_names = text.size() % 2 == 0;
  context.context.dialect = context.context.removed_names ? 2 : 3;
  std::ignore = context.render(text);
}

void fuzz_settings(std::string_view text) {
  std::ignore = parse_instant(text);
  std::ignore = expand(std::string(text), {{"A", "$B$B"}, {"B", "b"}, {"C", "$C$C"}, {"HOME", "/home"}});
  if (const auto connection = parse_connection("c", text)) std::ignore = to_uri(*connection);
  if (const auto value = parse_user_json(text)) {
    const std::string written = to_python_text(*value);
    ensure(to_python_text(parse_user_json(written).value()) == written, "JSON is read back as it was written");
    std::ignore = python_str(*value);
  }
  // Such a key runs its value.
  if (lower(text).find("_cmd") != std::string::npos) return;
  write_file("airflow.cfg", text);
  try {
    const Settings settings({{"AIRFLOW_HOME", std::filesystem::current_path()}});
    for (const auto& [section, keys] : settings.keys()) {
      if (text.find(section) != std::string_view::npos) std::ignore = settings.section(section);
    }
  } catch (const Failure&) {
    return;
  }
}

void fuzz_document(std::string_view text) {
  Json document = Json::parse(text, nullptr, false);
  if (!document.is_object()) return;
  // The store would read it.
  document.erase("file");
  const Result<DagPtr> dag = parse_dag(document, "v");
  if (!dag) return;
  std::ignore = version_of(document, true);
  const auto is_wide = [](const Task& task) {
    return task.length && (task.length->literal > 20 || task.length->parts.size() > 0);
  };
  if (std::ranges::none_of((*dag)->tasks, is_wide))
    run_briefly(*dag, {.outcome = text.size() % 2 == 0 ? Ending::Success : Ending::Failed, .length = 2});
}

void take_request(Job& job) {
  static Store store(":memory:", Sees::RealRuns);
  static Requests requests(default_settings(), store);
  // These would read whatever path the input names.
  if (job.request().contains("file") || job.request().contains("folder")) return;
  const Transaction abandoned(store.database());
  const Reply reply = requests.answer(job.request());
  job.learn(reply.secrets);
  job.reply(reply.message);
}

void take_result(const Job& job) {
  static const DagPtr dag = parse_dag(Json::parse(R"({"format": 1, "dag_id": "d", "tasks": [
      {"task_id": "a", "retries": 1, "outlets": [{"alias": "x"}]}, {"task_id": "b", "upstream": ["a"], "length": {"task": "a"}}]})"),
                                      "v")
                                .value();
  const Outcome outcome = read_outcome(*job.result());
  if (outcome.length < 20) run_briefly(dag, outcome);
}

/// What a task sends goes through the runner's job, and on to the engine. The loop never runs, so nothing is killed.
void fuzz_protocol(std::string_view text) {
  EventLoop loop;
  RunnerContext context{loop, default_settings(), [](Job&) {}, [](Job&) {}};
  PythonJob job(context, "id", std::make_shared<Log>(), {JobKind::Attempt}, std::nullopt);
  auto [ours, theirs] = socket_pair();
  auto channel = std::make_unique<Channel>(loop, std::move(ours));
  Channel& reader = *channel;
  constexpr pid_t nobody = std::numeric_limits<pid_t>::max();
  const std::shared_ptr<Output> output = Output::follow(loop, make_pipe().first);
  // It keeps itself alive until it has read to the end.
  output->drain();
  job.start({std::move(channel), output, nobody});
  for (const std::string& line : split(text, '\n')) {
    send(theirs.get(), (line + '\n').data(), line.size() + 1, MSG_NOSIGNAL | MSG_DONTWAIT);
    reader.drain();
    if (job.result()) return take_result(job);
    // A `done` that waits for a sweep has dropped the channel.
    if (!context.exits.contains(nobody)) return;
    if (!job.request().is_null()) take_request(job);
  }
}

void fuzz_yaml(std::string_view text) {
  const Path file = std::filesystem::current_path() / "dags.yml";
  write_file(file, text);
  std::ignore = yaml::defines_dags(file, text);
  const yaml::Surroundings surroundings{.environment = {{"STAGE", "dev"}}, .defaults_root = file.parent_path()};
  yaml::Definitions definitions = yaml::read_definitions(file, surroundings);
  std::ignore = to_text(yaml::to_wire(definitions));
  for (const yaml::DagDefinition& dag : definitions.dags) {
    try {
      std::ignore =
          parse_dag(yaml::native_document(dag, {}, default_settings(), surroundings, definitions.warnings), "v");
    } catch (const yaml::NeedsPython&) {
      continue;
    } catch (const Failure&) {
      continue;
    }
  }
}

}  // namespace
}  // namespace etesian

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, size_t size) {
  using namespace etesian;
  static const auto parser =
      std::map<std::string, void (*)(std::string_view)>{{"cron", fuzz_cron},         {"template", fuzz_template},
                                                        {"settings", fuzz_settings}, {"document", fuzz_document},
                                                        {"protocol", fuzz_protocol}, {"yaml", fuzz_yaml}}
          .at(current_environment()["ETESIAN_PARSER"]);
  parser({bytes, size});
  return 0;
}
