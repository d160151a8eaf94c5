#pragma once

#include "protocol/assignment.hpp"
#include "protocol/job_result.hpp"
#include "store/store.hpp"

// Attempts that workers run. Each change is one conditional statement, so a scheduler and any API servers can race.
namespace etesian {

/// An attempt that is offered to workers, from its launch until its result is stored.
struct RemoteAttempt {
  std::string id, queue, token_digest;
  /// Both are set by the claim. `claim` is the worker's own random name for it.
  std::optional<std::string> worker, claim;
  /// How many reports the worker has made. The lease runs from the last.
  long long beats = 0;
  long long log_bytes = 0;
  bool is_stopped = false;
  bool has_ended = false;
  /// Set when no worker has been found that serves the queue.
  bool is_unserved = false;
};
BOOST_DESCRIBE_STRUCT(RemoteAttempt, (),
                      (id, queue, token_digest, worker, claim, beats, log_bytes, is_stopped, has_ended, is_unserved))

/// `assignment` holds secrets, so it is stored encrypted.
void offer_attempt(Store& store, const RemoteAttempt& attempt, const Assignment& assignment);
[[nodiscard]] std::optional<RemoteAttempt> remote_attempt(Store& store, const std::string& id);
[[nodiscard]] std::vector<RemoteAttempt> remote_attempts(Store& store);
[[nodiscard]] std::optional<Assignment> assignment_of(Store& store, const std::string& id);
[[nodiscard]] JobResult remote_result(Store& store, const std::string& id);
void forget_remote_attempt(Store& store, const std::string& id);

/// True for the first claim, and for a repeat of that one.
[[nodiscard]] bool claim_attempt(Store& store, const std::string& id, const std::string& worker,
                                 const std::string& claim);
/// False once the attempt has ended, when the worker no longer has it.
[[nodiscard]] bool renew_lease(Store& store, const std::string& id, const std::string& claim, long long log_bytes,
                               const std::optional<std::string>& result);
/// Ends the attempt, unless its worker has reported again, so that the stored count is no longer `beats`.
void expire_lease(Store& store, const std::string& id, long long beats, const JobResult& result);
/// Asks its worker to stop it, or ends it with `result` if no worker has claimed it.
void stop_remote_attempt(Store& store, const std::string& id, const JobResult& result);
/// Takes the claim off an attempt whose worker ended it without starting it, so that any worker can claim it.
void offer_attempt_again(Store& store, const std::string& id);
/// Why the last worker gave back an attempt that is on offer again.
[[nodiscard]] std::optional<std::string> obstacle_on_worker(Store& store, const std::string& id);
/// The encrypted assignment of any claimed attempt. It migrates nothing, and throws a Failure if the table is missing.
[[nodiscard]] std::optional<std::string> any_claimed_assignment(const Path& file,
                                                                const std::optional<ServerAddress>& server);
/// Encrypts the jobs that are with workers, and their results, again, with the first key.
void reseal_remote_attempts(Store& store);
void mark_unserved(Store& store, const Names& served_queues);

/// A message that is too large for one request comes in parts. Each renews the lease.
void put_message_part(Store& store, const std::string& id, const std::string& message, int number,
                      const std::string& text);
[[nodiscard]] std::string whole_message(Store& store, const std::string& id, const std::string& message);

}  // namespace etesian
