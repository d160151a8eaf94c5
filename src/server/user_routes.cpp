#include "ops/users.hpp"
#include "server/paging.hpp"
#include "server/shapes.hpp"

namespace etesian::api {
namespace {

Response list_users(Exchange& in) {
  const Page<Account> page = page_of_accounts(in.store(), paging_of(in));
  return collection("users", page.rows, page.total);
}

Response post_user(Exchange& in) {
  const auto account = in.body.get<Account>();
  if (const auto created = create_user(in.store(), account, in.body.at("password")))
    return json_response(*created, 201);
  throw HttpError(409, fmt::format("there is already a user '{}'", account.username));
}

Response patch_user(Exchange& in) {
  const UserChange change{optional_member<Role>(in.body, "role"), optional_member<std::string>(in.body, "password"),
                          in.token};
  return json_response(change_user(in.store(), in.path("username"), change));
}

Response remove_user(Exchange& in) {
  delete_user(in.store(), in.path("username"), LastAdmin::Stays);
  return no_content();
}

}  // namespace

void add_user_routes(Routes& routes) {
  using namespace field;
  const Field role = choice("role", account_roles()), password = text("password").at_least(1);
  const Fields details{text("first_name").at_most(250), text("last_name").at_most(250), text("email").at_most(250)};
  const Fields user = shape::of(Fields{text("username"), role, instant("created_at")} + details);
  const std::string all = "/api/v2/etesian/users", one = all + "/{username}";
  add_route(routes, "GET", all, "get_users", Role::Admin, "List the users", list_users)
      .with_query(paging("username"))
      .with_reply(shape::list("users", user));
  add_route(routes, "POST", all, "post_user", Role::Admin, "Add a user", post_user)
      .with_body(Fields{text("username").required(), password.required(), role.required()} + details)
      .with_status(201)
      .with_reply(user);
  add_route(routes, "PATCH", one, "patch_user", Role::Admin, "Change a user's role or password", patch_user)
      .with_body({role, password})
      .with_reply(user);
  add_route(routes, "DELETE", one, "delete_user", Role::Admin, "Delete a user, and end their sessions", remove_user)
      .with_status(204);
}

}  // namespace etesian::api
