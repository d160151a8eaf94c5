#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.hpp"
#include "base/instant.hpp"
#include "config/ini_file.hpp"

namespace etesian {

enum class Use;
struct KnownSetting;

using Environment = std::map<std::string, std::string, std::less<>>;

[[nodiscard]] Environment current_environment();

/// `AIRFLOW__SECTION__KEY` over `airflow.cfg` over the defaults. Reading never creates or changes a file.
class Settings {
 public:
  /// Throws a Failure for a file that cannot be parsed, or a bad value of a setting that everything needs.
  explicit Settings(Environment environment);

  /// Throws a Failure that names every setting which this use needs, and etesian would not honour.
  void require_support(Use use) const;
  /// Why the database that the settings describe cannot be used, if it cannot.
  [[nodiscard]] std::optional<Diagnostic> database_refusal() const;

  using Observer = std::function<void(std::string_view section, std::string_view key)>;
  /// A copy that tells of each setting that is read from it.
  [[nodiscard]] Settings observed_by(Observer observer) const;

  /// Absolute; it may not exist yet.
  [[nodiscard]] const Path& home() const { return home_; }
  [[nodiscard]] const Environment& environment() const { return environment_; }

  /// Any setting, users' own sections included.
  [[nodiscard]] std::optional<std::string> find(std::string_view section, std::string_view key) const;
  [[nodiscard]] std::optional<std::map<std::string, std::string>> section(std::string_view name) const;

  /// Whether the user gave a value, as against the default.
  [[nodiscard]] bool is_set(std::string_view section, std::string_view key) const;

  /// Where the value that `find` gives comes from, in Airflow's words: "env var", "airflow.cfg", "cmd" or "default".
  [[nodiscard]] std::string source(std::string_view section, std::string_view key) const;
  /// Every key that has a value, by section. No `_cmd` is run to list them.
  [[nodiscard]] std::map<std::string, std::set<std::string>> keys() const;

  // For settings in the table of known ones, whose values the constructor has checked. A bad number or flag throws.
  // `text` is empty for one that has no value.
  [[nodiscard]] std::string text(std::string_view section, std::string_view key) const;
  [[nodiscard]] long long integer(std::string_view section, std::string_view key) const;
  [[nodiscard]] bool flag(std::string_view section, std::string_view key) const;
  /// A switch of dialects.json that `[scheduler]` settings can override. If any are set, it is on when one is true.
  [[nodiscard]] bool dialect_flag(int dialect, const char* name) const;
  [[nodiscard]] Duration seconds(std::string_view section, std::string_view key) const;
  [[nodiscard]] Path path(std::string_view section, std::string_view key) const;

  [[nodiscard]] TimeZone default_time_zone() const;
  /// etesian's own SQLite file, never Airflow's. With PostgreSQL the path only locates its neighbours, such as the key.
  [[nodiscard]] Path database_file() const;

 private:
  /// A value as the user wrote it, and where.
  struct Given {
    enum class Form { Value, Command, Secret };

    std::string section;
    std::string key;
    Form form;
    /// The environment variable's name; empty for the file.
    std::string variable;
  };

  struct Refusal {
    const KnownSetting* setting;
    Diagnostic problem;
  };

  [[nodiscard]] std::optional<Given> given(std::string_view section, std::string_view key) const;
  [[nodiscard]] std::string value_of(const Given& given) const;
  [[nodiscard]] Diagnostic blame(const Given& given, std::string_view problem, std::string fix) const;
  [[nodiscard]] std::optional<Diagnostic> check(const KnownSetting& setting);
  [[nodiscard]] std::string valid_text(std::string_view section, std::string_view key) const;
  void check();

  Environment environment_;
  Path home_;
  IniFile file_;
  Path database_file_;
  std::vector<Refusal> refusals_;
  Observer observer_;
};

}  // namespace etesian
