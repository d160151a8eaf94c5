#pragma once

#include "loader/view_changes.hpp"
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
  /// The same, but it also takes `view.write`, whose answer may have to wait for the scheduler.
  void answer(const Json& message, const Respond& respond);

  /// Where the commands of `view.write` go. At first they are carried out in place, which suits a copy of the store.
  SubmitCommand submit;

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
