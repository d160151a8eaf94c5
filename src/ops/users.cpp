#include "ops/users.hpp"

#include "base/text.hpp"
#include "ops/submit.hpp"
#include "store/transaction.hpp"

namespace etesian {
namespace {

Account require_account(Store& store, const std::string& username) {
  if (std::optional<Account> account = find_account(store, username)) return *account;
  throw Refused("not_found", {.cause = fmt::format("there is no user '{}'", username)});
}

void keep_an_admin(Store& store, const Account& leaving) {
  if (leaving.role == Role::Admin && count_admins(store) == 1)
    throw Refused("conflict",
                  {.cause = fmt::format("'{}' is the only Admin", leaving.username), .fix = "make another first"});
}

}  // namespace

std::optional<Account> create_user(Store& store, const Account& account, const std::string& password) {
  const std::string hash = hash_password(password);
  const std::string& name = account.username;
  const auto is_control = [](unsigned char letter) { return letter < ' ' || letter == 0x7F; };
  if (name.empty() || name.size() > 250 || trim(name) != name || std::ranges::any_of(name, is_control)) {
    throw Failure(fmt::format("{} cannot be a username", to_text(name)),
                  "use 1 to 250 bytes, with no control character and no space at either end");
  }
  return create_account(store, account, hash) ? find_account(store, name) : std::nullopt;
}

void create_first_admin(Store& store, const Path& password_file) {
  const auto is_needed = [&] { return count_admins(store) == 0 && !find_account(store, "admin"); };
  if (!is_needed()) return;
  // The password is on disk before the account exists. Of two servers that start together, one keeps its draft.
  const std::string password = random_secret().substr(0, 22);
  const Path draft = password_file.string() + "." + random_id();
  const std::string hash = hash_password(password);
  create_secret_file(draft, password);
  Transaction transaction(store);
  const bool is_first = is_needed() && create_account(store, {.username = "admin", .role = Role::Admin}, hash);
  transaction.commit();
  if (is_first) return rename(draft, password_file);
  remove(draft);
}

Account change_user(Store& store, const std::string& username, const UserChange& change) {
  // Hashing is slow, so it comes before the write lock.
  const std::string hash = change.password ? hash_password(*change.password) : "";
  Transaction transaction(store);
  Account account = require_account(store, username);
  if (change.role && change.role != account.role) {
    keep_an_admin(store, account);
    account.role = *change.role;
    set_role(store, username, account.role);
  }
  if (change.password) set_password(store, username, hash, change.kept_token);
  transaction.commit();
  return account;
}

void delete_user(Store& store, const std::string& username, LastAdmin last_admin) {
  Transaction transaction(store);
  const Account account = require_account(store, username);
  if (last_admin == LastAdmin::Stays) keep_an_admin(store, account);
  delete_account(store, username);
  transaction.commit();
}

}  // namespace etesian
