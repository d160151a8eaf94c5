#pragma once

#include "config/secrets.hpp"
#include "core/outcome.hpp"
#include "store/store.hpp"

// Providers put passwords and tokens in all that a deferral carries: the trigger's arguments, `kwargs` and the event.
// So those are encrypted before the core, which treats them as opaque text, sees them.
namespace etesian {

void seal_deferral(Vault& vault, Outcome& outcome);

/// Text for a job, and what that job's log must mask.
struct Unsealed {
  std::string text;
  Secrets secrets;
};

/// These two throw a Failure if no key fits.
[[nodiscard]] Unsealed trigger_arguments(Vault& vault, const Deferral& deferral, const SecretRules& rules);
[[nodiscard]] Unsealed open_resume(Vault& vault, const std::string& resume, const SecretRules& rules);

/// Encrypts again, with the first key, what the tasks that wait or are about to go on hold. Returns how many they are.
long long reseal_deferrals(Store& store);

}  // namespace etesian
