#include "ops/secrets.hpp"

namespace etesian {

void keep_secrets_in(Store& store, const Settings& settings, std::string_view text, const Masker& known) {
  mask_configuration(settings);
  PassedOnSecrets(store).keep(known.found_in(text));
}

void keep_secrets_of_conf(Store& store, const Settings& settings, const std::string& conf) {
  if (conf == "{}") return;
  Masker stored;
  stored.add(stored_secrets(store));
  keep_secrets_in(store, settings, conf, stored);
}

}  // namespace etesian
