#pragma once

#include "store/store.hpp"

// Which scheduler writes run state.
namespace etesian {

/// Call it in a new scheduler's first transaction. An earlier scheduler's token is then no longer the stored one.
[[nodiscard]] long long take_writer_token(Store& store);
[[nodiscard]] long long writer_token(Store& store);

/// The scheduler that last took a server's lock. `folder_id` tells its folder from one of that name on another machine.
struct Leader {
  std::string id, host, folder, folder_id, dags_folder;
};
BOOST_DESCRIBE_STRUCT(Leader, (), (id, host, folder, folder_id, dags_folder))

[[nodiscard]] std::optional<Leader> last_leader(Store& store);
void put_leader(Store& store, const Leader& leader);

}  // namespace etesian
