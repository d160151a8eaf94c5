#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/diagnostic.hpp"

namespace etesian {

/// What a subcommand needs, from least to most. A refused setting stops only the subcommands that reach its
/// `needed_for`: `config list` is Any, so it still works when a setting that only the Server reads is refused.
enum class Use {
  Any,
  DagFiles,
  DagsFolder,
  Database,
  /// Reading or changing runs, Variables and the rest of what is stored.
  Home,
  Tasks,
  Service,
  /// A worker, or a service whose executor is Celery.
  Celery,
  Server
};

/// A setting that etesian reads, checks or refuses. Any other is only passed on to users' code.
struct KnownSetting {
  enum class Type {
    Text,
    Folder,
    Flag,
    Count,
    Positive,
    Slots,
    Port,
    Seconds,
    /// Seconds; zero or less is no limit.
    Limit,
    OptionalSeconds,
    Zone,
    Identifier,
    /// Permissions, in octal.
    Mode,
    /// Values with commas between them.
    List,
    Database,
    Bundles,
    LogNames,
    WebserverConfig
  };

  std::string_view section;
  std::string_view key;
  Type type;
  /// Null for none, as when the default depends on the dialect. "{home}" stands for AIRFLOW_HOME.
  const char* fallback;
  /// The only values that are accepted, with "|" between them; null for any.
  const char* accepted = nullptr;
  /// For the message that refuses a value which Airflow would accept: what etesian does instead.
  const char* instead = nullptr;
  Use needed_for = Use::Any;
};

/// Settings of Airflow's that cannot change a result, access or monitoring here.
struct InertSettings {
  std::string_view section;
  /// With spaces between them.
  std::string_view keys;
  std::string_view reason;
};

struct SettingName {
  std::string_view section;
  std::string_view key;

  bool operator==(const SettingName&) const = default;
};

struct Renaming {
  SettingName later, earlier;
};

[[nodiscard]] std::span<const KnownSetting> known_settings();
[[nodiscard]] std::span<const InertSettings> inert_settings();
[[nodiscard]] std::span<const Renaming> renamed_settings();
[[nodiscard]] const KnownSetting* find_known_setting(SettingName name);

/// What an earlier Airflow called this setting, and the reverse.
[[nodiscard]] std::optional<SettingName> earlier_name(SettingName name);
[[nodiscard]] std::optional<SettingName> later_name(SettingName name);

/// Whether a setting holds a credential. Only these have `_cmd` and `_secret` forms.
[[nodiscard]] bool is_sensitive_setting(SettingName name);

/// What is wrong with a value, in words that follow the setting's name, and the fix.
[[nodiscard]] std::optional<Diagnostic> check_value(const KnownSetting& setting, const std::string& value);

[[nodiscard]] std::optional<bool> parse_flag(std::string_view text);
[[nodiscard]] std::optional<long long> parse_whole_number(std::string_view text);
[[nodiscard]] std::optional<int> parse_mode(std::string_view text);
[[nodiscard]] std::optional<double> parse_number(std::string_view text);

}  // namespace etesian
