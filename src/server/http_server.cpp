#include "server/http_server.hpp"

#include <fmt/format.h>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <list>
#include <sstream>

#include "base/text.hpp"

namespace etesian::api {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using Tcp = asio::ip::tcp;
using NetError = boost::system::error_code;
using Transferred = std::function<void(const NetError&, size_t)>;

constexpr size_t largest_head = 16 << 10;
constexpr size_t largest_body = 8 << 20;
/// For all the requests that are arriving or being answered.
constexpr size_t most_buffered = 64 << 20;
/// The scheduler shares this process's descriptors, of which there are often 1024.
constexpr size_t most_clients = 512;

constexpr std::string_view guard_headers =
    "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "font-src 'self'; connect-src 'self'; base-uri 'self'; form-action 'self'; frame-ancestors 'none'\r\n"
    "X-Content-Type-Options: nosniff\r\nX-Frame-Options: DENY\r\nReferrer-Policy: same-origin\r\n";

std::string head_of(const Response& response, std::string_view framing) {
  std::string head =
      fmt::format("HTTP/1.1 {} {}\r\n{}{}", response.status,
                  std::string(http::obsolete_reason(http::int_to_status(response.status))), guard_headers, framing);
  head += cctz::format("Date: %a, %d %b %Y %H:%M:%S GMT\r\n", clock_now(), cctz::utc_time_zone());
  if (!response.content_type.empty()) head += fmt::format("Content-Type: {}\r\n", response.content_type);
  bool may_be_kept = false;
  for (const auto& [name, value] : response.headers) {
    may_be_kept = may_be_kept || name == "Cache-Control";
    head += fmt::format("{}: {}\r\n", name, value.substr(0, value.find_first_of("\r\n")));
  }
  return head + (may_be_kept ? "\r\n" : "Cache-Control: no-store\r\n\r\n");
}

void verify_clients(asio::ssl::context& context, const std::string& authorities, bool is_required) {
  NetError error;
  context.load_verify_file(authorities, error);
  if (error) {
    throw Failure(fmt::format("cannot use '{}' as [api] ssl_ca_file: {}", authorities, error.message()),
                  "[api] ssl_cert_reqs needs a PEM file of those who sign clients' certificates");
  }
  context.set_verify_mode(asio::ssl::verify_peer | (is_required ? asio::ssl::verify_fail_if_no_peer_cert : 0));
  // Without one, OpenSSL drops a client that resumes its session.
  constexpr unsigned char session_context[] = "etesian";
  SSL_CTX_set_session_id_context(context.native_handle(), session_context, sizeof session_context);
}

std::optional<asio::ssl::context> tls_context(const Settings& settings) {
  const std::string certificate = settings.text("api", "ssl_cert"), key = settings.text("api", "ssl_key");
  const std::string of_clients = settings.text("api", "ssl_cert_reqs");
  if (certificate.empty() && key.empty() && of_clients == "none") return std::nullopt;
  if (certificate.empty() || key.empty())
    throw Failure("TLS needs both [api] ssl_cert and ssl_key", "set both, or neither");
  asio::ssl::context context(asio::ssl::context::tls_server);
  SSL_CTX_set_min_proto_version(context.native_handle(), TLS1_2_VERSION);
  // Otherwise OpenSSL would ask at the terminal.
  context.set_password_callback([](size_t, asio::ssl::context::password_purpose) { return std::string(); });
  NetError error;
  context.use_certificate_chain_file(certificate, error);
  if (error)
    throw Failure(fmt::format("cannot use {} as [api] ssl_cert: {}", certificate, error.message()), "give a PEM file");
  context.use_private_key_file(key, asio::ssl::context::pem, error);
  if (error) {
    throw Failure(fmt::format("cannot use {} as [api] ssl_key: {}", key, error.message()),
                  "give the certificate's key, as a PEM file with no passphrase");
  }
  if (of_clients != "none") verify_clients(context, settings.text("api", "ssl_ca_file"), of_clients == "required");
  return context;
}

}  // namespace

struct HttpServer::Hub {
  Hub(const Settings& settings, Handler its_handler)
      : handler(std::move(its_handler)),
        patience(settings.seconds("etesian", "request_timeout")),
        tls(tls_context(settings)),
        workers(settings) {}

  void accept();

  Handler handler;
  Duration patience;
  std::optional<asio::ssl::context> tls;
  size_t clients = 0, buffered = 0;
  /// Those that have yet to send a whole request, the longest waiting first.
  std::list<Client*> unhurried;
  asio::io_context io{1};
  Tcp::acceptor acceptor{io};
  asio::steady_timer rest{io};
  ThreadPool workers;
  std::jthread thread;
};

/// One connection. It lives as long as something is waiting on its behalf, and only the listener's thread touches it.
class HttpServer::Client : public std::enable_shared_from_this<Client> {
 public:
  Client(Hub& hub, Tcp::socket socket) : hub_(hub), socket_(std::move(socket)), timer_(hub.io) { ++hub_.clients; }
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client() {
    close();
    hub_.buffered -= buffered_;
  }

  void start() {
    NetError ignored;
    socket_.set_option(Tcp::no_delay(true), ignored);
    address_ = socket_.remote_endpoint(ignored).address().to_string();
    if (!hub_.tls) return await_request();
    start_waiting();
    tls_.emplace(socket_, *hub_.tls);
    tls_->async_handshake(asio::ssl::stream_base::server, [self = shared_from_this()](const NetError& error) {
      if (!error) self->await_request();
    });
  }

  void close() {
    stop_waiting();
    if (!socket_.is_open()) return;
    NetError ignored;
    socket_.close(ignored);
    --hub_.clients;
  }

 private:
  void close_after(Duration limit) {
    timer_.expires_after(limit);
    timer_.async_wait([weak = weak_from_this()](const NetError& error) {
      if (const auto self = weak.lock(); self && !error) self->close();
    });
  }

  void start_waiting() {
    stop_waiting();
    place_ = hub_.unhurried.insert(hub_.unhurried.end(), this);
    close_after(hub_.patience);
  }

  void stop_waiting() {
    if (place_) hub_.unhurried.erase(*std::exchange(place_, std::nullopt));
  }

  void receive(std::function<void(std::string_view)> then) {
    Transferred done = [self = shared_from_this(), then = std::move(then)](const NetError& error, size_t size) {
      if (!error) then({self->incoming_.data(), size});
    };
    tls_ ? tls_->async_read_some(asio::buffer(incoming_), std::move(done))
         : socket_.async_read_some(asio::buffer(incoming_), std::move(done));
  }

  void send(std::string bytes, std::function<void()> then) {
    outgoing_ = std::move(bytes);
    close_after(hub_.patience);
    Transferred done = [self = shared_from_this(), then = std::move(then)](const NetError& error, size_t) {
      std::string().swap(self->outgoing_);
      if (!error) then();
    };
    tls_ ? asio::async_write(*tls_, asio::buffer(outgoing_), std::move(done))
         : asio::async_write(socket_, asio::buffer(outgoing_), std::move(done));
  }

  void await_request() {
    hub_.buffered -= std::exchange(buffered_, 0);
    parser_.emplace();
    parser_->header_limit(largest_head);
    parser_->body_limit(largest_body);
    was_invited_ = is_head_ = false;
    start_waiting();
    parse();
  }

  void parse() {
    NetError error;
    while (!error && !unparsed_.empty() && !parser_->is_done()) {
      unparsed_.erase(0, parser_->put(asio::buffer(unparsed_), error));
    }
    if (error == http::error::body_limit) return refuse(413, "the body is over 8 MiB");
    if (error == http::error::header_limit || (!parser_->is_done() && unparsed_.size() > largest_head)) {
      return refuse(431, "the request line and headers are over 16 KiB");
    }
    if (error && error != http::error::need_more) return refuse(400, "this is not HTTP: " + error.message());
    if (parser_->is_done()) return hand_over();
    if (buffered_ > largest_head && hub_.buffered > most_buffered)
      return refuse(503, "too many large requests at once");
    if (parser_->is_header_done() && !std::exchange(was_invited_, true) &&
        lower(std::string(parser_->get()[http::field::expect])) == "100-continue") {
      return send("HTTP/1.1 100 Continue\r\n\r\n", [this] { parse(); });
    }
    receive([this](std::string_view bytes) {
      unparsed_ += bytes;
      buffered_ += bytes.size();
      hub_.buffered += bytes.size();
      parse();
    });
  }

  void refuse(int status, const std::string& detail) {
    stays_open_ = false;
    parser_.reset();
    hub_.buffered -= std::exchange(buffered_, 0);
    respond({.status = status, .content_type = "application/json", .body = to_text(Json{{"detail", detail}})});
  }

  void hand_over() {
    stop_waiting();
    http::request<http::string_body> message = parser_->release();
    is_head_ = message.method() == http::verb::head;
    takes_chunks_ = message.version() >= 11;
    stays_open_ = takes_chunks_ && message.keep_alive();
    Request request{.method = is_head_ ? "GET" : std::string(message.method_string()),
                    .target = std::string(message.target()),
                    .body = std::move(message.body()),
                    .address = address_};
    for (const auto& header : message)
      request.headers[lower(std::string(header.name_string()))] = std::string(header.value());
    ask_worker([this, request = std::move(request)](ThreadContext& context) -> std::function<void()> {
      return [this, response = hub_.handler(request, context)]() mutable { respond(std::move(response)); };
    });
  }

  /// `work` runs on the thread pool, and what it returns runs back here.
  void ask_worker(std::function<std::function<void()>(ThreadContext&)> work) {
    timer_.cancel();
    hub_.workers.submit([self = shared_from_this(), work = std::move(work)](ThreadContext& context) mutable {
      std::function<void()> then = work(context);
      asio::io_context& io = self->hub_.io;
      asio::post(io, [kept = std::move(self), then = std::move(then)] { then(); });
    });
  }

  void respond(Response response) {
    std::string framing = stays_open_ ? "" : "Connection: close\r\n";
    if (response.stream) {
      if (takes_chunks_) framing += "Transfer-Encoding: chunked\r\n";
    } else if (response.status != 204 && response.status != 304) {
      framing += fmt::format("Content-Length: {}\r\n", response.body.size());
    }
    std::string bytes = head_of(response, framing);
    if (!is_head_) bytes += response.body;
    stream_ = is_head_ ? nullptr : std::move(response.stream);
    send(std::move(bytes), [this] { stream_ ? pull() : finish(); });
  }

  void pull() {
    ask_worker([this](ThreadContext& context) -> std::function<void()> {
      try {
        return [this, piece = stream_(context)]() mutable { push(std::move(piece)); };
      } catch (const std::exception&) {
        // With no last chunk, the client knows that the body is cut short.
        return [this] { close(); };
      }
    });
  }

  void push(Piece piece) {
    if (takes_chunks_ && !piece.bytes.empty())
      piece.bytes = fmt::format("{:x}\r\n{}\r\n", piece.bytes.size(), piece.bytes);
    if (takes_chunks_ && piece.is_last) piece.bytes += "0\r\n\r\n";
    send(std::move(piece.bytes), [this, is_last = piece.is_last, pause = piece.pause] {
      if (is_last) return finish();
      timer_.expires_after(pause);
      timer_.async_wait([self = shared_from_this()](const NetError&) { self->pull(); });
    });
  }

  void finish() {
    stream_ = nullptr;
    if (stays_open_) return await_request();
    NetError ignored;
    socket_.shutdown(Tcp::socket::shutdown_send, ignored);
    close_after(std::chrono::seconds(5));
    drain();
  }

  /// Closing with input unread would reset the connection, and the client would lose our answer.
  void drain() {
    receive([this](std::string_view) { drain(); });
  }

  Hub& hub_;
  Tcp::socket socket_;
  std::optional<asio::ssl::stream<Tcp::socket&>> tls_;
  asio::steady_timer timer_;
  std::optional<std::list<Client*>::iterator> place_;
  std::optional<http::request_parser<http::string_body>> parser_;
  std::array<char, 8192> incoming_{};
  std::string address_, unparsed_, outgoing_;
  Stream stream_;
  size_t buffered_ = 0;
  bool was_invited_ = false, is_head_ = false, takes_chunks_ = true, stays_open_ = false;
};

void HttpServer::Hub::accept() {
  acceptor.async_accept([this](const NetError& error, Tcp::socket socket) {
    // Idle and slow clients give way, so that they cannot shut others out.
    if (clients >= most_clients && !unhurried.empty()) unhurried.front()->close();
    if (!error && clients < most_clients) std::make_shared<Client>(*this, std::move(socket))->start();
    if (!error) return accept();
    // Out of descriptors, most likely; trying again at once would spin.
    rest.expires_after(std::chrono::milliseconds(100));
    rest.async_wait([this](const NetError&) { accept(); });
  });
}

HttpServer::HttpServer(const Settings& settings, Handler handler)
    : hub_(std::make_unique<Hub>(settings, std::move(handler))) {
  const std::string host = settings.text("api", "host");
  const std::string port = settings.text("api", "port");
  try {
    const Tcp::endpoint endpoint = *Tcp::resolver(hub_->io).resolve(host, port).begin();
    hub_->acceptor = Tcp::acceptor(hub_->io, endpoint);
  } catch (const boost::system::system_error& error) {
    throw Failure(fmt::format("cannot listen on {}:{}: {}", host, port, error.code().message()),
                  "change [api] host or port");
  }
  hub_->accept();
  hub_->thread = std::jthread([this] { hub_->io.run(); });
}

HttpServer::~HttpServer() {
  hub_->io.stop();
  hub_->thread.join();
  hub_->workers.stop();
}

std::string HttpServer::origin() const {
  std::ostringstream text;
  text << (hub_->tls ? "https://" : "http://") << hub_->acceptor.local_endpoint();
  return text.str();
}

}  // namespace etesian::api
