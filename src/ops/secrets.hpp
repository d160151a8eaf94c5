#pragma once

#include "store/kept_secrets.hpp"

// Stored text, such as a note or a conf, can outlast the source of a secret that is in it. So such secrets are kept.
namespace etesian {

/// Keeps those of the settings and the environment, and any others that `known` has.
void keep_secrets_in(Store& store, const Settings& settings, std::string_view text, const Masker& known = {});
/// With those of every Variable and Connection too, since a task may print one that it got only from its conf.
void keep_secrets_of_conf(Store& store, const Settings& settings, const std::string& conf);

}  // namespace etesian
