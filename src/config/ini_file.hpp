#pragma once

#include <map>
#include <string>
#include <string_view>

#include "base/result.hpp"

namespace etesian {

/// A file in the syntax of Python's configparser. Keys are in lower case; section names keep their case.
class IniFile {
 public:
  struct Entry {
    std::string raw;
    int line = 0;
  };
  using Section = std::map<std::string, Entry, std::less<>>;

  IniFile() = default;
  /// Throws a Failure that names the line at fault. `name` is only for messages.
  IniFile(std::string name, std::string_view text);

  [[nodiscard]] const std::string& name() const { return name_; }
  /// Each section has the keys of `[DEFAULT]` that it doesn't set itself.
  [[nodiscard]] const std::map<std::string, Section, std::less<>>& sections() const { return sections_; }
  [[nodiscard]] const Entry* find(std::string_view section, std::string_view key) const;

  /// The value of a key that exists, with `%%` and `%(other_key)s` replaced. As in Python, a bad `%` is a fault only
  /// once its key is read.
  [[nodiscard]] Result<std::string> value(std::string_view section, std::string_view key) const;

 private:
  std::string name_;
  std::map<std::string, Section, std::less<>> sections_;
};

}  // namespace etesian
