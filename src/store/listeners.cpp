#include "store/listeners.hpp"

#include "store/database.hpp"

namespace etesian {

Names listened_hooks(Store& store) {
  return store.database().all<std::string>("SELECT hook FROM listener ORDER BY hook");
}

void put_listened_hooks(Store& store, const Names& hooks) {
  store.database().execute("DELETE FROM listener");
  for (const std::string& hook : hooks) store.database().execute("INSERT INTO listener VALUES (?)", hook);
}

}  // namespace etesian
