#pragma once

#include "server/http_server.hpp"

namespace etesian::api {

/// The REST API and the web UI, on threads of their own. All its state is in the store, so several can serve one home.
class Server {
 public:
  /// Makes the first admin if there is none, starts listening, and prints how to sign in. Throws a Failure if it can't.
  explicit Server(const Settings& settings);

 private:
  std::optional<HttpServer> http_;
};

}  // namespace etesian::api
