#pragma once

#include "ops/workspace.hpp"
#include "store/kept_secrets.hpp"

namespace etesian::api {

/// What one thread of the ThreadPool has to itself. All of it can be made again from the store.
class ThreadContext {
 public:
  explicit ThreadContext(const Settings& settings) : settings_(settings) {}

  [[nodiscard]] const Settings& settings() const { return settings_; }
  /// Opens the database on first use.
  [[nodiscard]] Workspace& workspace();
  [[nodiscard]] Store& store() { return workspace().store(); }
  /// For Celery workers' requests. Like the service, these see no run of `dags test`.
  [[nodiscard]] Store& service_store();
  [[nodiscard]] Wiring& service_wiring();

  /// Knows the secrets of the settings, the environment, every Connection and Variable, and those that are kept.
  [[nodiscard]] const Masker& masker();
  /// Masks the members of a reply that hold free text. Ids are left alone, so that they still name things.
  void mask_reply(Json& reply);

 private:
  void learn_secrets();

  const Settings& settings_;
  std::optional<Workspace> workspace_;
  std::optional<Store> service_store_;
  std::shared_ptr<Wiring> service_wiring_;
  KeptSecrets secrets_;
  /// The id, in the change feed, of the last change that `secrets_` reflects.
  std::optional<long long> masker_change_;
};

}  // namespace etesian::api
