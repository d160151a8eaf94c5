#include "worker/api_client.hpp"

#include <curl/curl.h>
#include <sys/eventfd.h>

#include <csignal>
#include <map>

#include "base/shared_library.hpp"

#undef curl_easy_setopt
#undef curl_easy_getinfo
#define LIBCURL(function) ETESIAN_SHARED("libcurl.so.4", "libcurl4", function)

namespace etesian {
namespace {

std::string trusted_certificates(const Settings& settings) {
  const std::string authorities = settings.text("api", "ssl_ca_file");
  return authorities.empty() ? settings.text("api", "ssl_cert") : authorities;
}

}  // namespace

struct ApiClient::Transfer {
  std::string body;
  Done done;
  Answer answer;
  std::shared_ptr<curl_slist> headers;
  std::shared_ptr<CURL> handle{LIBCURL(curl_easy_init)(), LIBCURL(curl_easy_cleanup)};
};

ApiClient::ApiClient(EventLoop& loop, std::string base_url, const Settings& settings)
    : base_url_(std::move(base_url)),
      certificates_(trusted_certificates(settings)),
      client_certificate_(settings.text("api", "client_ssl_cert")),
      client_key_(settings.text("api", "client_ssl_key")),
      trusts_the_system_(settings.flag("api", "client_use_public_certs")),
      multi_((LIBCURL(curl_global_init)(CURL_GLOBAL_DEFAULT), LIBCURL(curl_multi_init)())),
      finished_signal_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)),
      delivering_(loop.on_readable(finished_signal_.get(), [this] { deliver(); })),
      thread_([this](const std::stop_token& stop) { transfer_until(stop); }) {}

ApiClient::~ApiClient() {
  thread_.request_stop();
  LIBCURL(curl_multi_wakeup)(multi_);
  thread_.join();
  LIBCURL(curl_multi_cleanup)(multi_);
}

void ApiClient::post(const std::string& path, const std::string& token, std::string body, Duration patience,
                     Done done) {
  auto transfer = std::make_unique<Transfer>(Transfer{std::move(body), std::move(done)});
  curl_slist* headers = nullptr;
  for (const std::string& header :
       {"Authorization: Bearer " + token, std::string("Content-Type: application/json"), std::string("Expect:")}) {
    headers = LIBCURL(curl_slist_append)(headers, header.c_str());
  }
  transfer->headers.reset(headers, LIBCURL(curl_slist_free_all));
  const auto set = [&](CURLoption option, auto value) {
    LIBCURL(curl_easy_setopt)(transfer->handle.get(), option, value);
  };
  set(CURLOPT_URL, (base_url_ + path).c_str());
  set(CURLOPT_HTTPHEADER, headers);
  set(CURLOPT_POSTFIELDS, transfer->body.data());
  set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(transfer->body.size()));
  set(CURLOPT_TIMEOUT_MS, static_cast<long>(patience / std::chrono::milliseconds(1)));
  set(CURLOPT_CONNECTTIMEOUT, 3L);
  set(CURLOPT_NOSIGNAL, 1L);
  if (!trusts_the_system_) {
    for (const CURLoption option : {CURLOPT_CAINFO, CURLOPT_CAPATH}) set(option, static_cast<const char*>(nullptr));
  }
  if (!certificates_.empty()) set(CURLOPT_CAINFO, certificates_.c_str());
  if (!client_certificate_.empty()) set(CURLOPT_SSLCERT, client_certificate_.c_str());
  if (!client_key_.empty()) set(CURLOPT_SSLKEY, client_key_.c_str());
  set(CURLOPT_WRITEDATA, &transfer->answer.body);
  set(
      CURLOPT_WRITEFUNCTION, +[](char* bytes, size_t /*one*/, size_t count, void* text) {
        static_cast<std::string*>(text)->append(bytes, count);
        return count;
      });
  const std::scoped_lock lock(mutex_);
  fresh_.push_back(std::move(transfer));
  LIBCURL(curl_multi_wakeup)(multi_);
}

void ApiClient::transfer_until(const std::stop_token& stop) {
  std::map<CURL*, std::unique_ptr<Transfer>> going;
  while (!stop.stop_requested()) {
    {
      const std::scoped_lock lock(mutex_);
      for (auto& transfer : std::exchange(fresh_, {})) {
        CURL* handle = transfer->handle.get();
        LIBCURL(curl_multi_add_handle)(multi_, handle);
        going[handle] = std::move(transfer);
      }
    }
    int count = 0;
    LIBCURL(curl_multi_perform)(multi_, &count);
    while (const CURLMsg* message = LIBCURL(curl_multi_info_read)(multi_, &count)) {
      std::unique_ptr<Transfer> transfer = std::move(going.extract(message->easy_handle).mapped());
      if (message->data.result == CURLE_OK) {
        LIBCURL(curl_easy_getinfo)(transfer->handle.get(), CURLINFO_RESPONSE_CODE, &transfer->answer.status);
      } else {
        transfer->answer.body = LIBCURL(curl_easy_strerror)(message->data.result);
      }
      LIBCURL(curl_multi_remove_handle)(multi_, transfer->handle.get());
      const std::scoped_lock lock(mutex_);
      finished_.push_back(std::move(transfer));
      eventfd_write(finished_signal_.get(), 1);
    }
    LIBCURL(curl_multi_poll)(multi_, nullptr, 0, 1000, nullptr);
  }
}

void ApiClient::deliver() {
  eventfd_t count = 0;
  eventfd_read(finished_signal_.get(), &count);
  std::unique_lock lock(mutex_);
  const auto finished = std::exchange(finished_, {});
  lock.unlock();
  for (const auto& transfer : finished) transfer->done(transfer->answer);
}

}  // namespace etesian
