#include "loader/survey.hpp"

#include "base/text.hpp"
#include "loader/schedule_hold.hpp"

namespace etesian {
namespace {

/// A new process costs as much as importing twenty small files.
constexpr size_t fewest_in_a_process = 50, most_in_a_process = 200;

LoadedFile surveyed_file(const Path& path, const JobResult& result, Toolkit& kit) {
  LoadedFile loaded{{.path = path, .errors = result.errors, .warnings = result.warnings}};
  for (std::string text : result.dags) {
    Json document = Json::parse(text);
    add_schedule_hold(document, loaded.record, kit.loader.inputs().airflow_history(), kit.settings);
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

class Survey {
 public:
  Survey(Toolkit& kit, const std::vector<Path>& files, const std::function<void(const LoadedFile&)>& on_loaded)
      : kit_(kit),
        files_(files),
        on_loaded_(on_loaded),
        processes_(static_cast<size_t>(kit.settings.integer("dag_processor", "parsing_processes"))) {}

  void run() {
    for (size_t at = 0; at < files_.size(); ++at) {
      if (files_.size() >= fewest_files_to_share && files_[at].extension() == ".py") {
        waiting_.insert(at);
      } else {
        load_alone(at);
      }
    }
    for (size_t count = 0; count < processes_; ++count) start_batch();
    kit_.loop.run_until([&] { return reported_ == files_.size(); });
  }

 private:
  void load_alone(size_t at) {
    kit_.loader.load(files_[at], [this, at](LoadedFile file) { deliver(at, std::move(file)); });
  }

  void deliver(size_t at, LoadedFile file) {
    file.record.inputs.clear();
    file.record.surroundings = "{}";
    early_.emplace(at, std::move(file));
    for (; early_.contains(reported_); early_.erase(reported_++)) on_loaded_(early_.at(reported_));
  }

  void start_batch() {
    const size_t share = (waiting_.size() + processes_ - 1) / processes_;
    const size_t fewest = std::min(fewest_in_a_process, (files_.size() + processes_ - 1) / processes_);
    const size_t size = std::min({std::max(share, fewest), most_in_a_process, waiting_.size()});
    if (size == 0) return;
    std::vector<size_t> batch;
    Names paths;
    while (batch.size() < size) paths.push_back(files_[batch.emplace_back(waiting_.extract(waiting_.begin()).value())]);
    const Duration patience = kit_.loader.time_limit().value_or(std::chrono::hours(1));
    const JobPayload job = make_payload(JobKind::Survey, paths.front(), kit_.settings, SurveyDetails{paths, patience});
    // The job starts no file after `patience`, and gives up on one after as long again.
    const Duration limit = 2 * patience + std::chrono::seconds(5);
    kit_.runners.start_transient("survey", {.python = job, .limit = limit},
                                 {[this, batch](const JobResult& result) { finish_batch(batch, result.files); }});
  }

  /// With null `results` the process was lost, and nothing says which file was to blame.
  void finish_batch(const std::vector<size_t>& batch, const Json& results) {
    const size_t answered = results.is_null() ? batch.size() : std::min(results.size(), batch.size());
    waiting_.insert(batch.begin() + static_cast<std::ptrdiff_t>(answered), batch.end());
    start_batch();
    for (size_t at = 0; at < answered; ++at) {
      if (results.is_null() || results.at(at).is_null()) {
        load_alone(batch[at]);
      } else {
        deliver(batch[at], surveyed_file(files_[batch[at]], results.at(at).get<JobResult>(), kit_));
      }
    }
  }

  Toolkit& kit_;
  const std::vector<Path>& files_;
  const std::function<void(const LoadedFile&)>& on_loaded_;
  size_t processes_;
  std::set<size_t> waiting_;
  std::map<size_t, LoadedFile> early_;
  size_t reported_ = 0;
};

}  // namespace

void survey_files(Toolkit& kit, const std::vector<Path>& files,
                  const std::function<void(const LoadedFile&)>& on_loaded) {
  Survey(kit, files, on_loaded).run();
}

}  // namespace etesian
