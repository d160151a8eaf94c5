#include "store/queued_commands.hpp"

#include "store/database.hpp"

namespace etesian {

void queue_command(Store& store, const std::string& id, Instant sent_at, const Command& command) {
  store.database().execute("INSERT INTO mailbox VALUES (?, ?, ?, NULL) ON CONFLICT DO NOTHING", id, sent_at,
                           encode(command));
}

std::vector<QueuedCommand> unanswered_commands(Store& store) {
  return store.database().all<QueuedCommand>("mailbox WHERE answer IS NULL ORDER BY sent_at");
}

void put_answer(Store& store, const std::string& id, const Answer& answer) {
  store.database().execute("UPDATE mailbox SET answer = ? WHERE id = ?", to_text(answer), id);
}

std::optional<Answer> find_answer(Store& store, const std::string& id) {
  const auto text =
      store.database().first<std::string>("SELECT answer FROM mailbox WHERE id = ? AND answer IS NOT NULL", id);
  return text ? std::optional(Json::parse(*text).get<Answer>()) : std::nullopt;
}

void delete_command(Store& store, const std::string& id) {
  store.database().execute("DELETE FROM mailbox WHERE id = ?", id);
}

void delete_answered_commands(Store& store, Instant sent_before, const std::string& id_prefix) {
  store.database().execute("DELETE FROM mailbox WHERE id LIKE ? AND answer IS NOT NULL AND sent_at < ?",
                           id_prefix + '%', sent_before);
}

}  // namespace etesian
