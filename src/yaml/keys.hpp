#pragma once

#include <map>

#include "base/json.hpp"

// The keys of the format and their types. They are read from the JSON Schema that editors use.
namespace etesian::yaml {

struct Key {
  /// The name of its type in the schema's `$defs`, such as "flag"; empty if it takes anything.
  std::string type;
  std::vector<std::string> choices;
};
using Keys = std::map<std::string, Key, std::less<>>;

/// The keys of one of the schema's `$defs`, such as "dag" or "BashOperator".
[[nodiscard]] const Keys& keys_of(const std::string& part);
[[nodiscard]] std::vector<std::string> names_of(const Keys& keys);

/// The class of an operator that the engine can run itself, from its short name or import path; else empty.
[[nodiscard]] std::string native_class_of(std::string_view maker);

/// Each short name, with the import path that it stands for.
[[nodiscard]] const std::map<std::string, std::string, std::less<>>& short_names();

}  // namespace etesian::yaml
