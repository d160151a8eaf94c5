#include "store/kept_secrets.hpp"

#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

#include "store/change_feed.hpp"
#include "store/database.hpp"
#include "store/definitions.hpp"

namespace etesian {
namespace {

struct KeptRow {
  long long id = 0;
  /// A JSON list, encrypted.
  std::string secrets;
};
BOOST_DESCRIBE_STRUCT(KeptRow, (), (id, secrets))

/// A JSON object's secret members are secrets of their own, and the rest of it need not be hidden for good.
void drop_json_objects(Secrets& secrets) {
  std::erase_if(secrets, [](const std::string& secret) { return secret.starts_with('{') && Json::accept(secret); });
}

void insert_kept(Store& store, KeptBecause reason, const Secrets& secrets) {
  Database& database = store.database();
  const std::string sealed = store.vault().seal(to_text(secrets));
  // Under the write lock, rows are committed in the order of their ids.
  std::optional<Transaction> own;
  if (!database.in_transaction()) own.emplace(database);
  database.execute("INSERT INTO kept_secret (reason, secrets) VALUES (?, ?)", reason, sealed);
  note_change(database, "secret");
  if (own) own->commit();
}

/// Nothing if its key is lost, which must not stop all else.
std::optional<std::string> open_kept(Store& store, const KeptRow& row) {
  try {
    return store.vault().open(row.secrets, "a kept secret");
  } catch (const Failure&) {
    return std::nullopt;
  }
}

/// None if the value's key is lost.
Secrets secrets_if_readable(const std::function<Secrets()>& read) {
  try {
    return read();
  } catch (const StoreFailure&) {
    throw;
  } catch (const Failure&) {
    return {};
  }
}

}  // namespace

Secrets stored_secrets(Store& store) {
  Secrets all;
  const auto add = [&](const auto& read) { std::ranges::move(secrets_if_readable(read), std::back_inserter(all)); };
  for (const std::string& id : connection_ids(store)) add([&] { return store.secrets_of_connection(id); });
  for (const std::string& key : variable_keys(store)) add([&] { return store.secrets_of_variable(key); });
  return all;
}

void keep_replaced_secrets(Store& store, const std::function<Secrets()>& before, const Secrets& after) {
  std::set<std::string> gone;
  for (std::string& secret : secrets_if_readable(before)) gone.insert(std::move(secret));
  for (const std::string& secret : after) gone.erase(secret);
  Secrets secrets(gone.begin(), gone.end());
  drop_json_objects(secrets);
  if (!secrets.empty()) insert_kept(store, KeptBecause::Replaced, secrets);
}

void reseal_kept_secrets(Store& store) {
  for (const KeptRow& row : store.database().all<KeptRow>("kept_secret")) {
    if (const auto text = open_kept(store, row))
      store.database().execute("UPDATE kept_secret SET secrets = ? WHERE id = ?", store.vault().seal(*text), row.id);
  }
}

void forget_kept_secrets(Store& store) {
  store.database().execute("DELETE FROM kept_secret");
  note_change(store.database(), "secret");
}

void KeptSecrets::refresh(Store& store) {
  if (last_id_ == 0) masker_ = {};
  const auto rows =
      store.database().all<KeptRow>("kept_secret WHERE id >= ?1 AND (reason = ?2 OR reason = ?3) ORDER BY id", last_id_,
                                    only_.value_or(KeptBecause::Replaced), only_.value_or(KeptBecause::PassedOn));
  if (last_id_ != 0 && (rows.empty() || rows.front().secrets != last_sealed_)) {
    last_id_ = 0;
    return refresh(store);
  }
  for (const KeptRow& row : rows) {
    if (row.id == last_id_) continue;
    masker_.add(Json::parse(open_kept(store, row).value_or("[]")).get<Secrets>());
    last_id_ = row.id;
    last_sealed_ = row.secrets;
  }
}

void PassedOnSecrets::keep(Secrets secrets) {
  drop_json_objects(secrets);
  if (secrets.empty()) return;
  try {
    refresh();
    std::erase_if(secrets, [&](const std::string& secret) { return masker().own().contains(secret); });
    if (secrets.empty()) return;
    insert_kept(store_, KeptBecause::PassedOn, secrets);
    refresh();
  } catch (const StoreFailure&) {
    throw;
  } catch (const Failure& failure) {
    if (!on_no_key_) throw;
    on_no_key_(failure);
    kept_.masker().add(secrets);
  }
}

}  // namespace etesian
