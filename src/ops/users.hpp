#pragma once

#include "store/accounts.hpp"

// Creating, changing and deleting the users of the API. Each function commits its work.
namespace etesian {

/// Returns the account as it is stored. Nothing if the name is taken.
std::optional<Account> create_user(Store& store, const Account& account, const std::string& password);

/// Creates "admin", with a random password that it writes to the file, unless that user or any Admin exists.
void create_first_admin(Store& store, const Path& password_file);

struct UserChange {
  std::optional<Role> role;
  /// A new password ends the user's sessions and tokens, except `kept_token`.
  std::optional<std::string> password;
  std::string kept_token;
};

/// Refuses to leave no Admin.
Account change_user(Store& store, const std::string& username, const UserChange& change);

/// The API must not lock its users out. Someone at the command line can always create another Admin.
enum class LastAdmin { Stays, MayGo };

void delete_user(Store& store, const std::string& username, LastAdmin last_admin);

}  // namespace etesian
