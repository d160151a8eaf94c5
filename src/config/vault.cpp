#include "config/vault.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sodium.h>
#include <unistd.h>

#include <cstring>

#include "base/text.hpp"
#include "config/settings.hpp"

namespace etesian {
namespace {

constexpr int base64_variant = sodium_base64_VARIANT_URLSAFE_NO_PADDING;
constexpr size_t nonce_size = crypto_secretbox_NONCEBYTES;
constexpr size_t seal_overhead = nonce_size + crypto_secretbox_MACBYTES;

unsigned char* octets(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }
const unsigned char* octets(std::string_view text) { return reinterpret_cast<const unsigned char*>(text.data()); }

std::string to_base64(std::string_view bytes) {
  std::string text(sodium_base64_ENCODED_LEN(bytes.size(), base64_variant), '\0');
  sodium_bin2base64(text.data(), text.size(), octets(bytes), bytes.size(), base64_variant);
  text.resize(std::strlen(text.c_str()));
  return text;
}

/// Empty if it is not base64.
std::string from_base64(std::string_view text) {
  std::string bytes(text.size(), '\0');
  size_t size = 0;
  const int error =
      sodium_base642bin(octets(bytes), bytes.size(), text.data(), text.size(), nullptr, &size, nullptr, base64_variant);
  bytes.resize(error == 0 ? size : 0);
  return bytes;
}

std::string key_from(std::string_view passphrase) {
  std::string key(crypto_secretbox_KEYBYTES, '\0');
  crypto_generichash(octets(key), key.size(), octets(passphrase), passphrase.size(), nullptr, 0);
  return key;
}

}  // namespace

std::string random_secret() {
  std::string bytes(32, '\0');
  randombytes_buf(bytes.data(), bytes.size());
  return to_base64(bytes);
}

bool create_secret_file(const Path& file, std::string_view text) {
  const Path draft = file.string() + "." + random_id();
  const Descriptor output = open_file(draft, O_WRONLY | O_CREAT | O_EXCL, 0600);
  // A link never replaces a file, so of two processes that race, both go on with the winner's.
  const bool is_ours =
      write_all(output.get(), text) && fsync(output.get()) == 0 && link(draft.c_str(), file.c_str()) == 0;
  const int error = errno;
  unlink(draft.c_str());
  errno = error;
  if (!is_ours && error != EEXIST) fail_with_errno("write " + file.string());
  fsync(open_file(absolute(file).parent_path(), O_RDONLY).get());
  return is_ours;
}

void Vault::load_keys() {
  ensure(sodium_init() >= 0, "libsodium starts");
  keys_.clear();
  for (const std::string& passphrase : split(passphrases_ ? passphrases_() : "", ',')) {
    if (!trim(passphrase).empty()) keys_.push_back(key_from(trim(passphrase)));
  }
  if (!exists(key_file_)) return;
  const std::string text(trim(read_text_file(key_file_).value()));
  if (text.empty())
    throw Failure(fmt::format("the key file {} is empty", key_file_.string()), "restore it from a backup");
  keys_.push_back(key_from(text));
}

void Vault::read_keys() noexcept try {
  if (keys_.empty() && (!std::exchange(has_looked_, true) || exists(key_file_))) load_keys();
} catch (const std::exception&) {
  keys_.clear();
}

void Vault::require_key() {
  if (keys_.empty()) load_keys();
  if (!keys_.empty()) return;
  create_secret_file(key_file_, random_secret() + '\n');
  load_keys();
}

std::string Vault::seal(std::string_view text) {
  require_key();
  std::string box(seal_overhead + text.size(), '\0');
  randombytes_buf(box.data(), nonce_size);
  crypto_secretbox_easy(octets(box) + nonce_size, octets(text), text.size(), octets(box), octets(keys_.at(0)));
  return to_base64(box);
}

std::string Vault::open(std::string_view sealed, std::string_view what) {
  std::string box = from_base64(sealed);
  // The second pass finds a key file that another process has made since.
  for (int pass = 0; pass < 2 && box.size() >= seal_overhead; ++pass) {
    if (pass == 1) load_keys();
    std::string text(box.size() - seal_overhead, '\0');
    for (std::string& key : keys_) {
      if (crypto_secretbox_open_easy(octets(text), octets(box) + nonce_size, box.size() - nonce_size, octets(box),
                                     octets(key)) == 0) {
        return text;
      }
    }
  }
  throw Failure(fmt::format("{} was encrypted with a key that etesian does not have", what),
                fmt::format("put back {}, or the [core] fernet_key that was set then; or set the value again",
                            key_file_.string()));
}

Vault vault_of_home(const Settings& settings) {
  return {settings.database_file().parent_path() / "etesian.key",
          [&] { return settings.find("core", "fernet_key").value_or(""); }};
}

}  // namespace etesian
