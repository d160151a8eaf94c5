#include "config/user_json.hpp"
#include "server/paging.hpp"
#include "server/shapes.hpp"
#include "server/views.hpp"
#include "server/write_back.hpp"
#include "store/assets.hpp"
#include "store/state_entries.hpp"

// The state stores of tasks and assets, as far as they are in the database.
namespace etesian::api {
namespace {

/// Nothing for a route that is about all keys.
std::optional<std::string> state_key(const Exchange& in) {
  return in.parameters.contains("key") ? std::optional(in.path("key")) : std::nullopt;
}

template <class Entry>
Entry only_entry(const Exchange& in, const Page<Entry>& page) {
  if (page.rows.empty()) throw HttpError(404, fmt::format("the state store has no key '{}'", in.path("key")));
  return page.rows.front();
}

template <class Entry>
std::string state_text(const Exchange& in, const Page<Entry>& old) {
  constexpr size_t longest_key = 512;
  const std::string& key = in.path("key");
  const auto starts_letter = [](unsigned char byte) { return (byte & 0xC0) != 0x80; };
  if (key.empty() || static_cast<size_t>(std::ranges::count_if(key, starts_letter)) > longest_key)
    throw invalid({"path", "key"}, fmt::format("It must have 1 to {} characters", longest_key));
  const Json& value = in.body.at("value");
  if (value.is_null()) throw invalid({"body", "value"}, "It cannot be null");
  const long long limit = in.settings().integer("state_store", "max_value_storage_bytes");
  if (limit > 0 && std::ssize(to_python_text(value)) > limit)
    throw invalid({"body", "value"}, fmt::format("It is over [state_store] max_value_storage_bytes, {}", limit));
  return unmasked_json(in, "value", value, old.rows.empty() ? "" : old.rows.front().value);
}

Json task_state_view(const Exchange& /*in*/, const TaskStateEntry& entry) {
  return {{"key", entry.key},
          {"value", user_value(entry.value)},
          {"updated_at", entry.updated_at},
          {"expires_at", entry.expires_at}};
}

InstanceKey state_owner(const Exchange& in) {
  return {in.path("dag_id"), in.path("dag_run_id"), in.path("task_id"), in.query.at("map_index")};
}

Page<TaskStateEntry> named_task_state(const Exchange& in, const Paging& paging = {}) {
  return page_of_task_state(in.store(), in.scope, state_owner(in), state_key(in), paging);
}

std::optional<Instant> wanted_expiry(const Exchange& in) {
  if (in.body.contains("expires_at") && in.body["expires_at"] != "default") {
    const Json given = read_object({field::instant("expires_at")}, {{"expires_at", in.body["expires_at"]}});
    return optional_member<Instant>(given, "expires_at");
  }
  const auto days = static_cast<double>(in.settings().integer("state_store", "default_retention_days"));
  return days > 0 ? std::optional(clock_now() + from_seconds(days * 86400)) : std::nullopt;
}

Response list_task_state(Exchange& in) {
  return collection(in, "task_state_store", named_task_state(in, paging_of(in)), task_state_view);
}

Response get_task_state(Exchange& in) {
  return json_response(task_state_view(in, only_entry(in, named_task_state(in))));
}

/// A PATCH needs the key to exist, and keeps its expiry.
Response set_task_state(Exchange& in) {
  const bool is_patch = in.request.method == "PATCH";
  Transaction transaction(in.store());
  const TaskInstance task = require_instance(in);
  const Page<TaskStateEntry> old = named_task_state(in);
  put_task_state(in.store(),
                 {task.dag_id, task.run_id, task.task_id, task.map_index, in.path("key"), state_text(in, old),
                  clock_now(), is_patch ? only_entry(in, old).expires_at : wanted_expiry(in)});
  transaction.commit();
  return is_patch ? json_response(nullptr) : no_content();
}

Response forget_task_state(Exchange& in) {
  const bool of_all_indexes = member_or(in.query, "all_map_indices", false);
  if (!of_all_indexes || !in.store().task(require_run(in).key(), in.path("task_id")))
    std::ignore = require_instance(in);
  delete_task_state(in.store(), state_owner(in), state_key(in), of_all_indexes);
  return no_content();
}

Json asset_state_view(const Exchange& in, const AssetStateEntry& entry) {
  Json writer = InstanceKey{};
  for (Json& member : writer) member = nullptr;
  if (entry.writer && in.scope.contains(entry.writer->dag_id)) writer = *entry.writer;
  writer["kind"] = entry.writer_kind;
  return {{"key", entry.key},
          {"value", user_value(entry.value)},
          {"updated_at", entry.updated_at},
          {"last_updated_by", std::move(writer)}};
}

KnownAsset asset_in_path(const Exchange& in) {
  if (auto asset = find_known_asset(in.store(), in.path_integer("asset_id"))) return *asset;
  throw HttpError(404, fmt::format("there is no asset {}", in.path("asset_id")));
}

Page<AssetStateEntry> named_asset_state(const Exchange& in, const Paging& paging = {}) {
  const KnownAsset asset = asset_in_path(in);
  return page_of_asset_state(in.store(), asset.name, asset.uri, state_key(in), paging);
}

Response list_asset_state(Exchange& in) {
  return collection(in, "asset_state_store", named_asset_state(in, paging_of(in)), asset_state_view);
}

Response get_asset_state(Exchange& in) {
  return json_response(asset_state_view(in, only_entry(in, named_asset_state(in))));
}

Response set_asset_state(Exchange& in) {
  const KnownAsset asset = asset_in_path(in);
  put_asset_state(in.store(),
                  {asset.name, asset.uri, in.path("key"), state_text(in, named_asset_state(in)), clock_now()});
  return no_content();
}

Response forget_asset_state(Exchange& in) {
  const KnownAsset asset = asset_in_path(in);
  delete_asset_state(in.store(), asset.name, asset.uri, state_key(in));
  return no_content();
}

}  // namespace

void add_state_routes(Routes& routes) {
  using namespace field;
  const Field index = integer("map_index").at_least(-1).otherwise(-1), value = any("value").required();
  const Fields of_task = shape::of({text("key"), any("value"), instant("updated_at")}, {instant("expires_at")});
  const std::string task = "/api/v2/dags/{dag_id}/dagRuns/{dag_run_id}/taskInstances/{task_id}/state-store",
                    task_key = task + "/{key*}";
  add_route(routes, "GET", task, "list_task_state_store", Role::Viewer, "List a task instance's state", list_task_state)
      .with_query(paging() + Fields{index})
      .with_reply(shape::list("task_state_store", of_task));
  add_route(routes, "DELETE", task, "clear_task_state_store", Role::User, "Delete all of a task instance's state",
            forget_task_state)
      .with_query({index, flag("all_map_indices").otherwise(false)})
      .with_status(204);
  add_route(routes, "GET", task_key, "get_task_state_store", Role::Viewer, "Get a key of a task's state",
            get_task_state)
      .with_query({index})
      .with_reply(of_task);
  add_route(routes, "PUT", task_key, "set_task_state_store", Role::User,
            "Set a key of a task's state; expires_at is a time, null for never, or \"default\"", set_task_state)
      .with_query({index})
      .with_body({value, text("expires_at")})
      .with_status(204);
  add_route(routes, "PATCH", task_key, "patch_task_state_store", Role::User,
            "Replace a value of a task's state, and keep its expiry", set_task_state)
      .with_query({index})
      .with_body({value});
  add_route(routes, "DELETE", task_key, "delete_task_state_store", Role::User, "Delete a key of a task's state",
            forget_task_state)
      .with_query({index})
      .with_status(204);

  const Fields of_asset = shape::of({text("key"), any("value"), instant("updated_at"), object("last_updated_by")});
  const std::string asset = "/api/v2/assets/{asset_id}/state-store", asset_key = asset + "/{key*}";
  add_route(routes, "GET", asset, "list_asset_state_store", Role::Viewer, "List an asset's state", list_asset_state)
      .with_query(paging())
      .with_reply(shape::list("asset_state_store", of_asset));
  add_route(routes, "DELETE", asset, "clear_asset_state_store", Role::Op, "Delete all of an asset's state",
            forget_asset_state)
      .with_status(204);
  add_route(routes, "GET", asset_key, "get_asset_state_store", Role::Viewer, "Get a key of an asset's state",
            get_asset_state)
      .with_reply(of_asset);
  add_route(routes, "PUT", asset_key, "set_asset_state_store", Role::Op, "Set a key of an asset's state",
            set_asset_state)
      .with_body({value})
      .with_status(204);
  add_route(routes, "DELETE", asset_key, "delete_asset_state_store", Role::Op, "Delete a key of an asset's state",
            forget_asset_state)
      .with_status(204);
}

}  // namespace etesian::api
