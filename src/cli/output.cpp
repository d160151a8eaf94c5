#include "cli/output.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <clocale>
#include <cwchar>
#include <iostream>

#include "base/text.hpp"
#include "cli/yaml.hpp"
#include "config/user_json.hpp"

namespace etesian::cli {
namespace {

Json with_string_leaves(Json value) {
  if (!value.is_structured()) return value.is_null() ? value : Json(python_str(value));
  for (Json& member : value) member = with_string_leaves(std::move(member));
  return value;
}

std::string cell_text(const Json& value, bool ruled) {
  if (!ruled) return value.is_null() ? "" : python_str(with_string_leaves(value));
  if (!value.is_array()) return python_str(value);
  std::vector<std::string> items;
  for (const Json& item : value) items.push_back(python_str(item));
  return fmt::format("{}", fmt::join(items, ","));
}

/// The lines of the table, each split into its columns. A value of several lines takes as many.
std::vector<std::vector<std::string>> lay_out(const std::vector<Json>& rows, bool ruled) {
  std::vector<std::vector<std::string>> lines(1);
  for (const auto& [name, value] : rows.front().items()) lines[0].push_back(name);
  const size_t columns = lines[0].size();
  for (const Json& row : rows) {
    const size_t top = lines.size();
    for (size_t column = 0; column < columns; ++column) {
      std::vector<std::string> parts = split(cell_text(row.at(lines[0][column]), ruled), '\n');
      lines.resize(std::max(lines.size(), top + parts.size()), std::vector<std::string>(columns));
      for (size_t i = 0; i < parts.size(); ++i) {
        // A tab or an escape sequence in a value must not move the cursor.
        std::ranges::replace_if(
            parts[i], [](unsigned char letter) { return letter < ' '; }, ' ');
        lines[top + i][column] = std::move(parts[i]);
      }
    }
  }
  return lines;
}

void print_table(const std::vector<Json>& rows, bool ruled) {
  const std::vector<std::vector<std::string>> lines = lay_out(rows, ruled);
  std::vector<size_t> widths(lines[0].size());
  for (const auto& line : lines) {
    for (size_t i = 0; i < widths.size(); ++i) widths[i] = std::max(widths[i], display_width(line[i]));
  }
  for (const auto& line : lines) {
    std::string text;
    for (size_t i = 0; i < widths.size(); ++i) {
      if (i > 0) text += ruled ? " | " : "  ";
      text.append(line[i]).append(widths[i] - display_width(line[i]), ' ');
    }
    fmt::print("{}\n", text.erase(text.find_last_not_of(' ') + 1));
    if (ruled && &line == lines.data()) {
      std::vector<std::string> rules;
      for (const size_t width : widths) rules.emplace_back(width, '=');
      fmt::print("{}\n", fmt::join(rules, "=+="));
    }
  }
}

}  // namespace

Parameter output_option() { return choice("-o,--output", "Format", {"table", "json", "yaml", "plain"}, "table"); }

bool wants_data(const Invocation& in) { return in.text("--output") == "json" || in.text("--output") == "yaml"; }

void print_rows(const Invocation& in, const std::vector<Json>& rows) {
  const std::string format = in.text("--output");
  if (format == "json") {
    fmt::print("{}\n", to_python_text(with_string_leaves(rows)));
  } else if (format == "yaml") {
    fmt::print("{}\n", to_yaml(with_string_leaves(rows)));
  } else if (rows.empty()) {
    tell("No data found");
  } else {
    print_table(rows, format == "table");
  }
}

size_t display_width(std::string_view text) {
  if (std::ranges::all_of(text, [](unsigned char letter) { return letter < 0x80; })) return text.size();
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t before = uselocale(utf8);
  size_t width = 0;
  while (!text.empty()) {
    wchar_t letter = L'?';
    std::mbstate_t state{};
    const size_t length = std::mbrtowc(&letter, text.data(), text.size(), &state);
    width += static_cast<size_t>(std::max(0, wcwidth(letter)));
    text.remove_prefix(length == 0 || length > text.size() ? 1 : length);
  }
  uselocale(before);
  return width;
}

void tell(std::string_view line) {
  std::fflush(stdout);
  std::cerr << line << '\n';
}

bool confirm(const Invocation& in, std::string_view question) {
  if (in.has("--yes")) return true;
  std::fflush(stdout);
  std::cerr << question << " [y/n] ";
  for (std::string line; std::getline(std::cin, line); std::cerr << "Answer y or n: ") {
    const std::string answer = lower(trim(line));
    if (answer == "y" || answer == "yes") return true;
    if (answer == "n" || answer == "no") {
      tell("Cancelled; nothing was changed");
      in.was_declined = true;
      return false;
    }
  }
  tell("");
  throw Failure("there was no answer, so nothing was changed", "pass --yes to go ahead without being asked");
}

}  // namespace etesian::cli
