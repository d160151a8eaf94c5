#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/json.hpp"

namespace etesian {

struct Connection {
  std::string conn_id;
  std::optional<std::string> conn_type;
  std::optional<std::string> description;
  std::optional<std::string> host;
  std::optional<std::string> login;
  std::optional<std::string> password;
  std::optional<std::string> schema;
  std::optional<int> port;
  /// JSON text, as the user gave it.
  std::optional<std::string> extra;
};

/// Whether `?port=5` in a URI gives the number or the text.
enum class QueryValues { Typed, Text };

/// Reads either form that `AIRFLOW_CONN_*` may hold: a URI, or a JSON object.
[[nodiscard]] Result<Connection> parse_connection(std::string conn_id, std::string_view text,
                                                  QueryValues values = QueryValues::Typed);

/// Reads the JSON form, as `parse_user_json` gave it.
[[nodiscard]] Result<Connection> connection_from_json(std::string conn_id, const Json& object);

/// Why a connection's `extra` is not acceptable, if it isn't: it must be empty or a JSON object.
[[nodiscard]] std::optional<Diagnostic> check_extra(const Connection& connection);

/// Throws a Failure for a bad id or `extra`, or if it has no type.
void check_for_storing(const Connection& connection);

[[nodiscard]] std::string to_uri(const Connection& connection);

void to_json(Json& json, const Connection& connection);

}  // namespace etesian
