#include "server/metrics.hpp"

#include "ops/heartbeat.hpp"
#include "server/views.hpp"
#include "store/definitions.hpp"
#include "store/sources.hpp"
#include "store/statistics.hpp"

namespace etesian::api {
namespace {

/// A file's name need not be UTF-8, and a label must.
std::string as_utf8(const std::string& bytes) { return Json::parse(to_text(bytes)).get<std::string>(); }

class Exposition {
 public:
  using Labels = std::vector<std::pair<std::string_view, std::string>>;

  void gauge(std::string_view name, std::string_view help) {
    name_ = name;
    text += fmt::format("# HELP etesian_{0} {1}\n# TYPE etesian_{0} gauge\n", name, help);
  }

  template <class Number>
  void sample(Number value, const Labels& labels = {}) {
    Names pairs;
    for (const auto& [label, raw] : labels) {
      std::string escaped;
      for (const char letter : as_utf8(raw)) {
        if (letter == '\\' || letter == '"' || letter == '\n') escaped += '\\';
        escaped += letter == '\n' ? 'n' : letter;
      }
      pairs.push_back(fmt::format("{}=\"{}\"", label, escaped));
    }
    text += fmt::format("etesian_{}{} {}\n", name_, pairs.empty() ? "" : fmt::format("{{{}}}", fmt::join(pairs, ",")),
                        value);
  }

  /// Every state has a sample, so that none vanishes from a graph.
  template <Named State>
  void states(const CountByState& counts) {
    for (const std::string_view state : names_of(State{})) {
      const auto found = counts.find(std::string(state));
      sample(found == counts.end() ? 0 : found->second, {{"state", std::string(state)}});
    }
  }

  void spread(std::vector<Duration> delays) {
    if (delays.empty()) return;
    std::ranges::sort(delays);
    for (const auto& [statistic, percent] : {std::pair{"median", 50}, {"p95", 95}, {"max", 100}}) {
      sample(to_seconds(delays[(delays.size() - 1) * static_cast<size_t>(percent) / 100]), {{"statistic", statistic}});
    }
  }

  std::string text;

 private:
  std::string name_;
};

/// For each first try, the time from when the run started and its upstream tasks had ended.
void add_task_delays(Store& store, const Run& run, std::vector<Duration>& delays) {
  const DagPtr dag = store.dag(run.dag_id);
  const std::vector<TaskInstance> instances = store.tasks(run.key());
  std::map<std::string, Instant> ends;
  for (const TaskInstance& one : instances)
    ends[one.task_id] = std::max(ends[one.task_id], one.end_date.value_or(Instant::max()));
  for (const TaskInstance& one : instances) {
    const Task* task = dag ? dag->find(one.task_id) : nullptr;
    if (task == nullptr || one.try_number != 1 || one.reschedules > 0 || !one.start_date) continue;
    Instant ready = run.start_date.value();
    for (const int above : task->upstream) ready = std::max(ready, ends[dag->tasks[above].task_id]);
    if (ready <= *one.start_date) delays.push_back(*one.start_date - ready);
  }
}

void expose_delays(const Exchange& in, Exposition& out) {
  constexpr size_t enough_tasks = 2000;
  std::vector<Duration> run_delays, task_delays;
  for (const Run& run : runs_started_after(in.store(), in.scope, clock_now() - std::chrono::hours(1))) {
    run_delays.push_back(std::max(run.start_date.value() - run.run_after, Duration::zero()));
    if (task_delays.size() < enough_tasks) add_task_delays(in.store(), run, task_delays);
  }
  out.gauge("run_scheduling_delay_seconds",
            "From when a run was due to its start, for the latest runs of the past hour.");
  out.spread(std::move(run_delays));
  out.gauge("task_scheduling_delay_seconds", "From the end of a task's upstream tasks to its start, in those runs.");
  out.spread(std::move(task_delays));
}

void expose_pools(const Exchange& in, Exposition& out) {
  const std::vector<Pool> all = in.store().pools();
  std::map<std::string, PoolUse> uses = use_of_pools(in.store(), in.scope);
  out.gauge("pool_slots", "A pool's size; -1 is unlimited.");
  for (const Pool& pool : all) out.sample(pool.slots, {{"pool", pool.name}});
  out.gauge("pool_occupied_slots", "The slots that tasks hold.");
  for (const Pool& pool : all) out.sample(uses[pool.name].occupied(pool), {{"pool", pool.name}});
  out.gauge("pool_scheduled_slots", "The slots that ready tasks are waiting for.");
  for (const Pool& pool : all) out.sample(uses[pool.name].scheduled, {{"pool", pool.name}});
}

}  // namespace

Response get_metrics(Exchange& in) {
  const WorkTotals totals = count_work(in.store(), in.scope);
  Exposition out;
  const Heartbeat heartbeat = read_heartbeat(in.store(), in.settings());
  out.gauge("scheduler_up", "1 if the scheduler is running and can store its work.");
  out.sample(heartbeat.is_alive && heartbeat.can_store ? 1 : 0);
  expose_delays(in, out);
  out.gauge("dags", "DAGs that are loaded.");
  out.sample(totals.unpaused_dags, {{"state", "active"}});
  out.sample(totals.paused_dags, {{"state", "paused"}});
  out.gauge("dag_runs", "Stored runs.");
  out.states<RunState>(totals.runs);
  out.gauge("task_instances", "The task instances of running runs.");
  out.states<TaskState>(totals.instances_of_running_runs);
  out.gauge("callbacks", "Stored callbacks.");
  out.states<CallbackState>(totals.callbacks);
  expose_pools(in, out);
  out.gauge("import_errors", "Files that fail to load.");
  out.sample(page_of_broken_files(in.store(), in.scope, {}, {.limit = 0}).total);
  out.gauge("dag_file_load_seconds", "How long a file's last load took.");
  for (const FileLoadTime& file : file_load_times(in.store(), in.scope)) {
    out.sample(to_seconds(Duration(file.load_micros)), {{"file", relative_file(in, file.path)}});
  }
  return {.content_type = "text/plain; version=0.0.4; charset=utf-8", .body = std::move(out.text)};
}

}  // namespace etesian::api
