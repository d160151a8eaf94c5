#pragma once

#include <memory>

#include "server/workers.hpp"

namespace etesian::api {

/// Speaks HTTP/1.1, or HTTPS, from one thread that never blocks. Workers see only whole requests within the limits.
class Listener {
 public:
  /// It must not throw.
  using Handler = std::function<Response(const Request&, Desk&)>;

  /// Listens on `[api] host` and `port`, or throws a Failure.
  Listener(const Settings& settings, Handler handler);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener();

  /// "http://127.0.0.1:8080".
  [[nodiscard]] std::string origin() const;

 private:
  struct Hub;
  class Client;
  std::unique_ptr<Hub> hub_;
};

}  // namespace etesian::api
