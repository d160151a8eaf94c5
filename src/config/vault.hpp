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
  /// Keys that outrank the file's, with commas between them: the first encrypts, and any may decrypt.
  /// They are asked for on first use, since that may run a command.
  using Passphrases = std::function<std::string()>;

  /// The key file is made when it is first needed, and only its owner can read it.
  Vault(Path key_file, Passphrases passphrases)
      : key_file_(std::move(key_file)), passphrases_(std::move(passphrases)) {}

  /// These two come before a transaction, inside which no file may be touched. The first leaves any fault to whoever
  /// needs the keys. The second is for one that will seal, and makes the key file if there is no key.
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
