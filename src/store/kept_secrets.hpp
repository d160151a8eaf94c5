#pragma once

#include <functional>

#include "config/secrets.hpp"
#include "store/store.hpp"

// XComs, conf and sources are stored as they are, and masked when shown. So a secret must stay known after its Variable
// or Connection has gone, or if only a task could read its source. Such secrets are kept here, encrypted.
namespace etesian {

enum class KeptBecause {
  /// It was in a Variable or a Connection that has been changed or deleted.
  Replaced,
  /// It has been seen in something that is stored.
  PassedOn,
};
constexpr auto names_of(KeptBecause) { return std::to_array<std::string_view>({"replaced", "passed_on"}); }

/// The secrets of every Variable and Connection. One that cannot be decrypted is skipped.
[[nodiscard]] Secrets stored_secrets(Store& store);

/// Keeps the secrets that an edit removes: in `before`, not in `after`. If `before` cannot decrypt, none are kept.
void keep_replaced_secrets(Store& store, const std::function<Secrets()>& before, const Secrets& after = {});
/// Encrypts them again, with the first key. Those that no key opens stay as they are.
void reseal_kept_secrets(Store& store);
void forget_kept_secrets(Store& store);

/// One thread's copy of the kept secrets.
class KeptSecrets {
 public:
  /// With `only`, it leaves out those kept for the other reason.
  explicit KeptSecrets(std::optional<KeptBecause> only = std::nullopt) : only_(only) {}

  /// Reads what has been kept since the last call. It may start afresh, without what was added to `masker()` by hand.
  void refresh(Store& store);
  [[nodiscard]] Masker& masker() { return masker_; }
  [[nodiscard]] const Masker& masker() const { return masker_; }

 private:
  std::optional<KeptBecause> only_;
  Masker masker_;
  /// The last row that was read. If it has changed, as after a change of key, all the rows are read again.
  long long last_id_ = 0;
  std::string last_sealed_;
};

/// Secrets that are stored in clear, as in an XCom or a conf, and so must be masked wherever that goes.
class PassedOnSecrets {
 public:
  /// With no key to encrypt them, `keep` throws, or else tells `on_no_key` and has them in this copy alone.
  explicit PassedOnSecrets(Store& store, std::function<void(const Failure&)> on_no_key = {})
      : store_(store), on_no_key_(std::move(on_no_key)) {}

  /// Stores those that are not stored yet. Call it before storing the text that has them.
  void keep(Secrets secrets);
  /// Reads those that other processes have kept since.
  void refresh() { kept_.refresh(store_); }
  [[nodiscard]] const Masker& masker() const { return kept_.masker(); }

 private:
  Store& store_;
  std::function<void(const Failure&)> on_no_key_;
  KeptSecrets kept_{KeptBecause::PassedOn};
};

}  // namespace etesian
