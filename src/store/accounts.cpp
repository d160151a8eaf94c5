#include "store/accounts.hpp"

#include <sodium.h>

#include <mutex>

#include "base/text.hpp"
#include "config/vault.hpp"
#include "store/change_feed.hpp"
#include "store/listing.hpp"

namespace etesian {
namespace {

constexpr unsigned long long argon_passes = 2;
constexpr size_t argon_memory = size_t{19} << 20;

/// One hash at a time bounds the memory that they take, and keeps parallel guesses within the limit.
std::recursive_mutex hashing;

bool has_failed_too_often(Database& database, const std::string& username, const std::string& address, Instant since) {
  return database
             .first<int>(
                 "SELECT count(*) FILTER (WHERE username = ?1 AND address = ?2) >= 5"
                 " OR count(*) FILTER (WHERE address = ?2) >= 30 OR count(*) FILTER (WHERE username = ?1) >= 30"
                 " FROM sign_in_attempt WHERE made_at > ?3",
                 username, address, since)
             .value() != 0;
}

}  // namespace

std::vector<std::string> account_roles() { return {"Admin", "Op", "User", "Viewer"}; }

std::string hash_password(const std::string& password) {
  if (password.empty()) throw Failure("a password cannot be empty");
  ensure(sodium_init() >= 0, "libsodium starts");
  const std::scoped_lock lock(hashing);
  std::array<char, crypto_pwhash_STRBYTES> hash{};
  if (crypto_pwhash_str(hash.data(), password.data(), password.size(), argon_passes, argon_memory) != 0) {
    fail_with_errno("hash the password");
  }
  return hash.data();
}

std::optional<Account> find_account(Store& store, const std::string& username) {
  return store.database().first<Account>("account WHERE username = ?", username);
}

Page<Account> page_of_accounts(Store& store, const Paging& paging) {
  Listing list(store.database(), "account");
  list.order(paging, {{"username", "username"}, {"role", "role"}, {"created_at", "created_at"}}, "username");
  return list.page<Account>(paging);
}

int count_admins(Store& store) {
  return store.database().first<int>("SELECT count(*) FROM account WHERE role = 'Admin'").value();
}

bool create_account(Store& store, const Account& account, const std::string& password_hash) {
  const bool is_new =
      store.database().execute("INSERT INTO account VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
                               account.username, account.role, account.first_name, account.last_name, account.email,
                               clock_now(), password_hash) > 0;
  if (is_new) note_change(store.database(), "user");
  return is_new;
}

void set_role(Store& store, const std::string& username, Role role) {
  store.database().execute("UPDATE account SET role = ? WHERE username = ?", role, username);
  note_change(store.database(), "user");
}

void set_password(Store& store, const std::string& username, const std::string& password_hash,
                  const std::string& kept_token) {
  store.database().execute("UPDATE account SET password_hash = ? WHERE username = ?", password_hash, username);
  store.database().execute("DELETE FROM token WHERE username = ? AND digest <> ?", username, digest(kept_token));
}

void delete_account(Store& store, const std::string& username) {
  store.database().execute("DELETE FROM account WHERE username = ?", username);
  note_change(store.database(), "user");
}

SignIn check_password(Store& store, const std::string& username, const std::string& password,
                      const std::string& address, Instant now) {
  Database& database = store.database();
  const Instant since = now - std::chrono::minutes(1);
  // Asked before the lock too, so that a flood of guesses doesn't queue behind it.
  if (has_failed_too_often(database, username, address, since)) return SignIn::TooOften;
  const std::scoped_lock lock(hashing);
  if (has_failed_too_often(database, username, address, since)) return SignIn::TooOften;
  if (const auto hash = database.first<std::string>("SELECT password_hash FROM account WHERE username = ?", username)) {
    ensure(sodium_init() >= 0, "libsodium starts");
    if (crypto_pwhash_str_verify(hash->c_str(), password.data(), password.size()) == 0) return SignIn::Accepted;
  } else {
    // An unknown name takes as long as a wrong password.
    std::ignore = hash_password("nobody's");
  }
  Transaction transaction(store);
  database.execute("DELETE FROM sign_in_attempt WHERE made_at <= ?", since);
  database.execute("INSERT INTO sign_in_attempt VALUES (?, ?, ?)", username, address, now);
  transaction.commit();
  return SignIn::Refused;
}

std::string issue_token(Store& store, const std::string& username, Instant expires_at) {
  std::string token = random_secret();
  store.database().execute("DELETE FROM token WHERE expires_at < ?", clock_now());
  store.database().execute("INSERT INTO token VALUES (?, ?, ?)", digest(token), username, expires_at);
  return token;
}

std::optional<Account> owner_of_token(Store& store, const std::string& token, Instant now) {
  return store.database().first<Account>("token JOIN account USING (username) WHERE digest = ? AND expires_at > ?",
                                         digest(token), now);
}

std::optional<Instant> expiry_of_token(Store& store, const std::string& token) {
  return store.database().first<Instant>("SELECT expires_at FROM token WHERE digest = ?", digest(token));
}

void revoke_token(Store& store, const std::string& token) {
  store.database().execute("DELETE FROM token WHERE digest = ?", digest(token));
}

}  // namespace etesian
