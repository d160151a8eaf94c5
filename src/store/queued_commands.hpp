#pragma once

#include "store/store.hpp"

// The queue of commands. Each row keeps its answer until the sender collects it.
namespace etesian {

struct QueuedCommand {
  std::string id;
  /// For `decode_command`. A newer etesian may have queued one that we cannot read.
  std::string request;
};
BOOST_DESCRIBE_STRUCT(QueuedCommand, (), (id, request))

/// Does nothing if the queue has this id already.
void queue_command(Store& store, const std::string& id, Instant sent_at, const Command& command);
/// The oldest first.
[[nodiscard]] std::vector<QueuedCommand> unanswered_commands(Store& store);
void put_answer(Store& store, const std::string& id, const Answer& answer);
[[nodiscard]] std::optional<Answer> find_answer(Store& store, const std::string& id);
void delete_command(Store& store, const std::string& id);
void delete_answered_commands(Store& store, Instant sent_before, const std::string& id_prefix = {});

}  // namespace etesian
