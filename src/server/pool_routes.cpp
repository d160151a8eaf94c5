#include "server/catalogue.hpp"
#include "server/listing.hpp"
#include "server/shapes.hpp"
#include "server/write_back.hpp"
#include "store/reports.hpp"

namespace etesian::api {
namespace {

std::optional<Pool> find_pool(const Exchange& in, const std::string& name) {
  return in.database().first<Pool>("pool WHERE name = ?", name);
}

void put_pool(const Exchange& in, const Json& entity) {
  const std::string name = entity.at("name");
  Pool pool = find_pool(in, name).value_or(Pool{name});
  pool.slots = member_or(entity, "slots", pool.slots);
  pool.include_deferred = member_or(entity, "include_deferred", pool.include_deferred);
  if (entity.contains("description"))
    pool.description = unmasked(in, "description", member_or<std::string>(entity, "description"), pool.description);
  in.submit(SetPools{{pool}});
}

const Catalogue& pools() {
  using namespace field;
  static const Catalogue catalogue{
      "pool",
      "name",
      {text("name").required().at_least(1).at_most(256), integer("slots").required().at_least(-1), text("description"),
       flag("include_deferred")},
      [](const Exchange& in, const std::string& name) { return find_pool(in, name).has_value(); },
      put_pool,
      [](const Exchange& in, const std::string& name) { in.submit(DeletePool{name}); }};
  return catalogue;
}

Json pool_view(const Pool& pool, const PoolUse& use) {
  return {{"name", pool.name},
          {"slots", pool.slots},
          {"description", pool.description.empty() ? Json() : Json(pool.description)},
          {"include_deferred", pool.include_deferred},
          {"occupied_slots", use.occupied(pool)},
          {"running_slots", use.running},
          {"queued_slots", 0},
          {"scheduled_slots", use.scheduled},
          {"deferred_slots", use.deferred},
          {"open_slots", pool.slots < 0 ? -1 : pool.slots - use.occupied(pool)}};
}

Response pool_response(const Exchange& in, const std::string& name, int status = 200) {
  const std::optional<Pool> pool = find_pool(in, name);
  if (!pool) throw HttpError(404, fmt::format("there is no pool '{}'", name));
  return json_response(pool_view(*pool, use_of_pools(in.store())[name]), status);
}

Response list_pools(Exchange& in) {
  Listing list(in, "pool");
  list.like("pool_name_pattern", "name");
  list.order({{"id", "name"}, {"name", "name"}, {"pool", "name"}}, "name");
  std::map<std::string, PoolUse> uses = use_of_pools(in.store());
  Json rows = Json::array();
  for (const Pool& pool : list.page<Pool>()) rows.push_back(pool_view(pool, uses[pool.name]));
  return collection("pools", std::move(rows), list.total());
}

Response get_pool(Exchange& in) { return pool_response(in, in.path("pool_name")); }

Response create_pool(Exchange& in) {
  pools().expect(in, in.body.at("name"), false);
  put_pool(in, in.body);
  return pool_response(in, in.body.at("name"), 201);
}

Response patch_pool(Exchange& in) {
  const std::string& name = in.path("pool_name");
  if (member_or(in.body, "pool", name) != name) throw HttpError(400, "a pool cannot be renamed: tasks name it");
  put_pool(in, pools().patch_of(in, name));
  return get_pool(in);
}

Response delete_pool(Exchange& in) {
  pools().expect(in, in.path("pool_name"), true);
  pools().remove(in, in.path("pool_name"));
  return no_content();
}

Response change_pools(Exchange& in) { return pools().apply_actions(in); }

}  // namespace

void add_pool_routes(Routes& routes) {
  using namespace field;
  const Fields pool = shape::of(
      {text("name"), integer("slots"), flag("include_deferred"), integer("occupied_slots"), integer("running_slots"),
       integer("scheduled_slots"), integer("deferred_slots"), integer("open_slots")},
      {text("description")});
  const std::string all = "/api/v2/pools", one = all + "/{pool_name*}";
  routes.push_back({"GET",
                    all,
                    "get_pools",
                    Role::Viewer,
                    "List pools and their use",
                    paging("id") + Fields{text("pool_name_pattern")},
                    {},
                    list_pools,
                    200,
                    shape::list("pools", pool)});
  routes.push_back({"POST", all, "post_pool", Role::Op, "Add a pool", {}, pools().fields, create_pool, 201, pool});
  routes.push_back({"PATCH",
                    all,
                    "bulk_pools",
                    Role::Op,
                    "Add, change and delete many pools",
                    {},
                    bulk_body(),
                    change_pools,
                    200,
                    bulk_reply()});
  routes.push_back({"GET", one, "get_pool", Role::Viewer, "Get a pool", {}, {}, get_pool, 200, pool});
  routes.push_back(
      {"PATCH",
       one,
       "patch_pool",
       Role::Op,
       "Change a pool",
       update_mask(),
       {text("pool"), text("name"), integer("slots").at_least(-1), text("description"), flag("include_deferred")},
       patch_pool,
       200,
       pool});
  routes.push_back({"DELETE", one, "delete_pool", Role::Op, "Delete a pool", {}, {}, delete_pool, 204});
}

}  // namespace etesian::api
