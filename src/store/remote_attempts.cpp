#include "store/remote_attempts.hpp"

#include "store/database.hpp"

namespace etesian {

void offer_attempt(Store& store, const RemoteAttempt& attempt, const Assignment& assignment) {
  store.database().execute("INSERT INTO remote_attempt (id, queue, token_digest, brief) VALUES (?, ?, ?, ?)",
                           attempt.id, attempt.queue, attempt.token_digest, store.vault().seal(to_text(assignment)));
}

std::optional<RemoteAttempt> remote_attempt(Store& store, const std::string& id) {
  return store.database().first<RemoteAttempt>("remote_attempt WHERE id = ?", id);
}

std::vector<RemoteAttempt> remote_attempts(Store& store) {
  return store.database().all<RemoteAttempt>("remote_attempt");
}

std::optional<Assignment> assignment_of(Store& store, const std::string& id) {
  const auto sealed = store.database().first<std::string>("SELECT brief FROM remote_attempt WHERE id = ?", id);
  if (!sealed) return std::nullopt;
  return Json::parse(store.vault().open(*sealed, "an attempt for a worker")).get<Assignment>();
}

JobResult remote_result(Store& store, const std::string& id) {
  const std::string text =
      store.database()
          .first<std::string>("SELECT result FROM remote_attempt WHERE id = ? AND result IS NOT NULL", id)
          .value_or("{}");
  // What a worker gave is encrypted, since it may have a deferral's arguments. What the scheduler concluded is not.
  return read_result(Json::parse(text.starts_with('{') ? text : store.vault().open(text, "a worker's result")));
}

void forget_remote_attempt(Store& store, const std::string& id) {
  store.database().execute("DELETE FROM remote_attempt WHERE id = ?", id);
}

bool claim_attempt(Store& store, const std::string& id, const std::string& worker, const std::string& claim) {
  return store.database().execute(
             "UPDATE remote_attempt SET worker = ?2, claim = ?3, beats = beats + 1, is_unserved = 0"
             " WHERE id = ?1 AND has_ended = 0 AND coalesce(claim, ?3) = ?3",
             id, worker, claim) == 1;
}

bool renew_lease(Store& store, const std::string& id, const std::string& claim, long long log_bytes,
                 const std::optional<std::string>& result) {
  const auto sealed = result ? std::optional(store.vault().seal(*result)) : std::nullopt;
  return store.database().execute(
             "UPDATE remote_attempt SET beats = beats + 1, log_bytes = ?, result = ?, has_ended = ? WHERE id = ? AND "
             "claim = ? AND has_ended = 0",
             log_bytes, sealed, result.has_value(), id, claim) == 1;
}

void expire_lease(Store& store, const std::string& id, long long beats, const JobResult& result) {
  store.database().execute(
      "UPDATE remote_attempt SET has_ended = 1, result = ? WHERE id = ? AND has_ended = 0 AND beats = ?",
      to_text(result), id, beats);
}

void stop_remote_attempt(Store& store, const std::string& id, const JobResult& result) {
  store.database().execute("UPDATE remote_attempt SET is_stopped = 1 WHERE id = ?", id);
  expire_lease(store, id, 0, result);
}

void offer_attempt_again(Store& store, const std::string& id) {
  store.database().execute(
      "UPDATE remote_attempt SET has_ended = 0, worker = NULL, claim = NULL, beats = 0, log_bytes = 0 WHERE id = ?",
      id);
}

std::optional<std::string> obstacle_on_worker(Store& store, const std::string& id) {
  const JobResult result = remote_result(store, id);
  return result.awaited_file ? result.error : std::nullopt;
}

std::optional<std::string> any_claimed_assignment(const Path& file, const std::optional<ServerAddress>& server) {
  return Database(file, server).first<std::string>("SELECT brief FROM remote_attempt WHERE claim IS NOT NULL LIMIT 1");
}

void mark_unserved(Store& store, const Names& served_queues) {
  store.database().execute(
      "UPDATE remote_attempt SET is_unserved = CASE WHEN queue IN (SELECT value FROM json_each(?)) THEN 0 ELSE 1 END"
      " WHERE claim IS NULL",
      served_queues);
}

void put_message_part(Store& store, const std::string& id, const std::string& message, int number,
                      const std::string& text) {
  store.database().execute("INSERT INTO remote_part VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING", id, message, number,
                           text);
  store.database().execute("UPDATE remote_attempt SET beats = beats + 1 WHERE id = ?", id);
}

std::string whole_message(Store& store, const std::string& id, const std::string& message) {
  const Names parts = store.database().all<std::string>(
      "SELECT text FROM remote_part WHERE id = ? AND message = ? ORDER BY number", id, message);
  return fmt::format("{}", fmt::join(parts, ""));
}

void reseal_remote_attempts(Store& store) {
  for (const RemoteAttempt& attempt : remote_attempts(store)) {
    store.database().execute("UPDATE remote_attempt SET brief = ? WHERE id = ?",
                             store.vault().seal(to_text(assignment_of(store, attempt.id))), attempt.id);
    if (!attempt.has_ended) continue;
    store.database().execute("UPDATE remote_attempt SET result = ? WHERE id = ?",
                             store.vault().seal(to_text(remote_result(store, attempt.id))), attempt.id);
  }
}

}  // namespace etesian
