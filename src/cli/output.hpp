#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "cli/subcommand.hpp"
#include "config/user_json.hpp"

namespace etesian::cli {

/// `-o,--output`.
[[nodiscard]] Parameter output_option();

/// Whether `-o` asks for json or yaml.
[[nodiscard]] bool wants_data(const Invocation& in);

/// Prints objects with the same keys in the format that `-o` names. As in Airflow, every value but null becomes
/// the string that Python would print: "True", "128".
void print_rows(const Invocation& in, const std::vector<Json>& rows);

/// How many columns of a terminal the text takes.
[[nodiscard]] size_t display_width(std::string_view text);

/// Prints a line on standard error, after whatever is waiting on standard output.
void tell(std::string_view line);

/// Asks on standard error, unless `--yes` was given. Throws if there is no input to answer with.
[[nodiscard]] bool confirm(const Invocation& in, std::string_view question);

}  // namespace etesian::cli
