#pragma once

#include "store/paging.hpp"
#include "store/store.hpp"

// The users of the REST API and the web UI, their passwords and their tokens.
namespace etesian {

/// Each may do all that those before it may. `Anyone` is for routes that need no sign-in; no account has it.
enum class Role { Anyone, Viewer, User, Op, Admin };
constexpr auto names_of(Role) { return std::to_array<std::string_view>({"Anyone", "Viewer", "User", "Op", "Admin"}); }

struct Account {
  std::string username;
  Role role = Role::Anyone;
  std::string first_name, last_name, email;
  Instant created_at;
};
BOOST_DESCRIBE_STRUCT(Account, (), (username, role, first_name, last_name, email, created_at))

/// The roles that an account can have.
[[nodiscard]] std::vector<std::string> account_roles();

/// Argon2id, which takes some 30 ms. Throws a Failure for an empty password.
[[nodiscard]] std::string hash_password(const std::string& password);

[[nodiscard]] std::optional<Account> find_account(Store& store, const std::string& username);
[[nodiscard]] Page<Account> page_of_accounts(Store& store, const Paging& paging);
[[nodiscard]] int count_admins(Store& store);

/// False if the name is taken.
bool create_account(Store& store, const Account& account, const std::string& password_hash);
void set_role(Store& store, const std::string& username, Role role);
/// Also ends the user's tokens, but for `kept_token`.
void set_password(Store& store, const std::string& username, const std::string& password_hash,
                  const std::string& kept_token = {});
/// Its tokens go with it.
void delete_account(Store& store, const std::string& username);

enum class SignIn { Accepted, Refused, TooOften };

/// Checks a password, unless there have been too many failures in the last minute, and notes a failure.
[[nodiscard]] SignIn check_password(Store& store, const std::string& username, const std::string& password,
                                    const std::string& address, Instant now);

/// Only a token's digest is stored.
[[nodiscard]] std::string issue_token(Store& store, const std::string& username, Instant expires_at);
[[nodiscard]] std::optional<Account> owner_of_token(Store& store, const std::string& token, Instant now);
[[nodiscard]] std::optional<Instant> expiry_of_token(Store& store, const std::string& token);
void revoke_token(Store& store, const std::string& token);

}  // namespace etesian
