#include "scheduler/outcomes.hpp"

#include "base/text.hpp"
#include "core/core.hpp"
#include "store/listeners.hpp"

namespace etesian {

void store_outcomes(const Outcomes& outcomes, Store& store, const Settings& settings) {
  if (outcomes.empty()) return;
  Core core(store, {.nonce = random_id(),
                    .max_retry_delay = settings.seconds("core", "max_task_retry_delay"),
                    .listeners = listened_hooks(store)});
  store.apply(core.start(clock_now()).changes);
  for (const auto& [id, outcome] : outcomes) store.apply(core.attempt_ended(id, outcome, clock_now()).changes);
}

}  // namespace etesian
