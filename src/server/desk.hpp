#pragma once

#include "config/secrets.hpp"
#include "scheduler/workspace.hpp"

namespace etesian::api {

/// What one worker thread has to itself. All of it can be made again from the store.
class Desk {
 public:
  explicit Desk(const Settings& settings) : settings_(settings) {}

  [[nodiscard]] const Settings& settings() const { return settings_; }
  /// Opens the database on first use.
  [[nodiscard]] Workspace& workspace();
  [[nodiscard]] Store& store() { return workspace().store(); }

  /// Knows the secrets of every Connection and Variable, stored or in the environment.
  [[nodiscard]] const Masker& masker();
  /// Masks the members of a reply that hold free text. Ids are left alone, so that they still name things.
  void mask_reply(Json& reply);

 private:
  void learn_secrets();

  const Settings& settings_;
  std::optional<Workspace> workspace_;
  Masker masker_;
  /// The change up to which `masker_` is right.
  std::optional<long long> masker_change_;
};

}  // namespace etesian::api
