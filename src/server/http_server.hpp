#pragma once

#include <memory>

#include "server/thread_pool.hpp"

namespace etesian::api {

/// Speaks HTTP/1.1, or HTTPS, from one thread that never blocks. The handler gets only whole requests within limits.
class HttpServer {
 public:
  /// It must not throw.
  using Handler = std::function<Response(const Request&, ThreadContext&)>;

  /// Listens on `[api] host` and `port`, or throws a Failure.
  HttpServer(const Settings& settings, Handler handler);
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  ~HttpServer();

  /// "http://127.0.0.1:8080".
  [[nodiscard]] std::string origin() const;

 private:
  struct Hub;
  class Client;
  std::unique_ptr<Hub> hub_;
};

}  // namespace etesian::api
