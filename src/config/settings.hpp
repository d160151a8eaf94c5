#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.hpp"
#include "base/instant.hpp"

namespace etesian {

using Environment = std::map<std::string, std::string, std::less<>>;

[[nodiscard]] Environment current_environment();

/// `AIRFLOW__SECTION__KEY` over `airflow.cfg` over the defaults. Reading never creates or changes a file.
class Settings {
 public:
  /// Throws a Failure for a file that cannot be parsed, a bad value, or a setting that etesian would not honour.
  explicit Settings(Environment environment);

  /// Absolute; it may not exist yet.
  [[nodiscard]] const Path& home() const { return home_; }
  [[nodiscard]] const Environment& environment() const { return environment_; }

  /// Any setting, users' own sections included.
  [[nodiscard]] std::optional<std::string> find(std::string_view section, std::string_view key) const;
  [[nodiscard]] std::optional<std::map<std::string, std::string>> section(std::string_view name) const;

  /// Whether the user gave a value, as against the default.
  [[nodiscard]] bool is_set(std::string_view section, std::string_view key) const;

  // For settings in the table of known ones, whose values the constructor has checked.
  [[nodiscard]] std::string text(std::string_view section, std::string_view key) const;
  [[nodiscard]] long long integer(std::string_view section, std::string_view key) const;
  [[nodiscard]] bool flag(std::string_view section, std::string_view key) const;
  [[nodiscard]] Duration seconds(std::string_view section, std::string_view key) const;
  [[nodiscard]] Path path(std::string_view section, std::string_view key) const;

  [[nodiscard]] TimeZone default_time_zone() const;
  /// etesian's own SQLite file, never Airflow's.
  [[nodiscard]] Path database_file() const;

 private:
  Environment environment_;
  Path home_;
};

}  // namespace etesian
