#include "config/user_json.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"

namespace etesian {
namespace {

/// Python's own parser gives up at about this depth.
constexpr int deepest_json = 1000;

/// The parser sees such a number as a string that starts with this noncharacter.
constexpr std::string_view number_mark = "\uFDD0number:";

bool needs_marking(std::string_view word) {
  if (word == "NaN" || word == "Infinity" || word == "-Infinity") return true;
  const std::string_view digits = word.substr(word.starts_with('-') ? 1 : 0);
  return !digits.empty() && digits[0] != '0' && digits.find_first_not_of("0123456789") == std::string_view::npos &&
         !parse_integer(word);
}

Result<std::string> mark_numbers(std::string_view text) {
  std::string marked;
  int depth = 0;
  while (!text.empty()) {
    size_t length = 1;
    if (text[0] == '"') {
      while (length < text.size() && text[length] != '"') length += text[length] == '\\' ? 2 : 1;
      ++length;
    } else if (text[0] == '[' || text[0] == '{') {
      if (++depth > deepest_json) return Diagnostic{.cause = fmt::format("JSON nested over {} deep", deepest_json)};
    } else if (text[0] == ']' || text[0] == '}') {
      --depth;
    } else {
      length = std::max<size_t>(1, text.find_first_of("\"[]{},: \t\r\n"));
    }
    const std::string_view word = text.substr(0, length);
    marked += needs_marking(word) ? fmt::format("\"{}{}\"", number_mark, word) : word;
    text.remove_prefix(word.size());
  }
  return marked;
}

void make_marked_numbers_opaque(Json& value) {
  if (value.is_structured()) {
    for (Json& member : value) make_marked_numbers_opaque(member);
  } else if (value.is_string() && value.get_ref<std::string&>().starts_with(number_mark)) {
    const std::string digits = value.get<std::string>().substr(number_mark.size());
    if (needs_marking(digits)) value = Json::binary({digits.begin(), digits.end()});
  }
}

void write_like_python(const Json& value, int indent, bool ascii, int depth, std::string& text) {
  const auto scalar = [&](const Json& json) { return json.dump(-1, ' ', ascii, Json::error_handler_t::replace); };
  const auto new_line = [&](int level) {
    if (indent >= 0) text.append("\n").append(static_cast<size_t>(indent) * level, ' ');
  };
  if (value.is_binary()) {
    text.append(value.get_binary().begin(), value.get_binary().end());
  } else if (!value.is_structured() || value.empty()) {
    text += scalar(value);
  } else {
    text += value.is_object() ? '{' : '[';
    for (auto member = value.begin(); member != value.end(); ++member) {
      if (member != value.begin()) text += indent >= 0 ? "," : ", ";
      new_line(depth + 1);
      if (value.is_object()) text += scalar(member.key()) + ": ";
      write_like_python(*member, indent, ascii, depth + 1, text);
    }
    new_line(depth);
    text += value.is_object() ? '}' : ']';
  }
}

std::string python_repr(const Json& value) {
  if (!value.is_string()) return python_str(value);
  const auto& text = value.get_ref<const std::string&>();
  const char quote = text.find('\'') != std::string::npos && text.find('"') == std::string::npos ? '"' : '\'';
  std::string quoted(1, quote);
  for (const char letter : text) {
    if (const size_t named = std::string_view("\n\r\t").find(letter); named != std::string_view::npos) {
      quoted += {'\\', "nrt"[named]};
    } else if (static_cast<unsigned char>(letter) < ' ') {
      quoted += fmt::format("\\x{:02x}", static_cast<int>(letter));
    } else {
      if (letter == quote || letter == '\\') quoted += '\\';
      quoted += letter;
    }
  }
  return quoted + quote;
}

}  // namespace

Result<Json> parse_user_json(std::string_view text) {
  const Result<std::string> marked = mark_numbers(text);
  if (!marked) return marked.error();
  try {
    Json value = Json::parse(*marked);
    make_marked_numbers_opaque(value);
    return value;
  } catch (const Json::parse_error& error) {
    const std::string_view read = std::string_view(*marked).substr(0, error.byte - 1);
    std::string_view reason = error.what();
    reason = reason.substr(reason.find(" - ") + 3);
    return Diagnostic{.where = {.line = static_cast<int>(std::ranges::count(read, '\n')) + 1},
                      .cause = fmt::format("not valid JSON: {}", reason.substr(0, reason.find("; last read")))};
  } catch (const Json::out_of_range&) {
    return Diagnostic{.cause = "not valid JSON: a number is too large"};
  }
}

std::string to_python_text(const Json& value, int indent, bool ascii) {
  std::string text;
  write_like_python(value, indent, ascii, 0, text);
  return text;
}

std::string python_str(const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  if (value.is_null()) return "None";
  if (value.is_boolean()) return value.get<bool>() ? "True" : "False";
  if (!value.is_structured()) {
    const std::string number = to_python_text(value);
    return number == "NaN" ? "nan" : number == "Infinity" ? "inf" : number == "-Infinity" ? "-inf" : number;
  }
  std::vector<std::string> items;
  for (const auto& [key, member] : value.items()) {
    items.push_back((value.is_object() ? python_repr(key) + ": " : "") + python_repr(member));
  }
  return fmt::format(fmt::runtime(value.is_object() ? "{{{}}}" : "[{}]"), fmt::join(items, ", "));
}

}  // namespace etesian
