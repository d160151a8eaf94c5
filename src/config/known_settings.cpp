#include "config/known_settings.hpp"

#include "config/database_url.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/json.hpp"
#include "base/text.hpp"
#include "config/log_names.hpp"

namespace etesian {
namespace {

constexpr long long largest_setting = 2'000'000'000;

Diagnostic wrong_value(const std::string& value, std::string_view wanted) {
  const bool has_comment = value.find_first_of("#;") != std::string::npos;
  return {.cause = fmt::format("is '{}', but must be {}", value, wanted),
          .fix = has_comment                             ? "put the comment on a line of its own"
                 : value.find('\n') != std::string::npos ? "an indented line continues the value above: unindent it"
                                                         : "correct the value, or remove it to get the default"};
}

std::optional<Diagnostic> check_range(const std::string& value, long long least, long long most = largest_setting) {
  const std::optional<long long> number = parse_whole_number(value);
  if (number && *number >= least && *number <= most) return std::nullopt;
  return wrong_value(value, fmt::format("a whole number from {} to {}", least, most));
}

std::optional<Diagnostic> check_database(const std::string& value) {
  // Only the scheme is shown, because the rest may hold a password.
  const std::string scheme = value.substr(0, std::min(value.find(':'), size_t{32}));
  if (value.empty() || scheme == "sqlite" || scheme.starts_with("sqlite+") || postgres_url(value)) return std::nullopt;
  return Diagnostic{
      .cause = fmt::format("names a {} database, which etesian does not support", scheme),
      .fix =
          "use PostgreSQL; or remove it, or override it with an empty AIRFLOW__DATABASE__SQL_ALCHEMY_CONN, to keep "
          "etesian's data in an SQLite file of its own"};
}

std::optional<Diagnostic> check_bundles(const std::string& value) {
  const Json bundles = Json::parse(value, nullptr, false);
  const auto is_dags_folder = [](const Json& bundle) {
    return bundle.is_object() && bundle.value("kwargs", Json()).empty() &&
           bundle.value("classpath", Json()) == "airflow.dag_processing.bundles.local.LocalDagBundle";
  };
  if (value.empty() || (bundles.is_array() && bundles.size() == 1 && is_dags_folder(bundles[0]))) return std::nullopt;
  return Diagnostic{.cause = "names DAG bundles, which etesian does not support: it loads one folder",
                    .fix = "remove it, and set [core] dags_folder"};
}

std::optional<Diagnostic> check_type(KnownSetting::Type type, const std::string& value) {
  using enum KnownSetting::Type;
  switch (type) {
    case Text:
    case List:
    case WebserverConfig:
      break;
    case Folder:
      if (value.empty() || value.find('\n') != std::string::npos) return wrong_value(value, "a path");
      break;
    case Flag:
      if (!parse_flag(value)) return wrong_value(value, "True or False");
      break;
    case Count:
      return check_range(value, 0);
    case Positive:
      return check_range(value, 1);
    case Slots:
      return check_range(value, -1);
    case Port:
      return check_range(value, 0, 65535);
    case OptionalSeconds:
      return value.empty() ? std::nullopt : check_range(value, 0);
    case Seconds:
    case Limit:
      if (const auto number = parse_number(value);
          !number || std::abs(*number) > largest_setting || (type == Seconds && *number < 0)) {
        return wrong_value(value, "a number of seconds");
      }
      break;
    case Zone:
      if (value != "system" && !find_time_zone(value)) {
        return wrong_value(value, "utc, system, or a tz database name such as Asia/Tokyo");
      }
      break;
    case Identifier:
      if (!value.empty() && value.size() < 64 &&
          value.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos)
        break;
      return Diagnostic{.cause = "is not a plain name",
                        .fix = "use up to 63 lower-case letters, digits and underscores"};
    case Mode:
      if (!parse_mode(value)) return wrong_value(value, "permissions in octal, such as 0o640");
      break;
    case LogNames:
      if (names_each_log(value)) break;
      return Diagnostic{.cause = "is a template that etesian does not support",
                        .fix =
                            "make it a relative path with {{ ti.dag_id }}, {{ ti.run_id }}, {{ ti.task_id }}, "
                            "{{ ti.map_index }} and {{ try_number }}, and no other Jinja but "
                            "{% if ti.map_index >= 0 %}; or remove it"};
    case Database:
      return check_database(value);
    case Bundles:
      return check_bundles(value);
  }
  return std::nullopt;
}

/// Python's int() and float() allow spaces around a number, a plus sign, and underscores between digits.
std::string bare_number(std::string_view text) {
  text = trim(text);
  std::string number(text.substr(text.starts_with('+') ? 1 : 0));
  std::erase(number, '_');
  return number;
}

}  // namespace

const KnownSetting* find_known_setting(SettingName name) {
  for (const KnownSetting& setting : known_settings()) {
    if (name == SettingName{setting.section, setting.key}) return &setting;
  }
  return nullptr;
}

std::optional<SettingName> earlier_name(SettingName name) {
  for (const auto& [later, earlier] : renamed_settings()) {
    if (later == name) return earlier;
  }
  return std::nullopt;
}

std::optional<SettingName> later_name(SettingName name) {
  for (const auto& [later, earlier] : renamed_settings()) {
    if (earlier == name) return later;
  }
  return std::nullopt;
}

std::optional<Diagnostic> check_value(const KnownSetting& setting, const std::string& value) {
  using Type = KnownSetting::Type;
  if (setting.instead && value.empty()) return std::nullopt;
  if (auto problem = check_type(setting.type, value)) return problem;
  if (!setting.accepted) return std::nullopt;
  const std::vector<std::string> accepted = split(setting.accepted, '|');
  const auto is_accepted = [&](std::string_view item) {
    if (setting.type == Type::Flag) return parse_flag(item) == parse_flag(accepted.front());
    return std::ranges::count(accepted, trim(item)) > 0;
  };
  if (setting.type == Type::List ? std::ranges::all_of(split(value, ','), is_accepted) : is_accepted(value))
    return std::nullopt;
  if (!setting.instead) return wrong_value(value, fmt::format("one of {}", fmt::join(accepted, ", ")));
  const std::string shown = is_sensitive_setting({setting.section, setting.key}) ? "set" : "'" + value + "'";
  return Diagnostic{.cause = fmt::format("is {}, which etesian does not support: {}", shown, setting.instead),
                    .fix = fmt::format("remove it, or override it with AIRFLOW__{}__{}='{}'", upper(setting.section),
                                       upper(setting.key), accepted.front())};
}

std::optional<bool> parse_flag(std::string_view text) {
  const std::string word = lower(trim(text.substr(0, text.find('#'))));
  if (word == "true" || word == "t" || word == "1") return true;
  if (word == "false" || word == "f" || word == "0") return false;
  return std::nullopt;
}

std::optional<long long> parse_whole_number(std::string_view text) { return parse_integer(bare_number(text)); }

std::optional<int> parse_mode(std::string_view text) {
  text = trim(text);
  if (text.starts_with("0o")) text.remove_prefix(2);
  int mode = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), mode, 8);
  if (error != std::errc() || end != text.data() + text.size() || mode < 0 || mode > 07777) return std::nullopt;
  return mode;
}

std::optional<double> parse_number(std::string_view text) {
  const std::string digits = bare_number(text);
  double number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (error != std::errc() || end != digits.data() + digits.size() || !std::isfinite(number)) return std::nullopt;
  return number;
}

}  // namespace etesian
