#include "executor/celery_dispatcher.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "process/channel.hpp"
#include "process/python.hpp"
#include "process/spawn.hpp"
#include "runner/output.hpp"

namespace etesian {
namespace {

class CeleryDispatcher final : public Dispatcher {
 public:
  CeleryDispatcher(EventLoop& loop, const Settings& settings, bool starts_now) : loop_(loop), settings_(settings) {
    if (starts_now) start();
  }
  CeleryDispatcher(const CeleryDispatcher&) = delete;
  CeleryDispatcher& operator=(const CeleryDispatcher&) = delete;
  ~CeleryDispatcher() override { stop(); }

  void send(const WorkItem& item) override { post({{"op", "send"}, {"summonses", Json::array({item})}}); }
  void remind(const std::vector<WorkItem>& unclaimed) override { post({{"op", "remind"}, {"summonses", unclaimed}}); }
  void survey(std::function<void(const Names&)> done) override {
    on_survey_ = std::move(done);
    post({{"op", "survey"}});
  }

 private:
  void post(const Json& message) {
    if (!channel_) start();
    if (channel_) channel_->send(message);
  }

  void start() {
    if (std::chrono::steady_clock::now() < next_start_) return;
    next_start_ = std::chrono::steady_clock::now() + std::chrono::seconds(2);
    auto [ours, theirs] = socket_pair();
    try {
      pid_ = spawn({{python_program(settings_), "-m", "etesian.celery_link.sender"},
                    python_environment(settings_),
                    std::nullopt,
                    {-1, STDERR_FILENO, STDERR_FILENO, theirs.get()}});
    } catch (const Failure& failure) {
      return complain(failure.diagnostic().cause);
    }
    channel_ = std::make_unique<Channel>(loop_, std::move(ours));
    channel_->on_close = [this] { stop(); };
    channel_->on_message = [this](Json& message) {
      if (message.contains("queues")) on_survey_(message["queues"].get<Names>());
      if (message.contains("error")) complain(message["error"]);
    };
    channel_->send(celery_options(settings_));
  }

  void stop() {
    if (!channel_) return;
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
    channel_.reset();
  }

  void complain(const std::string& error) {
    if (std::exchange(last_error_, error) == error) return;
    std::ignore = write_all(STDERR_FILENO,
                            log_line("ERROR", "Tasks cannot reach Celery's broker, and will be sent again: " + error));
  }

  EventLoop& loop_;
  const Settings& settings_;
  std::unique_ptr<Channel> channel_;
  pid_t pid_ = 0;
  std::chrono::steady_clock::time_point next_start_;
  std::function<void(const Names&)> on_survey_;
  std::string last_error_;
};

}  // namespace

std::unique_ptr<Dispatcher> celery_dispatcher(EventLoop& loop, const Settings& settings, bool starts_now) {
  return std::make_unique<CeleryDispatcher>(loop, settings, starts_now);
}

Json celery_options(const Settings& settings) {
  const std::optional<std::string> url = settings.find("celery", "broker_url");
  if (!url || url->empty())
    throw Failure("Celery needs a broker", "set [celery] broker_url, as in redis://localhost:6379/0");
  Json options{{"broker_url", *url}, {"transport_options", settings.section("celery_broker_transport_options")}};
  if (!settings.flag("celery", "ssl_active")) return options;
  if (!url->starts_with("amqp") && !url->starts_with("redis:") && !url->starts_with("rediss:") &&
      !url->starts_with("sentinel:")) {
    throw Failure("[celery] ssl_active needs RabbitMQ or Redis, over TCP",
                  "change [celery] broker_url, or turn it off");
  }
  Json& tls = options["tls"] = {{"ca_certs", settings.text("celery", "ssl_cacert")}};
  if (!settings.flag("celery", "ssl_mutual_tls")) return options;
  const std::string certificate = settings.text("celery", "ssl_cert"), key = settings.text("celery", "ssl_key");
  if (certificate.empty() || key.empty()) {
    throw Failure("[celery] ssl_active needs both ssl_cert and ssl_key", "set both, or set ssl_mutual_tls to False");
  }
  tls.update({{"certfile", certificate}, {"keyfile", key}});
  return options;
}

}  // namespace etesian
