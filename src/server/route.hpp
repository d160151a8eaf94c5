#pragma once

#include "ops/submit.hpp"
#include "server/fields.hpp"
#include "server/thread_context.hpp"
#include "store/accounts.hpp"
#include "store/dag_scope.hpp"

namespace etesian::api {

struct Route;

/// A request whose user has the route's role and whose fields are valid, on the thread that answers it.
struct Exchange {
  const Request& request;
  const Route& route;
  ThreadContext& context;
  std::map<std::string, std::string, std::less<>> parameters;
  /// Objects with the types that the route declares.
  Json query, body;
  /// For a route that anyone may use, these are empty.
  Account user;
  std::string token;
  bool has_cookie = false;
  /// The DAGs that the user may see. No role is limited to some DAGs, so it has them all.
  DagScope scope;

  [[nodiscard]] const std::string& path(std::string_view name) const;
  /// Throws a 422 if it is no integer.
  [[nodiscard]] int path_integer(std::string_view name) const;
  /// Whether the body has this member, and the query's `update_mask`, if there is one, names it.
  [[nodiscard]] bool updates(const std::string& member) const;

  [[nodiscard]] Workspace& workspace() const { return context.workspace(); }
  [[nodiscard]] Store& store() const { return context.store(); }
  [[nodiscard]] const Settings& settings() const { return context.settings(); }
  [[nodiscard]] std::string base_path() const;

  /// Has the command carried out and stored, and returns the answer's value. A refusal is thrown with the status that
  /// its code calls for, or else with `refused`.
  Json submit(const Command& command, int refused = 400) const;
  /// The same, to hand to a use case.
  [[nodiscard]] Submit submitter(int refused = 400) const;
};

struct Route {
  std::string method;
  /// `{name}` takes one segment, and a last `{name*}` takes the rest.
  std::string path;
  /// The operation's id in OpenAPI, and the event's name in the event log.
  std::string name;
  /// The lowest role that may use the route.
  Role role = Role::Admin;
  std::string summary;
  Fields query, body;
  /// It may throw an HttpError; a StoreFailure, for a 503; a Refused; or another Failure, for a 400.
  std::function<Response(Exchange&)> handler;
  /// These two describe a success. A reply may have more members than those listed.
  int status = 200;
  Fields reply;
  /// For a method other than GET that only reads, and so is not audited.
  bool changes_nothing = false;

  Route& with_query(Fields fields);
  Route& with_body(Fields fields);
  Route& with_status(int code);
  Route& with_reply(Fields fields);
};

using Routes = std::vector<Route>;

/// As in `add_route(routes, "GET", "/api/v2/things", "get_things", Role::Viewer, "List things", list_things)
/// .with_query(paging("id"))`.
Route& add_route(Routes& routes, std::string method, std::string path, std::string name, Role role, std::string summary,
                 std::function<Response(Exchange&)> handler);

/// The one table of what the server answers, and who may ask.
[[nodiscard]] const Routes& all_routes();

/// For the code of a Refused, or of a command's answer.
[[nodiscard]] int status_of_refusal(const std::string& code, int otherwise = 400);

/// The path of `[api] base_url`: "" or "/prefix".
[[nodiscard]] std::string base_path_of(const Settings& settings);

/// Airflow's `update_mask` parameter.
[[nodiscard]] Fields update_mask();

}  // namespace etesian::api
