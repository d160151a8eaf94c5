#include "config/connection.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "config/percent_encoding.hpp"
#include "config/user_json.hpp"

namespace etesian {
namespace {

/// The query parameter that holds a whole `extra` which plain parameters can't express.
constexpr const char* whole_extra = "__extra__";
constexpr std::string_view after_scheme = "://";

/// No message quotes the connection's text, since it may hold a password.
Diagnostic bad_connection(const Connection& connection, std::string_view problem, std::string fix = {}) {
  return {.cause = fmt::format("connection '{}' {}", connection.conn_id, problem), .fix = std::move(fix)};
}

std::string with_replaced(std::string text, char from, char to) {
  std::ranges::replace(text, from, to);
  return text;
}

std::string normal_type(const std::string& type) {
  return type == "postgresql" ? "postgres" : with_replaced(type, '-', '_');
}

/// Removes the first `separator` and what follows it from `text`, and returns what followed.
std::optional<std::string_view> cut_after(std::string_view& text, std::string_view separator) {
  const size_t at = text.find(separator);
  if (at == std::string_view::npos) return std::nullopt;
  const std::string_view rest = text.substr(at + separator.size());
  text = text.substr(0, at);
  return rest;
}

bool is_scheme(std::string_view text) {
  return !text.empty() && std::isalpha(static_cast<unsigned char>(text[0])) &&
         lower(text).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789+-._") == std::string::npos;
}

std::optional<int> parse_port(std::string_view text) {
  const std::optional<long long> port = parse_integer(text);
  if (!port || *port < 0 || *port > 65535) return std::nullopt;
  return static_cast<int>(*port);
}

std::string extra_from_query(std::string_view query, QueryValues values) {
  Json extra = Json::object();
  for (const std::string& pair : split(with_replaced(std::string(query), '+', ' '), '&')) {
    if (pair.empty()) continue;
    std::string_view key = pair;
    std::string value = percent_decode(cut_after(key, "=").value_or(""));
    if (key == whole_extra) return value;
    const Result<Json> typed = parse_user_json(value);
    extra[percent_decode(key)] = typed && values == QueryValues::Typed ? *typed : Json(value);
  }
  return to_python_text(extra);
}

/// Sets the host and the port. False if the port is not a number.
bool read_address(std::string_view address, Connection& connection) {
  std::optional<std::string_view> port;
  if (address.starts_with('[')) {
    address.remove_prefix(1);
    std::string_view after = cut_after(address, "]").value_or("");
    port = cut_after(after, ":");
  } else {
    port = cut_after(address, ":");
  }
  // A name is folded to lower case, up to its first %. A path given as the host is not.
  const size_t percent = std::min(address.find('%'), address.size());
  connection.host = percent_decode(address);
  if (connection.host->find('/') == std::string::npos) {
    connection.host = lower(address.substr(0, percent)) + percent_decode(address.substr(percent));
  }
  if (!port || port->empty()) return true;
  connection.port = parse_port(*port);
  return connection.port.has_value();
}

Result<Connection> connection_from_uri(Connection connection, std::string_view uri, QueryValues values) {
  std::string_view scheme = uri;
  std::optional<std::string_view> after = cut_after(scheme, after_scheme);
  if (!after || !is_scheme(scheme)) {
    return bad_connection(connection, "is neither a URI nor a JSON object",
                          "write it as type://login:password@host:port/schema?key=value");
  }
  connection.conn_type = normal_type(lower(scheme));

  std::string_view rest = *after;
  std::string protocol;
  if ((after = cut_after(rest, after_scheme))) {
    if (!is_scheme(rest) || after->find(after_scheme) != std::string_view::npos) {
      return bad_connection(connection, "has :// in the middle of its URI", "write it as %3A%2F%2F");
    }
    protocol = lower(rest).append(after_scheme);
    rest = *after;
  }
  const bool has_fragment = cut_after(rest, "#").has_value();
  const std::string_view query = cut_after(rest, "?").value_or("");
  connection.schema = percent_decode(cut_after(rest, "/").value_or(""));
  if (const size_t at = rest.rfind('@'); at != std::string_view::npos) {
    std::string_view login = rest.substr(0, at);
    const std::string_view password = cut_after(login, ":").value_or("");
    if (!password.empty()) connection.password = percent_decode(password);
    connection.login = percent_decode(login);
    rest.remove_prefix(at + 1);
  }
  if (!read_address(rest, connection)) {
    return bad_connection(connection, "has a port that is not a number from 0 to 65535",
                          has_fragment ? "write # in a password as %23"
                                       : "check the port, and write / and ? in a password as %2F and %3F");
  }
  if (!connection.host->empty()) connection.host->insert(0, protocol);
  if (!query.empty()) connection.extra = extra_from_query(query, values);
  if (auto problem = check_extra(connection)) return *problem;
  return connection;
}

std::string query_encode(std::string_view text) { return with_replaced(percent_encode(text, " "), ' ', '+'); }

std::string query_from_extra(const std::string& extra) {
  const Result<Json> parsed = parse_user_json(extra);
  // A string that reads as JSON, such as "30", would come back from a plain parameter as another type.
  const auto survives = [](const Json& value) {
    return value.is_string() && !parse_user_json(value.get<std::string>());
  };
  if (!parsed || !parsed->is_object() || parsed->empty() || !std::all_of(parsed->begin(), parsed->end(), survives)) {
    return fmt::format("{}={}", whole_extra, query_encode(extra));
  }
  std::vector<std::string> pairs;
  for (const auto& [key, value] : parsed->items()) {
    pairs.push_back(query_encode(key) + "=" + query_encode(value.get<std::string>()));
  }
  return fmt::format("{}", fmt::join(pairs, "&"));
}

}  // namespace

std::optional<Diagnostic> check_extra(const Connection& connection) {
  if (connection.extra.value_or("").empty()) return std::nullopt;
  const Result<Json> extra = parse_user_json(*connection.extra);
  if (extra && extra->is_object()) return std::nullopt;
  return bad_connection(connection, "has an extra that is " + (extra ? "not a JSON object" : extra.error().cause),
                        R"(write it as {"key": "value"})");
}

Result<Connection> connection_from_json(std::string conn_id, const Json& object) {
  Connection connection{.conn_id = std::move(conn_id)};
  if (!object.is_object()) return bad_connection(connection, "is neither a URI nor a JSON object");
  const std::map<std::string, std::optional<std::string>*> texts = {
      {"conn_type", &connection.conn_type}, {"description", &connection.description}, {"host", &connection.host},
      {"login", &connection.login},         {"password", &connection.password},       {"schema", &connection.schema},
      {"extra", &connection.extra},         {"extra_dejson", &connection.extra}};

  if (const auto uri = object.find("uri"); uri != object.end() && uri->is_string()) {
    if (object.size() > 1 + object.count("description") + object.count("conn_id")) {
      return bad_connection(connection, "has both a uri and separate fields", "keep one or the other");
    }
    const Result<Connection> parsed = connection_from_uri(connection, uri->get<std::string>(), QueryValues::Typed);
    if (!parsed) return parsed.error();
    connection = *parsed;
  }
  for (const auto& [name, value] : object.items()) {
    if (value.is_null() || name == "conn_id" || name == "uri") continue;
    const std::string text = value.is_string() ? value.get<std::string>() : to_python_text(value);
    if (name == "port") {
      connection.port = parse_port(trim(text));
      if (!connection.port && !text.empty()) {
        return bad_connection(connection, "has a port that is not a number from 0 to 65535");
      }
    } else if (const auto field = texts.find(name); field == texts.end()) {
      const std::string nearest =
          suggest(name, {"conn_type", "description", "host", "login", "password", "schema", "port", "extra"});
      return bad_connection(connection, fmt::format("has the unknown field '{}'", name),
                            nearest.empty() ? "move it into \"extra\"" : nearest);
    } else if (field->second != &connection.extra && value.is_structured()) {
      return bad_connection(connection, fmt::format("has a {} that is not text", name));
    } else if (field->second != &connection.extra || !(value.empty() || text.empty())) {
      *field->second = text;
    }
  }
  if (connection.password == "") connection.password.reset();
  if (connection.conn_type) connection.conn_type = normal_type(*connection.conn_type);
  if (auto problem = check_extra(connection)) return *problem;
  return connection;
}

Result<Connection> parse_connection(std::string conn_id, std::string_view text, QueryValues values) {
  text = trim(text);
  Connection connection{.conn_id = std::move(conn_id)};
  if (!text.starts_with('{')) return connection_from_uri(std::move(connection), text, values);
  const Result<Json> object = parse_user_json(text);
  if (!object) return bad_connection(connection, "is " + object.error().cause);
  return connection_from_json(connection.conn_id, *object);
}

void check_for_storing(const Connection& connection) {
  const std::string& id = connection.conn_id;
  const auto is_allowed = [](unsigned char letter) {
    return letter >= 0x80 || std::isalnum(letter) || letter == '_' || letter == '-' || letter == '.';
  };
  if (id.empty() || id.size() > 200 || !std::ranges::all_of(id, is_allowed)) {
    throw Failure(fmt::format("'{}' cannot be a Connection's id", id), "use up to 200 letters, digits, _, - and .");
  }
  if (connection.conn_type.value_or("").empty()) {
    throw Failure(fmt::format("connection '{}' has no type", id), "give --conn-uri, --conn-type, or conn_type in JSON");
  }
  if (const std::optional<Diagnostic> problem = check_extra(connection)) throw Failure(*problem);
}

std::string to_uri(const Connection& connection) {
  const std::string type = connection.conn_type.value_or("");
  std::string uri = type.empty() ? "//" : with_replaced(lower(type), '_', '-').append(after_scheme);

  std::string host = connection.host.value_or("");
  if (const size_t at = host.find(after_scheme); at != std::string::npos && host.substr(0, at) != type) {
    uri += host.substr(0, at + after_scheme.size());
    host.erase(0, at + after_scheme.size());
  }
  std::string user = percent_encode(connection.login.value_or(""));
  if (connection.password) user += ":" + percent_encode(*connection.password);
  const int port = connection.port.value_or(0);
  if (!user.empty() || (host.empty() && port != 0)) uri += user + "@";
  uri += percent_encode(host);
  if (port != 0) uri += fmt::format(":{}", port);

  const std::string schema = connection.schema.value_or("");
  const std::string extra = connection.extra.value_or("");
  if (!schema.empty() || !extra.empty()) uri += "/" + percent_encode(schema);
  if (!extra.empty()) uri += "?" + query_from_extra(extra);
  return uri;
}

void to_json(Json& json, const Connection& connection) {
  json = {{"conn_id", connection.conn_id}, {"conn_type", connection.conn_type}, {"description", connection.description},
          {"host", connection.host},       {"login", connection.login},         {"password", connection.password},
          {"schema", connection.schema},   {"port", connection.port},           {"extra", connection.extra}};
}

}  // namespace etesian
