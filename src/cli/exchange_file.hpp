#pragma once

#include <string>
#include <string_view>

#include "base/json.hpp"

namespace etesian::cli {

/// The object in a .json, .yaml or .yml file, or the KEY=value lines of a .env file; "-" is JSON on standard input.
/// Numbers are as `parse_user_json` gives them. Throws a Failure with the file and the line.
[[nodiscard]] Json read_exchange_file(const std::string& file);

/// Writes to a file that only its owner can read if it is new, or to standard output for "-".
void write_exchange_file(const std::string& file, std::string_view text);

/// Says what was exported, where it can't mix with the data.
void report_export(const std::string& file, std::string_view message);

}  // namespace etesian::cli
