#include "scheduler/listeners.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "core/listeners.hpp"
#include "process/python.hpp"
#include "runner/output.hpp"
#include "store/assets.hpp"
#include "store/listeners.hpp"

#include "jobs/persist.hpp"
#include "store/sources.hpp"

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

/// Only the provider knows whether its settings switch it on, and it is asked if any of them is given.
bool mentions_openlineage(const Settings& settings) {
  const auto is_its_own = [](const auto& variable) { return variable.first.starts_with("OPENLINEAGE_"); };
  const auto is_given = [&](const char* key) { return !settings.find("openlineage", key).value_or("").empty(); };
  return std::ranges::any_of(settings.environment(), is_its_own) || is_given("transport") || is_given("config_path") ||
         is_given("config_conn_id");
}

}  // namespace

Listeners::Listeners(EventLoop& loop, const Settings& settings, Store& store, HelperJobs& helpers)
    : loop_(loop), store_(store), helpers_(helpers), hooks_(listened_hooks(store)) {
  const Result<JobResult> result =
      helpers_.run(JobKind::Listen, ListenDetails{Json::array({Json::array({"on_starting", nullptr})})});
  // A home with no plugins may well have no Python either.
  if (!result && hooks_.empty() && !find_plugin(settings)) return;
  const Names found = read_hooks(result).value_or(hooks_);
  if (std::exchange(hooks_, found) != found) {
    Transaction transaction(store_);
    put_listened_hooks(store_, hooks_);
    transaction.commit();
  }
  const auto needs_looks = [](const std::string& hook) {
    return hook.find("asset") != std::string::npos || hook.find("dataset") != std::string::npos ||
           hook.ends_with("import_error");
  };
  if (std::ranges::none_of(hooks_, needs_looks)) return;
  last_event_ = store_.last_asset_event_id();
  news();
  looks_ = loop_.every(std::chrono::milliseconds(500), [this] { persist(loop_, [this] { look(); }); });
}

Json Listeners::news() {
  // All is read before anything is noted as told, since a read can fail.
  const std::vector<KnownAsset> assets = known_assets(store_, last_asset_);
  const std::vector<KnownAlias> aliases = known_aliases(store_, last_alias_);
  const auto updates = real_asset_events_after(store_, last_event_);
  const auto files = broken_files(store_);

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
  helpers_.run(JobKind::Listen, nullptr, ListenDetails{events}, [this](const Result<JobResult>& result) {
    is_telling_ = false;
    read_hooks(result);
  });
}

void Listeners::tell_of_stop() {
  const bool has_looked = std::exchange(looks_, nullptr) != nullptr;
  loop_.run_until([&] { return !is_telling_; });
  Json events = has_looked ? news() : Json::array();
  if (listens(hooks_, "before_stopping")) events.push_back(Json::array({"before_stopping", nullptr}));
  if (!events.empty()) read_hooks(helpers_.run(JobKind::Listen, ListenDetails{events}));
}

Names hooks_for_test(HelperJobs& helpers, const Settings& settings) {
  if (!find_plugin(settings) && !mentions_openlineage(settings)) return {};
  return read_hooks(helpers.run(JobKind::Listen, nullptr)).value_or(Names{});
}

}  // namespace etesian
