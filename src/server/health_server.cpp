#include "server/health_server.hpp"

#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/core/tcp_stream.hpp>
#include <boost/beast/http.hpp>
#include <thread>

namespace etesian {
namespace {

namespace http = boost::beast::http;
using Tcp = boost::asio::ip::tcp;
using Error = boost::system::error_code;

constexpr std::string_view health_route = "/api/v2/monitor/health";

/// In Airflow's shape. One process does the work of its scheduler, triggerer and DAG processor.
Json health(const Pulse& pulse) {
  const Instant beat = pulse.last_beat;
  const auto status = [](bool is_well) { return is_well ? "healthy" : "unhealthy"; };
  Json body = Json::object({{"metadatabase", Json::object({{"status", status(pulse.can_store)}})}});
  for (const std::string part : {"scheduler", "triggerer", "dag_processor"}) {
    body[part] = {{"status", status(clock_now() - beat < std::chrono::seconds(30))},
                  {"latest_" + part + "_heartbeat", beat}};
  }
  return body;
}

/// One request and its response, after which the connection closes.
struct Exchange {
  boost::beast::tcp_stream stream;
  boost::beast::flat_buffer buffer;
  http::request<http::empty_body> request;
  http::response<http::string_body> response;
};

void fill_response(Exchange& exchange, const Pulse& pulse) {
  const std::string target(exchange.request.target());
  Json body = health(pulse);
  if (target.substr(0, target.find('?')) != health_route) {
    exchange.response.result(http::status::not_found);
    body = Json::object({{"detail", "Not Found"}});
  } else if (exchange.request.method() != http::verb::get) {
    exchange.response.result(http::status::method_not_allowed);
    body = Json::object({{"detail", "Method Not Allowed"}});
  }
  exchange.response.set(http::field::content_type, "application/json");
  exchange.response.keep_alive(false);
  exchange.response.body() = to_text(body);
  exchange.response.prepare_payload();
}

}  // namespace

struct HealthServer::Listener {
  const Pulse& pulse;
  boost::asio::io_context io{1};
  Tcp::acceptor acceptor{io};
  std::jthread thread;

  void accept() {
    acceptor.async_accept([this](const Error& error, Tcp::socket socket) {
      if (error) {
        // Out of descriptors, most likely; trying again at once would spin.
        std::this_thread::sleep_for(std::chrono::milliseconds(100));
      } else {
        serve(std::make_shared<Exchange>(boost::beast::tcp_stream(std::move(socket))));
      }
      accept();
    });
  }

  void serve(const std::shared_ptr<Exchange>& exchange) {
    exchange->stream.expires_after(std::chrono::seconds(10));
    http::async_read(exchange->stream, exchange->buffer, exchange->request,
                     [this, exchange](const Error& error, size_t) {
                       if (error) return;
                       fill_response(*exchange, pulse);
                       http::async_write(exchange->stream, exchange->response, [exchange](const Error&, size_t) {});
                     });
  }
};

HealthServer::HealthServer(const Settings& settings, const Pulse& pulse)
    : listener_(std::make_unique<Listener>(pulse)) {
  const std::string host = settings.text("api", "host");
  const std::string port = settings.text("api", "port");
  try {
    const Tcp::endpoint endpoint = *Tcp::resolver(listener_->io).resolve(host, port).begin();
    listener_->acceptor = Tcp::acceptor(listener_->io, endpoint);
  } catch (const boost::system::system_error& error) {
    throw Failure(fmt::format("cannot listen on {}:{}: {}", host, port, error.code().message()),
                  "change [api] host or port");
  }
  listener_->accept();
  listener_->thread = std::jthread([this] { listener_->io.run(); });
}

HealthServer::~HealthServer() { listener_->io.stop(); }

std::string HealthServer::url() const {
  std::ostringstream text;
  text << "http://" << listener_->acceptor.local_endpoint() << health_route;
  return text.str();
}

}  // namespace etesian
