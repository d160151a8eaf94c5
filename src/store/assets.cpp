#include "store/assets.hpp"

#include <algorithm>

#include "core/asset_rules.hpp"
#include "store/listing.hpp"

namespace etesian {
namespace {

/// The references of each DAG's newest version.
constexpr const char* newest_asset_uses = "asset_use AS used JOIN dag USING (dag_id, version)";
/// Of those, the ones of active DAGs that name an asset itself, and not an alias.
constexpr const char* direct_asset_uses =
    "asset_use used JOIN dag USING (dag_id, version) WHERE dag.is_active = 1 AND used.alias IS NULL";

/// A reference in a DAG's schedule, with the last event from before the DAG was scheduled on it.
struct AssetSubscription {
  std::optional<std::string> name, uri, alias;
  long long after_event = 0;
};
BOOST_DESCRIBE_STRUCT(AssetSubscription, (), (name, uri, alias, after_event))

/// AssetRef::names, for `used` and an event whose members are these expressions.
std::string use_names(std::string_view name, std::string_view uri, std::string_view aliases) {
  return fmt::format(
      "CASE WHEN used.alias IS NULL THEN coalesce(used.name, {0}) = {0} AND coalesce(used.uri, {1}) = {1}"
      " ELSE used.alias IN (SELECT value FROM json_each({2})) OR (used.follows_links = 1 AND used.alias IN"
      " (SELECT alias FROM asset_link WHERE name = {0} AND uri = {1} AND is_test = 0)) END",
      name, uri, aliases);
}

Names dags_using(Database& database, const char* role, const std::string& name, const std::string& uri,
                 const Names& aliases, const char* also) {
  return database.all<std::string>(
      fmt::format("SELECT DISTINCT dag_id FROM {} WHERE role = ?1 AND {} AND {} ORDER BY dag_id", newest_asset_uses,
                  use_names("?2", "?3", "?4"), also),
      role, name, uri, aliases);
}

/// A subquery with an AssetRef for each asset that meets `condition`. Where definitions differ, an outlet's that has an
/// extra gives the group and the extra.
std::string asset_definitions(std::string_view sees_tests, std::string_view condition) {
  return fmt::format(R"sql((SELECT name, uri, CAST(NULL AS TEXT) AS alias, "group", extra FROM (
        SELECT *, row_number() OVER (PARTITION BY name, uri ORDER BY weight) AS place FROM (
          SELECT name, uri, "group", extra,
                 CASE WHEN role = 'outlet' THEN 0 ELSE 1 END + CASE WHEN extra = '{{}}' THEN 2 ELSE 0 END AS weight
          FROM {} WHERE name IS NOT NULL AND uri IS NOT NULL AND is_active = 1
          UNION ALL SELECT name, uri, "group", extra, 4 FROM asset_link WHERE is_test <= {}
        ) AS mentions WHERE {}) AS ranked WHERE place = 1) AS definitions)sql",
                     newest_asset_uses, sees_tests, condition);
}

/// A subquery whose rows are KnownAssets.
const std::string& known_asset_rows() {
  static const std::string rows = fmt::format(R"sql((
      SELECT id, name, uri, created_at, coalesce("group", 'asset') AS "group", coalesce(extra, '{{}}') AS extra,
             CASE WHEN extra IS NULL THEN 0 ELSE 1 END AS is_active
      FROM asset LEFT JOIN {} USING (name, uri)) AS known)sql",
                                              asset_definitions("0", "1 = 1"));
  return rows;
}

Names active_dags_using(Store& store, const DagScope& scope, const char* role, const AssetRef& asset) {
  Names dag_ids = dags_using(store.database(), role, asset.name.value(), asset.uri.value(), {}, "is_active = 1");
  std::erase_if(dag_ids, [&](const std::string& dag_id) { return !scope.contains(dag_id); });
  return dag_ids;
}

void give_id(Database& database, const std::string& name, const std::string& uri, Instant now) {
  database.execute(
      "INSERT INTO asset VALUES ((SELECT coalesce(max(id), 0) + 1 FROM asset), ?, ?, ?) ON CONFLICT DO NOTHING", name,
      uri, now);
}

void give_id(Database& database, const std::string& alias) {
  database.execute(
      "INSERT INTO asset_alias VALUES ((SELECT coalesce(max(id), 0) + 1 FROM asset_alias), ?) ON CONFLICT DO NOTHING",
      alias);
}

}  // namespace

void Store::put_asset_uses(const Dag& dag) {
  // The DAG's row still names the version that this one replaces.
  const std::vector<AssetSubscription> earlier =
      dag.triggered_by ? database().all<AssetSubscription>(
                             fmt::format("{} WHERE dag_id = ? AND role = 'trigger'", newest_asset_uses), dag.dag_id)
                       : std::vector<AssetSubscription>{};
  const auto subscribed_after = [&](const AssetRef& ref) {
    const auto kept = std::ranges::find_if(earlier, [&](const AssetSubscription& one) {
      return one.name == ref.name && one.uri == ref.uri && one.alias == ref.alias;
    });
    if (kept != earlier.end()) return kept->after_event;
    // An update that is in its queue is owed to it, even if edits have dropped that asset and now bring it back.
    const auto first_queued = database().first<long long>(
        "SELECT id FROM asset_queue JOIN asset_event USING (name, uri) WHERE dag_id = ? AND timestamp >= created_at"
        " ORDER BY id LIMIT 1",
        dag.dag_id);
    return first_queued ? *first_queued - 1 : last_asset_event_id();
  };
  database().execute("DELETE FROM asset_use WHERE dag_id = ? AND version = ?", dag.dag_id, dag.version);
  const auto put = [&](const char* role, const std::vector<AssetRef>& refs, const std::optional<std::string>& task_id) {
    for (const AssetRef& ref : refs) {
      database().execute("INSERT INTO asset_use VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", dag.dag_id, dag.version,
                         role, ref.name, ref.uri, ref.alias, ref.group, ref.extra, task_id,
                         !task_id && follows_alias_links(dag), task_id ? 0 : subscribed_after(ref));
      if (ref.is_definition()) give_id(database(), *ref.name, *ref.uri, clock_now());
      if (ref.alias) give_id(database(), *ref.alias);
    }
  };
  if (dag.triggered_by) put("trigger", dag.triggered_by->refs(), std::nullopt);
  for (const Task& task : dag.tasks) {
    put("outlet", task.outlets, task.task_id);
    put("inlet", task.inlets, task.task_id);
  }
}

void Store::apply_asset_changes(const Changes& changes) {
  for (const AssetEvent& event : changes.asset_events) {
    database().put("asset_event", event);
    give_id(database(), event.name, event.uri, event.timestamp);
    for (const std::string& alias : event.aliases) {
      database().execute("INSERT INTO asset_link VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING", event.name,
                         event.uri, alias, event.is_test, event.group, event.asset_extra);
    }
  }
  for (const QueuedAsset& queued : changes.queued_assets) {
    database().execute("INSERT INTO asset_queue VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING", queued.dag_id,
                       queued.name, queued.uri, queued.aliases, queued.created_at);
  }
  for (const QueuedAsset& dropped : changes.dropped_assets) {
    database().execute("DELETE FROM asset_queue WHERE dag_id = ? AND name = ? AND uri = ?", dropped.dag_id,
                       dropped.name, dropped.uri);
  }
  for (const AssetDelivery& delivery : changes.asset_deliveries) {
    database().put("asset_delivery", delivery);
    database().execute("DELETE FROM asset_queue WHERE dag_id = ?", delivery.dag_id);
  }
}

std::optional<AssetRef> Store::defined_asset(const AssetRef& ref) {
  const std::vector<AssetRef> found = find_assets(*this, ref);
  return found.empty() ? std::nullopt : std::optional(found.front());
}

Names Store::asset_consumers(const AssetEvent& event) {
  return dags_using(database(), "trigger", event.name, event.uri, event.aliases, "is_paused = 0");
}

Names Store::linked_aliases(const AssetEvent& event) {
  return database().all<std::string>(
      "SELECT alias FROM asset_link WHERE name = ? AND uri = ? AND is_test = 0 UNION SELECT value FROM json_each(?) "
      "ORDER BY 1",
      event.name, event.uri, event.aliases);
}

long long Store::last_asset_event_id() {
  return database().first<long long>("SELECT coalesce(max(id), 0) FROM asset_event").value_or(0);
}

std::vector<QueuedAsset> Store::queued_assets(const std::string& dag_id) {
  return database().all<QueuedAsset>("asset_queue WHERE dag_id = ?", dag_id);
}

std::vector<AssetEvent> Store::undelivered_asset_events(const std::string& dag_id) {
  auto after = database().first<long long>(
      "SELECT event_id FROM asset_delivery WHERE dag_id = ? ORDER BY event_id DESC LIMIT 1", dag_id);
  if (const DagPtr consumer = dag(dag_id); !after && consumer && !consumer->catchup) {
    after = database().first<long long>(
        fmt::format("SELECT after_event FROM {} WHERE dag_id = ? AND role = 'trigger' ORDER BY after_event LIMIT 1",
                    newest_asset_uses),
        dag_id);
  }
  return database().all<AssetEvent>(
      fmt::format("asset_event AS event WHERE is_test = 0 AND id > ?2"
                  " AND EXISTS (SELECT 1 FROM {} WHERE dag_id = ?1 AND role = 'trigger' AND {}) ORDER BY id",
                  newest_asset_uses, use_names("event.name", "event.uri", "event.aliases")),
      dag_id, after.value_or(0));
}

std::vector<AssetEvent> find_asset_events(Store& store, const AssetEventQuery& query) {
  std::string sql = "asset_event WHERE is_test <= ?1";
  if (query.name) sql += " AND name = ?2";
  if (query.uri) sql += " AND uri = ?3";
  if (query.alias) sql += " AND ?4 IN (SELECT value FROM json_each(aliases))";
  if (query.after) sql += " AND timestamp >= ?5";
  if (query.before) sql += " AND timestamp <= ?6";
  sql += query.ascending ? " ORDER BY id LIMIT ?7" : " ORDER BY id DESC LIMIT ?7";
  return store.database().all<AssetEvent>(sql, store.sees_tests(), query.name, query.uri, query.alias, query.after,
                                          query.before, query.limit);
}

std::vector<AssetEvent> triggering_events(Store& store, const RunKey& run) {
  return store.database().all<AssetEvent>(
      "asset_event WHERE id IN (SELECT event_id FROM asset_delivery WHERE dag_id = ?1 AND run_id = ?2"
      " UNION ALL SELECT event_id FROM partition_delivery WHERE dag_id = ?1 AND run_id = ?2) ORDER BY id",
      run.dag_id, run.run_id);
}

std::vector<AssetRef> find_assets(Store& store, const AssetRef& wanted) {
  const std::string named = "coalesce(?1, name) = name AND coalesce(?2, uri) = uri";
  return store.database().all<AssetRef>(asset_definitions("?3", named) + " ORDER BY name, uri", wanted.name, wanted.uri,
                                        store.sees_tests());
}

std::vector<AssetRef> find_asset_aliases(Store& store) {
  std::vector<AssetRef> aliases;
  for (std::string& name : store.database().all<std::string>(
           fmt::format("SELECT DISTINCT alias FROM {} WHERE alias IS NOT NULL AND is_active = 1 ORDER BY alias",
                       newest_asset_uses))) {
    aliases.push_back({.alias = std::move(name)});
  }
  return aliases;
}

std::vector<KnownAsset> known_assets(Store& store, long long after) {
  if (!store.database().first<int>("SELECT 1 FROM asset WHERE id > ? LIMIT 1", after)) return {};
  return store.database().all<KnownAsset>(known_asset_rows() + " WHERE id > ? ORDER BY id", after);
}

std::vector<KnownAlias> known_aliases(Store& store, long long after) {
  return store.database().all<KnownAlias>("asset_alias WHERE id > ? ORDER BY id", after);
}

Page<KnownAsset> page_of_assets(Store& store, const DagScope& scope, AssetFilter filter, const Paging& paging) {
  Listing list(store.database(), known_asset_rows());
  list.like("name", filter.name_pattern);
  list.like("uri", filter.uri_pattern);
  if (filter.only_active) list.where("is_active = 1");
  if (!filter.dag_ids.empty()) {
    std::erase_if(filter.dag_ids, [&](const std::string& dag_id) { return !scope.contains(dag_id); });
    list.where(
        fmt::format("EXISTS (SELECT 1 FROM {} AND dag_id IN (SELECT value FROM json_each(?))"
                    " AND coalesce(used.name, known.name) = known.name AND coalesce(used.uri, known.uri) = known.uri)",
                    direct_asset_uses),
        filter.dag_ids);
  }
  list.order(
      paging,
      {{"id", "id"}, {"name", "name"}, {"uri", "uri"}, {"created_at", "created_at"}, {"updated_at", "created_at"}},
      "id");
  return list.page<KnownAsset>(paging);
}

std::vector<KnownAsset> find_active_assets(Store& store, const AssetRef& ref) {
  Listing list(store.database(), known_asset_rows());
  list.where("is_active = 1");
  list.equal("name", ref.name);
  list.equal("uri", ref.uri);
  list.given("(name, uri) IN (SELECT name, uri FROM asset_link WHERE alias = ? AND is_test = 0)", ref.alias);
  list.order({}, {}, "id DESC");
  return list.all<KnownAsset>();
}

std::optional<KnownAsset> find_known_asset(Store& store, long long id) {
  return store.database().first<KnownAsset>(known_asset_rows() + " WHERE id = ?", id);
}

Page<KnownAlias> page_of_aliases(Store& store, const std::optional<std::string>& name_pattern, const Paging& paging) {
  Listing list(store.database(), "asset_alias");
  list.like("name", name_pattern);
  list.order(paging, {{"id", "id"}, {"name", "name"}}, "id");
  return list.page<KnownAlias>(paging);
}

std::optional<KnownAlias> find_known_alias(Store& store, long long id) {
  return store.database().first<KnownAlias>("asset_alias WHERE id = ?", id);
}

std::vector<KnownAlias> aliases_of(Store& store, const KnownAsset& asset) {
  return store.database().all<KnownAlias>(
      "asset_alias WHERE name IN (SELECT alias FROM asset_link WHERE name = ? AND uri = ? AND is_test = 0) ORDER BY id",
      asset.name, asset.uri);
}

std::vector<AssetUse> uses_of(Store& store, const DagScope& scope, const KnownAsset& asset) {
  const std::string sql = fmt::format(
      "(SELECT DISTINCT role, dag_id, task_id FROM {} AND coalesce(name, ?1) = ?1 AND coalesce(uri, ?2) = ?2) AS users"
      " ORDER BY dag_id, task_id",
      direct_asset_uses);
  auto uses = store.database().all<AssetUse>(sql, asset.name, asset.uri);
  std::erase_if(uses, [&](const AssetUse& use) { return !scope.contains(use.dag_id); });
  return uses;
}

Names asset_producers(Store& store, const DagScope& scope, const AssetRef& asset) {
  return active_dags_using(store, scope, "outlet", asset);
}

Names asset_dependents(Store& store, const DagScope& scope, const AssetRef& asset) {
  return active_dags_using(store, scope, "trigger", asset);
}

Names unpaused_asset_consumers(Store& store) {
  return store.database().all<std::string>(
      "SELECT DISTINCT dag_id FROM asset_use JOIN dag USING (dag_id, version)"
      " WHERE role = 'trigger' AND is_active = 1 AND is_suspended = 0 AND is_paused = 0 ORDER BY dag_id");
}

std::vector<AssetEvent> real_asset_events_after(Store& store, long long id) {
  return store.database().all<AssetEvent>("asset_event WHERE id > ? AND is_test = 0 ORDER BY id", id);
}

}  // namespace etesian
