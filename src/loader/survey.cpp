#include "loader/survey.hpp"

#include "base/text.hpp"
#include "loader/helper_jobs.hpp"
#include "loader/schedule_hold.hpp"

namespace etesian {
namespace {

/// A new process costs as much as importing twenty small files.
constexpr size_t fewest_in_a_process = 50, most_in_a_process = 200;

LoadedFile surveyed_file(const Path& path, const JobResult& result, AirflowHistory& airflow, const Settings& settings) {
  LoadedFile loaded{{.path = path, .errors = result.errors, .warnings = result.warnings}};
  for (std::string text : result.dags) {
    Json document = Json::parse(text);
    add_schedule_hold(document, loaded.record, &airflow, settings);
    if (document.contains("schedule_hold")) text = to_text(document);
    const Result<DagPtr> dag = parse_dag(document, digest(text));
    if (dag) {
      loaded.dags.push_back({*dag, std::move(text)});
    } else {
      loaded.record.errors.push_back(dag.error());
    }
  }
  return loaded;
}

/// One call of `survey_files`.
struct Survey {
  void run() {
    for (size_t at = 0; at < files.size(); ++at) {
      if (files.size() >= fewest_files_to_share && files[at].extension() == ".py") {
        waiting.insert(at);
      } else {
        load_alone(at);
      }
    }
    for (size_t count = 0; count < processes; ++count) start_batch();
    loop.run_until([&] { return reported == files.size(); });
  }

  void load_alone(size_t at) {
    loader.load(files[at], [this, at](LoadedFile file) { deliver(at, std::move(file)); });
  }

  void deliver(size_t at, LoadedFile file) {
    file.record.inputs.clear();
    file.record.surroundings = "{}";
    early.emplace(at, std::move(file));
    for (; early.contains(reported); early.erase(reported++)) on_loaded(early.at(reported));
  }

  void start_batch() {
    const size_t share = (waiting.size() + processes - 1) / processes;
    const size_t fewest = std::min(fewest_in_a_process, (files.size() + processes - 1) / processes);
    const size_t size = std::min({std::max(share, fewest), most_in_a_process, waiting.size()});
    if (size == 0) return;
    std::vector<size_t> batch;
    Names paths;
    while (batch.size() < size) paths.push_back(files[batch.emplace_back(waiting.extract(waiting.begin()).value())]);
    const Duration patience = import_time_limit(settings).value_or(std::chrono::hours(1));
    const JobPayload job = make_payload(JobKind::Survey, paths.front(), settings, SurveyDetails{paths, patience});
    // The job starts no file after `patience`, and gives up on one after as long again.
    const Duration limit = 2 * patience + std::chrono::seconds(5);
    runners.start_transient("survey", {.python = job, .limit = limit},
                            {[this, batch](const JobResult& result) { finish_batch(batch, result.files); }});
  }

  /// With null `results` the process was lost, and nothing says which file was to blame.
  void finish_batch(const std::vector<size_t>& batch, const Json& results) {
    const size_t answered = results.is_null() ? batch.size() : std::min(results.size(), batch.size());
    waiting.insert(batch.begin() + static_cast<std::ptrdiff_t>(answered), batch.end());
    start_batch();
    for (size_t at = 0; at < answered; ++at) {
      if (results.is_null() || results.at(at).is_null()) {
        load_alone(batch[at]);
      } else {
        deliver(batch[at], surveyed_file(files[batch[at]], results.at(at).get<JobResult>(), airflow, settings));
      }
    }
  }

  EventLoop& loop;
  const Settings& settings;
  Runners& runners;
  Loader& loader;
  AirflowHistory& airflow;
  const std::vector<Path>& files;
  const std::function<void(const LoadedFile&)>& on_loaded;
  size_t processes = static_cast<size_t>(settings.integer("dag_processor", "parsing_processes"));
  std::set<size_t> waiting;
  std::map<size_t, LoadedFile> early;
  size_t reported = 0;
};

}  // namespace

void survey_files(EventLoop& loop, const Settings& settings, Runners& runners, Loader& loader, AirflowHistory& airflow,
                  const std::vector<Path>& files, const std::function<void(const LoadedFile&)>& on_loaded) {
  Survey{loop, settings, runners, loader, airflow, files, on_loaded}.run();
}

}  // namespace etesian
