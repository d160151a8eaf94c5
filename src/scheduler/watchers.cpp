#include "scheduler/watchers.hpp"

#include "base/text.hpp"
#include "jobs/persist.hpp"
#include "ops/service_location.hpp"
#include "protocol/methods.hpp"
#include "runner/output.hpp"
#include "store/assets.hpp"
#include "store/queued_commands.hpp"

namespace etesian {
namespace {

std::vector<DagPtr> unpaused_consumers(Store& store) {
  std::vector<DagPtr> dags;
  for (const std::string& dag_id : unpaused_asset_consumers(store)) {
    if (DagPtr dag = store.dag(dag_id)) dags.push_back(std::move(dag));
  }
  return dags;
}

Path watcher_log(const Settings& settings, std::string name) {
  constexpr size_t longest = 200;
  if (name.size() > longest || name.find('/') != std::string::npos) name = digest(name);
  return settings.path("logging", "base_log_folder") / "watchers" / (name + ".log");
}

}  // namespace

Watchers::Watchers(EventLoop& loop, const Settings& settings, Store& store, DagSource& source, Inputs& inputs,
                   Runners& runners, HelperJobs& helpers, std::function<void()> on_queued)
    : loop_(loop),
      settings_(settings),
      store_(store),
      source_(source),
      inputs_(inputs),
      runners_(runners),
      helpers_(helpers),
      on_queued_(std::move(on_queued)),
      spool_(service_folder(settings) / "events") {}

void Watchers::tend() {
  try {
    post_events();
    const std::map<std::string, Watch> wanted = watches_for(unpaused_consumers(store_));
    std::erase_if(states_, [&](const auto& entry) {
      if (wanted.contains(entry.first)) return false;
      runners_.stop(entry.second.job_id);
      return entry.second.job_id.empty();
    });
    for (const auto& [key, watch] : wanted) {
      const State& state = states_[key];
      if (state.job_id.empty() && state.not_before <= std::chrono::steady_clock::now()) start(key, watch);
    }
  } catch (const StoreFailure&) {
    // The scheduler reports it, and the next call tries again.
    return;
  }
}

void Watchers::start(const std::string& key, const Watch& watch) {
  const WatcherDetails details{watch.watcher.classpath, watch.watcher.arguments, watch.assets, spool_};
  const JobSpec spec{.trigger = make_payload(JobKind::Watcher, source_.file_of(*watch.dag).path, settings_, details),
                     .log = watcher_log(settings_, watch.watcher.name),
                     .mask = inputs_.secrets()};
  const auto on_request = [this](const Json& request, const Respond& respond) {
    if (!request::is<request::WatcherEvent>(request)) return helpers_.answer(request, respond);
    persist(loop_, [this, respond] {
      post_events();
      respond(value_reply(nullptr));
    });
  };
  const auto on_result = [this, key, name = watch.watcher.name](const JobResult& result) { end(key, name, result); };
  states_[key].job_id = runners_.start_transient("watcher", spec, {on_result, on_request});
}

void Watchers::end(const std::string& key, const std::string& name, const JobResult& result) {
  State& state = states_.at(key);
  state.job_id.clear();
  if (result.outcome != Ending::Failed) {
    state.pause = {};
    return;
  }
  state.pause = std::clamp<Duration>(2 * state.pause, std::chrono::seconds(1), std::chrono::minutes(1));
  state.not_before = std::chrono::steady_clock::now() + state.pause;
  log_event("WARNING", fmt::format("The asset watcher '{}' failed, and starts again in {}: {}", name,
                                   describe(state.pause), result.error.value_or("")));
}

void Watchers::post_events() {
  std::set<Path> files;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(spool_, ignored)) {
    if (entry.path().extension() == ".json") files.insert(entry.path());
  }
  std::map<Path, Json> events;
  for (const Path& file : files) {
    const Result<std::string> text = read_file(file);
    // One that cannot be read stays for another try, or for someone to look at.
    if (Json event = Json::parse(text ? *text : "", nullptr, false); event.is_object()) events[file] = std::move(event);
  }
  if (events.empty()) return;
  Transaction transaction(store_);
  Instant sent_at = clock_now();
  std::vector<Path> posted, refused;
  for (const auto& entry : events) {
    const Path& file = entry.first;
    const Json& event = entry.second;
    const std::optional<Diagnostic> refusal = undo_if_refused(store_, [&] {
      int position = 0;
      for (const AssetRef& asset : event.at("assets").get<std::vector<AssetRef>>()) {
        queue_command(
            store_, fmt::format("event-{}-{}", file.stem().string(), ++position), sent_at += Duration(1),
            RecordAssetEvent{.name = asset.name.value(), .uri = asset.uri.value(), .extra = event.at("extra")});
      }
    });
    if (refusal) {
      log_event("ERROR",
                fmt::format("A watcher's event is set aside as {}.refused: {}", file.string(), refusal->cause));
    }
    (refusal ? refused : posted).push_back(file);
  }
  transaction.commit();
  for (const Path& file : posted) remove(file, ignored);
  for (const Path& file : refused) rename(file, file.string() + ".refused", ignored);
  // Nobody collects these answers. They are kept until the removal of their files is surely on disk.
  delete_answered_commands(store_, sent_at - std::chrono::minutes(5), "event-");
  on_queued_();
}

}  // namespace etesian
