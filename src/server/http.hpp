#pragma once

#include <functional>
#include <map>

#include "base/json.hpp"

// HTTP messages as plain data.
namespace etesian::api {

class ThreadContext;

struct Request {
  std::string method;
  /// The path and the query, as they were sent.
  std::string target;
  /// By names in lower case.
  std::map<std::string, std::string, std::less<>> headers;
  std::string body;
  /// The peer's IP address.
  std::string address;

  /// Empty if there is none.
  [[nodiscard]] std::string_view header(std::string_view name) const;
};

struct Piece {
  std::string bytes;
  bool is_last = false;
  /// How long to wait before asking for the next piece.
  Duration pause{};
};

/// Gives a body piece by piece. It is called on any thread, and only once the client has taken the piece before, so a
/// slow or endless download holds neither a thread nor memory.
using Stream = std::function<Piece(ThreadContext&)>;

struct Response {
  int status = 200;
  std::string content_type;
  std::string body;
  std::vector<std::pair<std::string, std::string>> headers;
  /// In place of `body`. It is masked before it is sent.
  std::optional<Json> json;
  /// In place of `body`.
  Stream stream;
};

[[nodiscard]] Response json_response(Json value, int status = 200);
[[nodiscard]] Response no_content();
/// `{"NAME": rows, "total_entries": total}`.
[[nodiscard]] Response collection(const char* name, Json rows, long long total);

/// Ends a request with `{"detail": detail}`.
struct HttpError : std::exception {
  HttpError(int its_status, Json its_detail) : status(its_status), detail(std::move(its_detail)) {}

  int status;
  Json detail;
};

/// A 422 in Airflow's shape. `where` is a path such as {"body", "conf"}.
[[nodiscard]] HttpError invalid(const std::vector<std::string>& where, std::string_view message,
                                std::string_view type = "value_error");

/// Stored JSON text as a value that a reply writes exactly, big integers included. NaN and Infinity become null.
[[nodiscard]] Json user_value(std::string_view text);
/// As to_text, for values that may hold what user_value gave.
[[nodiscard]] std::string reply_text(const Json& value);

/// The names and values of a query string or a form, decoded.
[[nodiscard]] std::vector<std::pair<std::string, std::string>> parse_query(std::string_view text);

}  // namespace etesian::api
