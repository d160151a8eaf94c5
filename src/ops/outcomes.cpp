#include "ops/outcomes.hpp"

#include "base/text.hpp"
#include "core/core.hpp"
#include "core/rules.hpp"
#include "store/listeners.hpp"

namespace etesian {

std::optional<Outcome> in_place_of(const Outcome& refused, const Diagnostic& why) {
  Outcome plain = refused;
  plain.rendered = nullptr;
  std::ranges::replace_if(
      plain.error, [](unsigned char byte) { return byte >= 0x80; }, '?');
  if (!refused.rendered.is_null() || plain.error != refused.error) return plain;
  const bool is_final = refused.outcome == Ending::Fatal || !policy_allows_retry(refused);
  const Outcome failure{.outcome = is_final ? Ending::Fatal : Ending::Failed,
                        .error = "its result cannot be stored: " + in_one_line(why),
                        .ended_at = refused.ended_at};
  return failure.error == refused.error ? std::nullopt : std::optional(failure);
}

void store_outcomes(const Outcomes& outcomes, Store& store, const Settings& settings) {
  std::optional<Core> core;
  for (const auto& entry : outcomes) {
    for (std::optional<Outcome> outcome = entry.second; outcome;) {
      if (!core) {
        core.emplace(store, CoreOptions{.nonce = random_id(),
                                        .max_retry_delay = settings.seconds("core", "max_task_retry_delay"),
                                        .listeners = listened_hooks(store)});
        store.apply(core->start(clock_now()).changes);
      }
      const std::optional<Diagnostic> refusal =
          undo_if_refused(store, [&] { store.apply(core->attempt_ended(entry.first, *outcome, clock_now()).changes); });
      if (!refusal) break;
      core.reset();
      outcome = in_place_of(*outcome, *refusal);
    }
  }
}

}  // namespace etesian
