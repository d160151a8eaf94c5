#include "server/catalogue.hpp"
#include "server/paging.hpp"
#include "server/shapes.hpp"
#include "server/write_back.hpp"
#include "store/definitions.hpp"

namespace etesian::api {
namespace {

void put_pool(const Exchange& in, const Json& entity) {
  const std::string name = entity.at("name");
  Pool pool = find_pool(in.store(), name).value_or(Pool{name});
  pool.slots = member_or(entity, "slots", pool.slots);
  pool.include_deferred = member_or(entity, "include_deferred", pool.include_deferred);
  if (entity.contains("description"))
    pool.description = unmasked(in, "description", member_or<std::string>(entity, "description"), pool.description);
  in.submit(SetPools{{pool}});
}

Json pool_view(const Pool& pool, const PoolUse& use) {
  return {{"name", pool.name},
          {"slots", pool.slots},
          {"description", pool.description.empty() ? Json() : Json(pool.description)},
          {"include_deferred", pool.include_deferred},
          {"team_name", nullptr},
          {"occupied_slots", use.occupied(pool)},
          {"running_slots", use.running},
          {"queued_slots", 0},
          {"scheduled_slots", use.scheduled},
          {"deferred_slots", use.deferred},
          {"open_slots", pool.slots < 0 ? -1 : pool.slots - use.occupied(pool)}};
}

Json named_pool_view(const Exchange& in, const std::string& name) {
  const std::optional<Pool> pool = find_pool(in.store(), name);
  return pool ? pool_view(*pool, use_of_pools(in.store(), in.scope)[name]) : Json();
}

Response list_pools(Exchange& in) {
  const auto page =
      page_of_pools(in.store(), optional_member<std::string>(in.query, "pool_name_pattern"), paging_of(in));
  std::map<std::string, PoolUse> uses = use_of_pools(in.store(), in.scope);
  return collection(in, "pools", page,
                    [&](const Exchange&, const Pool& pool) { return pool_view(pool, uses[pool.name]); });
}

void refuse_renaming(const Exchange& in, const std::string& name) {
  if (member_or(in.body, "pool", name) != name) throw HttpError(400, "a pool cannot be renamed: tasks name it");
}

}  // namespace

void add_pool_routes(Routes& routes) {
  using namespace field;
  const Fields pool = shape::of(
      {text("name"), integer("slots"), flag("include_deferred"), integer("occupied_slots"), integer("running_slots"),
       integer("scheduled_slots"), integer("deferred_slots"), integer("open_slots")},
      {text("description")});
  const Field slots = integer("slots").at_least(-1);
  const Fields details{text("description"), flag("include_deferred"), no_team()};
  const std::string all = "/api/v2/pools";
  add_route(routes, "GET", all, "get_pools", Role::Viewer, "List pools and their use", list_pools)
      .with_query(paging("id") + Fields{text("pool_name_pattern")})
      .with_reply(shape::list("pools", pool));
  add_catalogue_routes(
      routes, all,
      {.noun = "pool",
       .key = "name",
       .parameter = "pool_name*",
       .reader = Role::Viewer,
       .fields = Fields{text("name").required().at_least(1).at_most(256), slots.required()} + details,
       .patch_fields = Fields{text("pool"), text("name"), slots} + details,
       .reply = pool,
       .submits_commands = true,
       .has = [](const Exchange& in, const std::string& name) { return find_pool(in.store(), name).has_value(); },
       .view = named_pool_view,
       .put = put_pool,
       .remove = [](const Exchange& in, const std::string& name) { in.submit(DeletePool{name}); },
       .check_patch = refuse_renaming});
}

}  // namespace etesian::api
