#pragma once

#include "store/kept_secrets.hpp"

// Stored text, such as a note or a conf, can outlast the source of a secret that is in it. So such secrets are kept.
namespace etesian {

/// Keeps the secrets that occur in `text`: those from the settings and the environment, and any that `known` has.
void keep_secrets_in(Store& store, const Settings& settings, std::string_view text, const Masker& known = {});
/// The same, looking also for the secrets of every Variable and Connection, since a task may print one from its conf.
void keep_secrets_of_conf(Store& store, const Settings& settings, const std::string& conf);

}  // namespace etesian
