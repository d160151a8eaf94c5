#include "scheduler/listeners.hpp"

#include "base/text.hpp"
#include "core/listeners.hpp"
#include "executor/helper_job.hpp"
#include "runner/output.hpp"
#include "store/assets.hpp"
#include "store/listeners.hpp"

#include "jobs/persist.hpp"

namespace etesian {
namespace {

/// Gives the hooks that the job found, and logs what the plugins raised.
std::optional<Names> read_hooks(const Result<JobResult>& result) {
  if (!result) {
    log_event("ERROR", fmt::format("The plugins' listeners failed: {}", trim(to_string(result.error()))));
    return std::nullopt;
  }
  for (const Diagnostic& fault : result->warnings) log_event("ERROR", trim(to_string(fault)));
  return result->hooks;
}

bool has_plugin_files(const Settings& settings) {
  std::error_code missing;
  return !std::filesystem::is_empty(settings.path("core", "plugins_folder"), missing) && !missing;
}

}  // namespace

Listeners::Listeners(Toolkit& toolkit) : kit_(toolkit), hooks_(listened_hooks(toolkit.store)) {
  const Result<JobResult> result = run_helper_job(kit_, job_for(Json::array({Json::array({"on_starting", nullptr})})));
  // A home with no plugins may well have no Python either.
  if (!result && hooks_.empty() && !has_plugin_files(kit_.settings)) return;
  const Names found = read_hooks(result).value_or(hooks_);
  if (std::exchange(hooks_, found) != found) {
    Transaction transaction(kit_.store);
    put_listened_hooks(kit_.store, hooks_);
    transaction.commit();
  }
  const auto needs_looks = [](const std::string& hook) {
    return hook.find("asset") != std::string::npos || hook.find("dataset") != std::string::npos ||
           hook.ends_with("import_error");
  };
  if (std::ranges::none_of(hooks_, needs_looks)) return;
  last_event_ = kit_.store.last_asset_event_id();
  news();
  looks_ = kit_.loop.every(std::chrono::milliseconds(500), [this] { persist(kit_.loop, [this] { look(); }); });
}

JobPayload Listeners::job_for(const Json& events) const {
  return make_payload(JobKind::Listen, "", kit_.settings, ListenDetails{events});
}

Json Listeners::news() {
  // All is read before anything is noted as told, since a read can fail.
  const std::vector<KnownAsset> assets = known_assets(kit_.store, last_asset_);
  const std::vector<KnownAlias> aliases = known_aliases(kit_.store, last_alias_);
  const auto updates =
      kit_.store.database().all<AssetEvent>("asset_event WHERE id > ? AND is_test = 0 ORDER BY id", last_event_);
  const auto files = kit_.store.database().all<DagFile>("dag_file WHERE errors <> '[]' ORDER BY path");

  Json events = Json::array();
  const auto add = [&](const char* hook, const char* older_name, const Json& subject) {
    if (listens(hooks_, hook) || listens(hooks_, older_name)) events.push_back(Json::array({hook, subject}));
  };
  for (const KnownAsset& asset : assets) {
    add("on_asset_created", "on_dataset_created", AssetRef{asset.name, asset.uri, {}, asset.group, asset.extra});
    last_asset_ = asset.id;
  }
  for (const KnownAlias& alias : aliases) {
    add("on_asset_alias_created", "", alias.name);
    last_alias_ = alias.id;
  }
  for (const AssetEvent& event : updates) {
    add("on_asset_changed", "on_dataset_changed", AssetRef{event.name, event.uri, {}, event.group, event.asset_extra});
    last_event_ = event.id;
  }
  const std::map<std::string, Instant> before = std::exchange(broken_, {});
  for (const DagFile& file : files) {
    broken_[file.path] = file.loaded_at;
    const auto known = before.find(file.path);
    if (known != before.end() && known->second == file.loaded_at) continue;
    add(known == before.end() ? "on_new_dag_import_error" : "on_existing_dag_import_error", "",
        {{"filename", file.path}, {"stacktrace", to_string(file.errors.front())}});
  }
  return events;
}

void Listeners::look() {
  if (is_telling_) return;
  const Json events = news();
  if (events.empty()) return;
  is_telling_ = true;
  run_helper_job(kit_.loader, kit_.runners, job_for(events), [this](const Result<JobResult>& result) {
    is_telling_ = false;
    read_hooks(result);
  });
}

void Listeners::tell_of_stop() {
  const bool has_looked = std::exchange(looks_, nullptr) != nullptr;
  kit_.loop.run_until([&] { return !is_telling_; });
  Json events = has_looked ? news() : Json::array();
  if (listens(hooks_, "before_stopping")) events.push_back(Json::array({"before_stopping", nullptr}));
  if (!events.empty()) read_hooks(run_helper_job(kit_, job_for(events)));
}

Names hooks_for_test(Toolkit& toolkit) {
  if (!has_plugin_files(toolkit.settings)) return {};
  return read_hooks(run_helper_job(toolkit, make_payload(JobKind::Listen, "", toolkit.settings))).value_or(Names{});
}

}  // namespace etesian
