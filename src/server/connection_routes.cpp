#include "ops/definitions.hpp"
#include "server/catalogue.hpp"
#include "server/paging.hpp"
#include "server/shapes.hpp"
#include "server/write_back.hpp"
#include "store/definitions.hpp"

namespace etesian::api {
namespace {

MaskedText masked_extra(const Exchange& in, const std::string& extra) {
  return {extra, in.context.masker(), SecretRules(in.settings())};
}

/// A host may be a URL with a password in it. A plain name is an id, and is never masked.
std::optional<std::string> shown_host(const Exchange& in, const std::optional<std::string>& host) {
  return host && host->find("://") != std::string::npos ? in.context.masker().mask(*host) : host;
}

void put_connection(const Exchange& in, const Json& entity) {
  const std::string id = entity.at("connection_id");
  const Connection old = in.store().connection(id).value_or(Connection{id});
  Connection connection = old;
  for_each_member(connection, [&]<class Member>(const char* name, Member& member) {
    if (entity.contains(name)) member = entity[name].template get<Member>();
  });
  if (connection.password)
    connection.password = unmasked("password", *connection.password, MaskedText::wholly(old.password.value_or("")));
  if (connection.extra)
    connection.extra = unmasked("extra", *connection.extra, masked_extra(in, old.extra.value_or("")));
  connection.host = unmasked_if_given(in, "host", connection.host, old.host);
  connection.description = unmasked_if_given(in, "description", connection.description, old.description);
  try {
    save(in.store(), connection);
  } catch (const StoreFailure&) {
    throw;
  } catch (const Failure& failure) {
    throw invalid({"body"}, failure.diagnostic().cause);
  }
}

Json connection_view(const Exchange& in, const std::string& id) {
  const std::optional<Connection> found = in.store().connection(id);
  if (!found) return nullptr;
  return {{"connection_id", id},
          {"conn_type", found->conn_type.value_or("")},
          {"description", found->description},
          {"team_name", nullptr},
          {"host", shown_host(in, found->host)},
          {"login", found->login},
          {"schema", found->schema},
          {"port", found->port},
          {"password", found->password ? Json(MaskedText::wholly(*found->password).shown()) : Json()},
          {"extra", found->extra ? Json(masked_extra(in, *found->extra).shown()) : Json()}};
}

Response list_connections(Exchange& in) {
  const auto pattern = optional_member<std::string>(in.query, "connection_id_pattern");
  return collection(in, "connections", page_of_sealed_connections(in.store(), pattern, paging_of(in)),
                    [&](const Exchange&, const Connection& sealed) { return connection_view(in, sealed.conn_id); });
}

}  // namespace

void add_connection_routes(Routes& routes) {
  using namespace field;
  const Fields identity{text("connection_id").required().at_least(1).at_most(200),
                        text("conn_type").required().at_least(1)};
  const Fields details{text("description"), text("host"),     text("login"), text("schema"),
                       integer("port"),     text("password"), text("extra")};
  const Fields fields = identity + details + Fields{no_team()}, connection = shape::of(identity, details);
  const std::string all = "/api/v2/connections";
  add_route(routes, "GET", all, "get_connections", Role::Op, "List the stored Connections", list_connections)
      .with_query(paging("id") + Fields{text("connection_id_pattern")})
      .with_reply(shape::list("connections", connection));
  add_catalogue_routes(routes, all,
                       {.noun = "Connection",
                        .key = "connection_id",
                        .parameter = "connection_id",
                        .fields = fields,
                        .patch_fields = fields,
                        .reply = connection,
                        .has = [](const Exchange& in, const std::string& id) { return has_connection(in.store(), id); },
                        .view = connection_view,
                        .put = put_connection,
                        .remove = [](const Exchange& in, const std::string& id) { in.store().delete_connection(id); }});
}

}  // namespace etesian::api
