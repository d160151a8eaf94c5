#include "config/secrets.hpp"

#include <algorithm>
#include <cctype>
#include <iterator>
#include <mutex>
#include <set>
#include <utility>

#include "base/text.hpp"
#include "config/known_settings.hpp"
#include "config/percent_encoding.hpp"
#include "config/user_json.hpp"

namespace etesian {
namespace {

/// What stands between `user:` and `@` in the part of a URL after `://`. People leave `/` and `@` in it unescaped.
std::string_view password_in_url(std::string_view rest) {
  const size_t colon = rest.find_first_of(":/[");
  if (colon == std::string_view::npos || rest[colon] != ':') return {};
  rest.remove_prefix(colon + 1);
  const size_t first_at = rest.find('@');
  if (first_at == std::string_view::npos) return {};
  const size_t digits = rest.find_first_not_of("0123456789");
  const bool is_port = digits > 0 && std::string_view("/?#,;").find(rest[digits]) != std::string_view::npos;
  const bool is_placeholder = rest.starts_with('{') || rest.starts_with("${");
  if (is_port || is_placeholder) return {};
  return rest.substr(0, rest.rfind('@', rest.find_first_of("/?,;", first_at)));
}

/// `X-Api-Key` and `privateKey` as `x_api_key` and `private_key`.
std::string in_snake_case(std::string_view name) {
  std::string result;
  bool follows_lower_case = false;
  for (const char letter : name) {
    if (follows_lower_case && letter >= 'A' && letter <= 'Z') result += '_';
    follows_lower_case = letter >= 'a' && letter <= 'z';
    result += letter == '-' || letter == '.' || letter == ' ' ? '_' : letter;
  }
  return lower(result);
}

/// The keys and values of a connection string, as in `Server=db;Pwd=x` or `host=db password=x`. Other text has none.
std::vector<std::pair<std::string, std::string>> pairs_of_connection_string(std::string_view text) {
  if (text.find('=') == std::string_view::npos || trim(text).find('\n') != std::string_view::npos) return {};
  const auto fits_a_key = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == ' ';
  };
  std::vector<std::pair<std::string, std::string>> pairs;
  for (const std::string& part : split(text, text.find(';') == std::string_view::npos ? ' ' : ';')) {
    if (trim(part).empty()) continue;
    const size_t equals = part.find('=');
    const std::string key = part.substr(0, equals);
    if (equals == std::string::npos || !std::ranges::all_of(key, fits_a_key)) return {};
    pairs.emplace_back(trim(key), trim(std::string_view(part).substr(equals + 1)));
  }
  if (pairs.size() < 2) pairs.clear();
  return pairs;
}

/// What the text stands for, if it is a JSON object, list or string.
std::optional<Json> json_within(std::string_view text) {
  if (trim(text).find_first_of("{[\"") != 0) return std::nullopt;
  Result<Json> parsed = parse_user_json(text);
  return parsed ? std::optional<Json>(std::in_place, std::move(parsed).value()) : std::nullopt;
}

void find_within(const Json& value, const Masker& masker, std::set<std::string>& found) {
  if (value.is_string()) {
    for (std::string& secret : masker.found_in(value.get_ref<const std::string&>())) found.insert(std::move(secret));
  } else if (value.is_structured()) {
    for (const Json& member : value) find_within(member, masker, found);
  }
}

}  // namespace

SecretRules::SecretRules(const Settings& settings)
    : shortest_(static_cast<size_t>(std::max(1LL, settings.integer("logging", "min_length_masked_secret")))) {
  if (!settings.flag("core", "hide_sensitive_var_conn_fields")) return;
  sensitive_words_ = {"access_key", "api_key",           "apikey",      "auth_header",  "authorization",
                      "bearer",     "connection_string", "dsn",         "keyfile_dict", "passphrase",
                      "passwd",     "password",          "private_key", "proxies",      "proxy",
                      "secret",     "service_account",   "service_key", "token",        "webhook_url"};
  for (const std::string& word : split(settings.text("core", "sensitive_var_conn_names"), ',')) {
    if (!trim(word).empty()) sensitive_words_.push_back(lower(trim(word)));
  }
}

bool SecretRules::is_sensitive(std::string_view name) const {
  const std::string folded = lower(name), in_words = in_snake_case(name);
  return std::ranges::any_of(sensitive_words_, [&](const std::string& word) {
    return folded.find(word) != std::string::npos || in_words.find(word) != std::string::npos;
  });
}

/// Stricter than `is_sensitive`, since settings and the environment are full of names such as TOKEN_FILE and NO_PROXY.
bool SecretRules::names_a_credential(std::string_view name) const {
  const std::string folded = lower(name), in_words = in_snake_case(name);
  return std::ranges::any_of(sensitive_words_, [&](const std::string& word) {
    const bool names_a_place = word == "proxy" || word == "proxies" || word == "service_account";
    return !names_a_place && (folded.ends_with(word) || in_words.ends_with(word) || in_words.ends_with(word + "_key"));
  });
}

/// ODBC, JDBC and Azure have names of their own. As an environment variable, PWD is the working folder.
bool SecretRules::names_a_credential_in_address(std::string_view name) const {
  const std::string folded = lower(name);
  const bool is_a_drivers = folded == "pwd" || folded == "accountkey";
  return names_a_credential(name) || (is_a_drivers && !sensitive_words_.empty());
}

void SecretRules::keep(std::string_view secret, Secrets& found) const {
  // A value pasted with its line end is printed without it.
  const std::string_view text = trim(secret);
  const auto letters = std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
  // Masking the stock password would blot out every path and module name.
  if (static_cast<size_t>(letters) < shortest_ || lower(text) == "airflow" || text == "***") return;
  if (found.empty() || found.back() != text) found.emplace_back(text);
}

void SecretRules::collect_from_urls(std::string_view text, Secrets& found) const {
  for (size_t at = text.find("://"); at != std::string_view::npos; at = text.find("://")) {
    text.remove_prefix(at + 3);
    std::string_view url = text.substr(0, text.find("://"));
    url = url.substr(0, url.find_first_of(" \t\r\n\""));
    const auto keep_both_forms = [&](std::string_view written) {
      keep(written, found);
      keep(percent_decode(written), found);
    };
    keep_both_forms(password_in_url(url));
    for (size_t mark = 0; (mark = url.find_first_of("?&;")) != std::string_view::npos;) {
      url.remove_prefix(mark + 1);
      const std::string_view pair = url.substr(0, url.find_first_of("?&;#'"));
      const size_t equals = pair.find('=');
      if (equals != std::string_view::npos && names_a_credential_in_address(pair.substr(0, equals)))
        keep_both_forms(pair.substr(equals + 1));
    }
  }
}

void SecretRules::collect_from_connection_string(std::string_view text, Secrets& found) const {
  for (const auto& [key, value] : pairs_of_connection_string(text)) {
    const bool is_placeholder = value.starts_with("${") || value.starts_with("{{") || value.starts_with("%(");
    if (!is_placeholder && names_a_credential_in_address(key)) keep(value, found);
  }
}

void SecretRules::collect_text(std::string_view text, bool sensitive, Secrets& found) const {
  if (sensitive) keep(text, found);
  if (const std::optional<Json> inner = json_within(text)) return collect(*inner, sensitive, found);
  collect_from_urls(text, found);
  collect_from_connection_string(text, found);
  // A logger puts its prefix before each line, and an error keeps only the first.
  if (!sensitive || trim(text).find('\n') == std::string_view::npos) return;
  for (const std::string& line : split(text, '\n')) keep(line, found);
}

void SecretRules::collect(const Json& value, bool sensitive, Secrets& found) const {
  if (value.is_string()) collect_text(value.get_ref<const std::string&>(), sensitive, found);
  if (!value.is_structured()) return;
  for (auto member = value.begin(); member != value.end(); ++member) {
    const bool named_so = value.is_object() && is_sensitive(member.key());
    collect(*member, sensitive || named_so, found);
    // A password of digits in a URI's query is read as a number. Numbers such as `max_tokens` are no secrets.
    if (named_so && (member->is_number() || member->is_binary()) && names_a_credential(member.key()))
      keep(to_python_text(*member), found);
  }
}

Secrets SecretRules::in_value(const Json& value, const std::optional<std::string>& name) const {
  Secrets found;
  collect(value, !name || is_sensitive(*name), found);
  return found;
}

Secrets SecretRules::in_variable(const std::string& key, const std::string& value) const {
  Secrets found;
  collect_text(value, is_sensitive(key), found);
  return found;
}

Secrets SecretRules::in_parts_of(const Connection& connection) const {
  Secrets found;
  if (connection.password) collect_text(*connection.password, true, found);
  if (connection.host) collect_from_urls(*connection.host, found);
  if (connection.extra) collect_text(*connection.extra, false, found);
  return found;
}

Secrets SecretRules::in_connection(const Connection& connection) const {
  Secrets found = in_parts_of(connection);
  if (connection.extra) keep(*connection.extra, found);
  return found;
}

Secrets SecretRules::in_setting(std::string_view section, std::string_view key, const std::string& value) const {
  Secrets found;
  const std::string name = lower(key);
  // Of a URL or a JSON object, such as broker_url or backend_kwargs, only parts are secret.
  const bool has_parts = value.find("://") != std::string::npos || trim(value).starts_with('{');
  const bool is_secret = names_a_credential(name) || (!has_parts && is_sensitive_setting({lower(section), name}));
  collect_text(value, is_secret && !parse_flag(value).has_value(), found);
  if (name == "fernet_key" || name == "flower_basic_auth") {
    // A list of keys, or of user:password.
    for (const std::string& item : split(value, ',')) keep(item.substr(item.find(':') + 1), found);
  }
  return found;
}

Secrets SecretRules::in_configuration(const Settings& settings) const {
  Secrets found;
  const auto add = [&](Secrets more) { std::ranges::move(more, std::back_inserter(found)); };
  for (const auto& [section, keys] : settings.keys()) {
    for (const std::string& key : keys) {
      try {
        if (settings.is_set(section, key)) add(in_setting(section, key, settings.text(section, key)));
      } catch (const Failure&) {
        // It has no value to hide, and whoever needs one gets this error.
        continue;
      }
    }
  }
  for (const auto& [name, value] : settings.environment()) {
    if (name.starts_with("AIRFLOW_VAR_")) {
      add(in_variable(name, value));
    } else if (name.starts_with("AIRFLOW_CONN_")) {
      if (const Result<Connection> connection = parse_connection(name, value)) add(in_parts_of(*connection));
      collect_text(value, false, found);
    } else if (const size_t middle = name.rfind("__"); name.starts_with("AIRFLOW__") && middle > 9) {
      // A task can print the variable even if it is not the value in force, as when it has a setting's old name.
      add(in_setting(name.substr(9, middle - 9), name.substr(middle + 2), value));
    } else {
      add(in_setting("", name, value));
    }
  }
  return found;
}

void mask_configuration(const Settings& settings) {
  static std::once_flag once;
  std::call_once(once, [&] {
    // Never freed, since other threads may log while the process exits.
    static auto* const secrets = new SecretSet;
    secrets->add(SecretRules(settings).in_configuration(settings));
    mask_everywhere(*secrets);
  });
}

Secrets secrets_within(const Json& value, const Masker& masker) {
  std::set<std::string> found;
  if (!masker.is_empty()) find_within(value, masker, found);
  return {found.begin(), found.end()};
}

}  // namespace etesian
