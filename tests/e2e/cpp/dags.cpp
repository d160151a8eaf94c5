// The DAGs of the end-to-end tests of C++, in one program so that it is compiled once.
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <etesian/etesian.hpp>
#include <fstream>
#include <iostream>

using namespace etesian;
using Texts = std::vector<std::string>;

void note(const std::string& file, const std::string& line) {
  std::ofstream(std::getenv("OUT") + ("/" + file), std::ios::app) << line << "\n";
}

Task<std::string> write_out(const std::string& id, const Text& text) {
  return bash(id, "echo \"$TEXT\" >> $OUT/" + id, {.env = {{"TEXT", text}}});
}

struct Batch {
  Texts files;
  std::optional<double> share;
};
ETESIAN_MEMBERS(Batch, files, share);

void describe_run(Context& context, int limit) {
  const Connection db = context.connection("db");
  std::cout << "password " << db.password << "\n";
  note("context", context.dag_id() + " " + context.task_id() + " " + context.ds() + " " + std::to_string(limit) + " " +
                      context.variable("stage") + " " + db.host + " " + std::to_string(*db.port) + " " +
                      db.extra["mode"].as<std::string>() + " " + context.conf()["who"].as<std::string>());
  context.set_variable("written", "東京");
  context.push("rows", 7);
}

Dag reads_context() {
  Dag dag("reads_context");
  const Output<int> limit = dag.param("limit", 3);
  dag.add(task("describe", describe_run, limit)) >>
      dag.add(write_out("shown", limit + " {{ ti.xcom_pull('describe', key='rows') }} ${" + limit + "}"));
  return dag;
}

void record_event(Context& context) { note("events", context.task_id() + ": " + context.error()); }

void crash() {
  std::cout << "last words\n";
  std::raise(SIGSEGV);
}

void fail_once(Context& context) {
  if (context.try_number() == 1) throw std::runtime_error("not yet");
}

void hang() {
  if (std::system("sleep 600 &") == 0) pause();
}

Dag endings() {
  Dag dag("endings", {.defaults = {.on_failure = {record_event}, .retry_delay = 0s},
                      .on_failure = {[](Context&) { note("events", "the run failed"); }}});
  dag.add(task("crashes", crash));
  dag.add(task("exits", [] { std::exit(0); }));
  dag.add(task("retried", fail_once).with({.on_retry = {record_event}, .retries = 1}));
  dag.add(task("fatal", [] { throw Fatal("revoked"); }).with({.retries = 5}));
  dag.add(task("skips", [] { throw Skip("no rows"); }).with({.on_skipped = {record_event}}));
  dag.add(task("hangs", hang).with({.execution_timeout = 200ms}));
  dag.add(task("fine", [] {}));
  return dag;
}

Dag bad_xcoms() {
  Dag dag("bad_xcoms", {.defaults = {.trigger_rule = TriggerRule::all_done}});
  const Output<int> word = dag.add(bash<int>("word", "echo ten"));
  const Output<int> absent = dag.add(bash<int>("absent", "exit 99"));
  const auto take = [](int) {};
  dag.add(task("function_of_word", take, word));
  dag.add(task("function_of_absent", take, absent));
  dag.add(write_out("bash_of_word", word));
  dag.add(write_out("bash_of_absent", absent));
  dag.add(task(
      "tolerant", [](std::optional<int> number) { note("tolerant", number ? "some" : "none"); }, absent));
  return dag;
}

Dag mapping() {
  Dag dag("mapping");
  const auto list = [](int count) { return Batch{count == 2 ? Texts{"a b", "ç'd"} : Texts(count, "x"), {}}; };
  const Output<Batch> batch = dag.add(task("list", list, dag.param("count", 2)));
  const auto lengths = dag.add(expand(batch->files, [](Output<std::string> file) {
    return bash<int>("measure", "printf %s \"$FILE\" | wc -c", {.env = {{"FILE", file}}});
  }));
  const auto products = dag.add(expand(lengths, std::vector{1, 10}, [](Output<int> length, Output<int> factor) {
    return task("scale", std::multiplies<int>(), length, factor);
  }));
  dag.add(write_out("reduced", products.as_json() + " " + lengths.as_json()));
  dag.add(expand(batch->files, std::vector{1, 2},
                 [](Output<std::string> file, Output<int> copy) { return write_out("pairs", file + copy); }));
  return dag;
}

Dag needs_jinja() {
  Dag dag("needs_jinja");
  const auto one = dag.add(expand(std::vector{4}, [](Output<int> n) { return task("one", std::negate<int>(), n); }));
  const auto batch = dag.add(bash<Batch>("batch", R"(echo '{"files": [], "share": 0.5}')"));
  dag.add(write_out("looped", "{% for n in range(2) %}{{ n }}{% endfor %} " + one + " " + batch->share + " run.sh"));
  const Text yes = "{% if true %}{% endif %}";
  dag.add(file_sensor("file", yes + "/bin/sh"));
  dag.add(time_sensor("time", yes + "2020-01-01T00:00:00Z"));
  dag.add(trigger_dag("trigger", yes + "same", {.logical_date = "{{ ds }}"})) >>
      dag.add(external_sensor("external", yes + "same",
                              {.sensor = {.poke_interval = 0s, .soft_fail = true, .timeout = 0s}}));
  return dag;
}

Dag sensing() {
  Dag dag("sensing", {.is_paused_upon_creation = false, .schedule = "@once", .start_date = "2024-03-05"});
  const auto poke = [](Context& context) {
    note("pokes", std::to_string(getpid()));
    return context.find_variable("batch");
  };
  const auto batch = dag.add(sensor("variable", {.mode = SensorMode::reschedule, .poke_interval = 50ms}, poke));
  dag.add(file_sensor("file", "{{ var.value.out }}/" + batch, {.sensor = {.poke_interval = 50ms}})) >>
      dag.add(time_sensor("settled", 1min)) >> dag.add(latest_only("latest")) >>
      dag.add(trigger_dag("trigger", "triggered", {.conf = {{"name", batch}, {"n", 2}}, .wait_for_completion = true}));
  dag.add(sensor("gives_up", {.poke_interval = 10ms, .soft_fail = true, .timeout = 20ms}, [] { return false; }));
  return dag;
}

Dag retried_sensor() {
  Dag dag("retried_sensor");
  const auto poke = [](Context& context) {
    note("tries", std::to_string(context.try_number()));
    const bool has_poked = context.find_variable("has_poked").has_value();
    if (has_poked && context.try_number() == 1) throw std::runtime_error("a passing fault");
    context.set_variable("has_poked", "yes");
    return false;
  };
  dag.add(sensor("wait", {.mode = SensorMode::reschedule, .poke_interval = 50ms, .timeout = 3s}, poke)
              .with({.retries = 2, .retry_delay = 3s}));
  return dag;
}

Dag triggered() {
  Dag dag("triggered", {.is_paused_upon_creation = false});
  dag.add(task("show", [](Context& context) { note("conf", context.conf().json()); }));
  return dag;
}

Dag outlives() {
  Dag dag("outlives", {.is_paused_upon_creation = false, .schedule = "@once", .start_date = "2024-03-05"});
  const auto work = [](Context& context) {
    note("starts", "started");
    while (!std::ifstream(std::getenv("OUT") + std::string("/go"))) usleep(10'000);
    return context.variable("answer");
  };
  dag.add(write_out("answer", dag.add(task("work", work))));
  return dag;
}

// test_languages.py has this DAG in Python and in YAML.
Dag same() {
  Dag dag("same", {.defaults = {.owner = "data", .retries = 1, .retry_delay = 30s},
                   .schedule = "0 9 * * *",
                   .start_date = "2024-01-01",
                   .tags = {"b", "a"},
                   .timezone = "Asia/Tokyo"});
  const auto step = dag.param("step", 100);
  const auto create = dag.add(bash<int>("create", "echo 10"));
  const auto add = dag.add(task("add", std::plus<int>(), create, step));
  Group sizes = dag.group("sizes");
  sizes.add(write_out("big", add + " is big"));
  sizes.add(write_out("small", add + " is small").with({.priority_weight = 5}));
  const auto choose = [](int value) { return value > 100 ? "sizes.big" : "sizes.small"; };
  const Node join = dag.add(empty_task("join").with({.trigger_rule = TriggerRule::none_failed_min_one_success}));
  dag.add(branch("choose", choose, add)) >> sizes >> join;
  const auto doubled = [](Output<int> value) { return task("double", std::multiplies<int>(), value, 2); };
  const Node mapped = dag.add(expand(std::vector{1, 2}, doubled));
  join >> together(mapped, dag.add(short_circuit("stop", [] { return false; }))) >>
      dag.add(empty_task("never").with({.trigger_rule = TriggerRule::all_done}));
  return dag;
}

Dag relay() {
  Dag dag("relay_cpp", {.is_paused_upon_creation = false, .schedule = "@once", .start_date = "2024-03-05"});
  dag.add(external_sensor("wait", "relay_python", {.task_ids = {"work"}})) >>
      dag.add(task("work", [] { note("relay", "cpp"); }));
  return dag;
}

/// Each child asks without end, and is killed at some point of a request.
void read_beside_children(Context& context) {
  for (int round = 0; round < 20; ++round) {
    const pid_t child = fork();
    while (child == 0 && context.variable("other") == "theirs") {
    }
    if (child == 0) _exit(1);
    note("read", context.variable("own"));
    usleep(1000);
    kill(child, SIGKILL);
    waitpid(child, nullptr, 0);
    note("read", context.variable("own"));
  }
}

Dag forks() {
  Dag dag("forks");
  dag.add(task("read", read_beside_children));
  return dag;
}

// What it builds depends on $OUT/word, which its own first task writes from the conf.
Dag rereads() {
  const std::string out = std::getenv("OUT") != nullptr ? std::getenv("OUT") : "";
  std::string word = "old";
  std::ifstream(out + "/word") >> word;
  if (word == "slow") note("building", word);
  while (word == "slow" && !std::ifstream(out + "/go")) usleep(10'000);
  Dag dag("rereads", {.is_paused_upon_creation = false});
  const auto change = dag.add(bash("change", "echo {{ dag_run.conf['word'] }} > $OUT/word"));
  if (word != "gone") change >> dag.add(write_out("said", word + " " + dag.param("default", word)));
  return dag;
}

ETESIAN_DAGS(forks, reads_context, endings, bad_xcoms, mapping, needs_jinja, sensing, retried_sensor, triggered,
             outlives, same, relay, rereads);
