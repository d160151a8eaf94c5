#include "server/catalogue.hpp"
#include "server/listing.hpp"
#include "server/shapes.hpp"
#include "server/write_back.hpp"

namespace etesian::api {
namespace {

bool has_connection(const Exchange& in, const std::string& id) {
  return in.database().first<int>("SELECT 1 FROM connection WHERE conn_id = ?", id).has_value();
}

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
    check_for_storing(connection);
  } catch (const Failure& failure) {
    throw invalid({"body"}, failure.diagnostic().cause);
  }
  in.store().put_connection(connection);
}

const Catalogue& connections() {
  using namespace field;
  static const Catalogue catalogue{"Connection",
                                   "connection_id",
                                   {text("connection_id").required().at_least(1).at_most(200),
                                    text("conn_type").required().at_least(1), text("description"), text("host"),
                                    text("login"), text("schema"), integer("port"), text("password"), text("extra")},
                                   has_connection,
                                   put_connection,
                                   [](const Exchange& in, const std::string& id) { in.store().delete_connection(id); }};
  return catalogue;
}

Json connection_view(const Exchange& in, const std::string& id) {
  const std::optional<Connection> found = in.store().connection(id);
  if (!found) throw HttpError(404, fmt::format("there is no Connection '{}'", id));
  return {{"connection_id", id},
          {"conn_type", found->conn_type.value_or("")},
          {"description", found->description},
          {"host", shown_host(in, found->host)},
          {"login", found->login},
          {"schema", found->schema},
          {"port", found->port},
          {"password", found->password ? Json(MaskedText::wholly(*found->password).shown()) : Json()},
          {"extra", found->extra ? Json(masked_extra(in, *found->extra).shown()) : Json()}};
}

Response list_connections(Exchange& in) {
  Listing list(in, "connection");
  list.like("connection_id_pattern", "conn_id");
  list.order({{"id", "conn_id"},
              {"connection_id", "conn_id"},
              {"conn_id", "conn_id"},
              {"conn_type", "conn_type"},
              {"description", "description"},
              {"host", "host"},
              {"port", "port"}},
             "conn_id");
  Json rows = Json::array();
  for (const Connection& sealed : list.page<Connection>()) rows.push_back(connection_view(in, sealed.conn_id));
  return collection("connections", std::move(rows), list.total());
}

Response get_connection(Exchange& in) { return json_response(connection_view(in, in.path("connection_id"))); }

Response create_connection(Exchange& in) {
  Transaction transaction(in.database());
  connections().expect(in, in.body.at("connection_id"), false);
  put_connection(in, in.body);
  transaction.commit();
  return json_response(connection_view(in, in.body.at("connection_id")), 201);
}

Response patch_connection(Exchange& in) {
  Transaction transaction(in.database());
  put_connection(in, connections().patch_of(in, in.path("connection_id")));
  transaction.commit();
  return get_connection(in);
}

Response delete_connection(Exchange& in) {
  connections().expect(in, in.path("connection_id"), true);
  in.store().delete_connection(in.path("connection_id"));
  return no_content();
}

Response change_connections(Exchange& in) {
  Transaction transaction(in.database());
  Response response = connections().apply_actions(in);
  transaction.commit();
  return response;
}

}  // namespace

void add_connection_routes(Routes& routes) {
  const Fields& fields = connections().fields;
  const std::string all = "/api/v2/connections", one = all + "/{connection_id}";
  routes.push_back({"GET",
                    all,
                    "get_connections",
                    Role::Op,
                    "List the stored Connections",
                    paging("id") + Fields{field::text("connection_id_pattern")},
                    {},
                    list_connections,
                    200,
                    shape::list("connections", fields)});
  routes.push_back(
      {"POST", all, "post_connection", Role::Op, "Add a Connection", {}, fields, create_connection, 201, fields});
  routes.push_back({"PATCH",
                    all,
                    "bulk_connections",
                    Role::Op,
                    "Add, change and delete many Connections",
                    {},
                    bulk_body(),
                    change_connections,
                    200,
                    bulk_reply()});
  routes.push_back({"GET", one, "get_connection", Role::Op, "Get a Connection", {}, {}, get_connection, 200, fields});
  routes.push_back({"PATCH", one, "patch_connection", Role::Op, "Change a Connection", update_mask(), fields,
                    patch_connection, 200, fields});
  routes.push_back(
      {"DELETE", one, "delete_connection", Role::Op, "Delete a Connection", {}, {}, delete_connection, 204});
}

}  // namespace etesian::api
