#include "executor/plain_lookups.hpp"

#include <algorithm>
#include <string>

#include "base/json.hpp"
#include "config/percent_encoding.hpp"
#include "config/user_json.hpp"

namespace etesian {
namespace {

bool is_printable_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char letter) { return letter >= ' ' && letter <= '~'; });
}

bool is_plain_uri(std::string_view uri) {
  const std::string decoded = percent_decode(uri);
  // Brackets must hold an IPv6 address in some versions of Python. `:@` is an empty password, which the dialect
  // decides.
  return is_printable_ascii(decoded) && uri.find_first_of(" []") == std::string_view::npos &&
         uri.find(":@") == std::string_view::npos && decoded.find("__extra__") == decoded.rfind("__extra__");
}

bool is_plain_field(const std::string& name, const Json& value) {
  if (name == "port") return value.is_null() || (value.is_number_integer() && value.get<long long>() > 0);
  if (name == "extra") return value.is_null() || value.is_string() || value.is_object();
  if (name == "password") return value.is_null() || (value.is_string() && !value.get<std::string>().empty());
  const bool is_text =
      name == "conn_type" || name == "description" || name == "host" || name == "login" || name == "schema";
  return is_text && (value.is_null() || value.is_string());
}

}  // namespace

bool is_plain_key(std::string_view key) { return is_printable_ascii(key); }

bool is_plain_connection(std::string_view text) {
  if (!text.starts_with('{')) return is_plain_uri(text);
  const Result<Json> fields = parse_user_json(text);
  if (!fields) return false;
  for (const auto& [name, value] : fields->items()) {
    if (!is_plain_field(name, value)) return false;
  }
  return true;
}

}  // namespace etesian
