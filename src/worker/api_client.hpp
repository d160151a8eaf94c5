#pragma once

#include <mutex>
#include <thread>

#include "base/files.hpp"
#include "base/json.hpp"
#include "process/event_loop.hpp"

namespace etesian {

/// Posts to the API server without holding up the loop. Connections are kept and used again.
class ApiClient {
 public:
  struct Answer {
    /// 0 if no answer came; `body` then says why.
    long status = 0;
    std::string body;
  };
  using Done = std::function<void(const Answer&)>;

  /// Without `certificates`, an HTTPS server's is checked against the system's.
  ApiClient(EventLoop& loop, std::string base_url, std::string certificates);
  ApiClient(const ApiClient&) = delete;
  ApiClient& operator=(const ApiClient&) = delete;
  ~ApiClient();

  /// `done` is called from the loop.
  void post(const std::string& path, const std::string& token, std::string body, Duration patience, Done done);

 private:
  struct Transfer;

  void transfer_until(const std::stop_token& stop);
  void deliver();

  std::string base_url_, certificates_;
  void* multi_;
  Descriptor finished_signal_;
  Subscription delivering_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Transfer>> fresh_, finished_;
  std::jthread thread_;
};

}  // namespace etesian
