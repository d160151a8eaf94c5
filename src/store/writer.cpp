#include "store/writer.hpp"

#include "store/database.hpp"

namespace etesian {

long long take_writer_token(Store& store) {
  return store.database().first<long long>("UPDATE writer SET token = token + 1 RETURNING token").value_or(0);
}

long long writer_token(Store& store) {
  return store.database().first<long long>("SELECT token FROM writer").value_or(0);
}

std::optional<Leader> last_leader(Store& store) { return store.database().first<Leader>("leader"); }

void put_leader(Store& store, const Leader& leader) {
  store.database().execute("DELETE FROM leader");
  store.database().put("leader", leader);
}

}  // namespace etesian
