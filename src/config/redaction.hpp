#pragma once

#include "config/secrets.hpp"

namespace etesian {

/// Makes a try's `rendered` fit to store: secrets and members with sensitive names are masked, and then each field is
/// cut to `[core] max_templated_field_length`.
[[nodiscard]] Json safe_to_show(Json rendered, const Masker& masker, const Settings& settings);

}  // namespace etesian
