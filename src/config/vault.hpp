#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/files.hpp"

namespace etesian {

class Settings;

/// Encrypts and authenticates the secrets that the database holds.
class Vault {
 public:
  /// Gives keys that take precedence over the key file's, separated by commas: the first encrypts, and any may decrypt.
  /// It is called on first use, since reading a setting may run its `_cmd`.
  using Passphrases = std::function<std::string()>;

  /// The key file is made when it is first needed, and only its owner can read it.
  Vault(Path key_file, Passphrases passphrases)
      : key_file_(std::move(key_file)), passphrases_(std::move(passphrases)) {}

  /// Call one of these before a transaction, inside which no file may be touched. `read_keys` leaves a failure for
  /// `seal` or `open` to report. `require_key`, for a transaction that will `seal`, makes a key if there is none.
  void read_keys() noexcept;
  void require_key();

  [[nodiscard]] std::string seal(std::string_view text);
  /// Throws a Failure that names `what` if no key fits.
  [[nodiscard]] std::string open(std::string_view sealed, std::string_view what);

 private:
  void load_keys();

  Path key_file_;
  Passphrases passphrases_;
  std::vector<std::string> keys_;
  bool has_looked_ = false;
};

/// With `[core] fernet_key`, and the file etesian.key beside the database. `settings` must outlive it.
[[nodiscard]] Vault vault_of_home(const Settings& settings);

/// 256 random bits, as text that is safe in a URL.
[[nodiscard]] std::string random_secret();

/// Writes a file that only its owner can read, whole and synced, unless there is one. Returns whether it did.
bool create_secret_file(const Path& file, std::string_view text);

}  // namespace etesian
