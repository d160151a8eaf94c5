#pragma once

#include "runner/runners.hpp"
#include "store/kept_secrets.hpp"
#include "store/store.hpp"

namespace etesian {

/// Answers the requests of docs/protocol.md that need no attempt: those of an import, and of `etesian task-api`.
class Requests {
 public:
  Requests(const Settings& settings, Store& store);

  /// A bad request gets an error message. A StoreFailure is thrown, since asking again may work.
  [[nodiscard]] Reply answer(const Json& message);

  /// The environment comes before the store, as in Airflow. Each adds what must be masked to `secrets`.
  [[nodiscard]] std::optional<std::string> variable(const std::string& key, Secrets& secrets);
  [[nodiscard]] std::optional<Connection> connection(const std::string& conn_id, Secrets& secrets,
                                                     QueryValues values = QueryValues::Typed);

  [[nodiscard]] PassedOnSecrets& passed_on() { return passed_on_; }

 private:
  const Settings& settings_;
  Store& store_;
  SecretRules rules_;
  PassedOnSecrets passed_on_;
};

/// An element of the reply to `xcom.get`.
[[nodiscard]] Json xcom_row(XCom xcom);

}  // namespace etesian
