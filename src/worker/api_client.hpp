#pragma once

#include <mutex>
#include <thread>

#include "base/files.hpp"
#include "base/json.hpp"
#include "config/settings.hpp"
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

  /// The settings say whom to trust over HTTPS, and which certificate to show.
  ApiClient(EventLoop& loop, std::string base_url, const Settings& settings);
  ApiClient(const ApiClient&) = delete;
  ApiClient& operator=(const ApiClient&) = delete;
  ~ApiClient();

  /// `done` is called from the loop.
  void post(const std::string& path, const std::string& token, std::string body, Duration patience, Done done);

 private:
  struct Transfer;

  void transfer_until(const std::stop_token& stop);
  void deliver();

  std::string base_url_;
  std::string certificates_, client_certificate_, client_key_;
  bool trusts_the_system_;
  void* multi_;
  Descriptor finished_signal_;
  Subscription delivering_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Transfer>> fresh_, finished_;
  std::jthread thread_;
};

}  // namespace etesian
