#include "server/listing.hpp"
#include "server/shapes.hpp"

namespace etesian::api {
namespace {

Account require_account(const Exchange& in) {
  if (std::optional<Account> account = find_account(in.database(), in.path("username"))) return *account;
  throw HttpError(404, fmt::format("there is no user '{}'", in.path("username")));
}

void keep_an_admin(const Exchange& in, const Account& leaving) {
  if (leaving.role == Role::Admin && count_admins(in.database()) == 1) {
    throw HttpError(409, fmt::format("'{}' is the only Admin; make another first", leaving.username));
  }
}

Response list_users(Exchange& in) {
  Listing list(in, "account");
  list.order({{"username", "username"}, {"role", "role"}, {"created_at", "created_at"}}, "username");
  return collection("users", list.page<Account>(), list.total());
}

Response create_user(Exchange& in) {
  const auto account = in.body.get<Account>();
  if (!create_account(in.database(), account, hash_password(in.body.at("password")))) {
    throw HttpError(409, fmt::format("there is already a user '{}'", account.username));
  }
  return json_response(find_account(in.database(), account.username), 201);
}

Response patch_user(Exchange& in) {
  const auto password = optional_member<std::string>(in.body, "password");
  const std::string hash = password ? hash_password(*password) : "";
  Transaction transaction(in.database());
  Account account = require_account(in);
  if (const Role role = member_or(in.body, "role", account.role); role != account.role) {
    keep_an_admin(in, account);
    account.role = role;
    set_role(in.database(), account.username, role);
  }
  if (password) set_password(in.database(), account.username, hash, in.token);
  transaction.commit();
  return json_response(account);
}

Response delete_user(Exchange& in) {
  Transaction transaction(in.database());
  const Account account = require_account(in);
  keep_an_admin(in, account);
  delete_account(in.database(), account.username);
  transaction.commit();
  return no_content();
}

}  // namespace

void add_user_routes(Routes& routes) {
  using namespace field;
  const Field role = choice("role", account_roles()), password = text("password").at_least(1);
  const Fields details{text("first_name").at_most(250), text("last_name").at_most(250), text("email").at_most(250)};
  const Fields user = shape::of(Fields{text("username"), role, instant("created_at")} + details);
  const std::string all = "/api/v2/etesian/users", one = all + "/{username}";
  routes.push_back({"GET",
                    all,
                    "get_users",
                    Role::Admin,
                    "List the users",
                    paging("username"),
                    {},
                    list_users,
                    200,
                    shape::list("users", user)});
  routes.push_back({"POST",
                    all,
                    "post_user",
                    Role::Admin,
                    "Add a user",
                    {},
                    Fields{text("username").required(), password.required(), role.required()} + details,
                    create_user,
                    201,
                    user});
  routes.push_back({"PATCH",
                    one,
                    "patch_user",
                    Role::Admin,
                    "Change a user's role or password",
                    {},
                    {role, password},
                    patch_user,
                    200,
                    user});
  routes.push_back(
      {"DELETE", one, "delete_user", Role::Admin, "Delete a user, and end their sessions", {}, {}, delete_user, 204});
}

}  // namespace etesian::api
