#include "config/user_json.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>
#include <vector>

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

/// Takes the parser's events. The library's own builder searches an object for each key that it adds, which takes
/// minutes for a large Variable.
class TreeBuilder {
 public:
  bool null() { return add(nullptr); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(Json::number_integer_t value) { return add(value); }
  bool number_unsigned(Json::number_unsigned_t value) { return add(value); }
  bool number_float(double value, const std::string& /*text*/) { return add(value); }
  bool binary(Json::binary_t& bytes) { return add(std::move(bytes)); }
  bool string(std::string& text) {
    const std::string digits = text.starts_with(number_mark) ? text.substr(number_mark.size()) : "";
    return needs_marking(digits) ? add(Json::binary({digits.begin(), digits.end()})) : add(std::move(text));
  }
  bool key(std::string& name) {
    open_.back().keys.push_back(std::move(name));
    return true;
  }
  bool start_array(size_t /*size*/) {
    open_.emplace_back();
    return true;
  }
  bool start_object(size_t size) { return start_array(size); }
  bool end_array() { return add(close().values); }
  /// As in Python, a key that is given twice has its first place and its last value.
  bool end_object() {
    Level level = close();
    Json::object_t members;
    members.reserve(level.keys.size());
    std::unordered_map<std::string_view, Json*> known;
    for (size_t at = 0; at < level.keys.size(); ++at) {
      Json*& member = known[level.keys[at]];
      if (member == nullptr) member = &members.emplace_back(level.keys[at], nullptr).second;
      *member = std::move(level.values[at]);
    }
    return add(std::move(members));
  }
  template <class Error>
  bool parse_error(size_t /*at*/, const std::string& /*token*/, const Error& error) {
    throw Error(error);
  }

  Json result() { return std::move(open_.front().values.front()); }

 private:
  struct Level {
    std::vector<std::string> keys;
    Json::array_t values;
  };

  bool add(Json value) {
    open_.back().values.push_back(std::move(value));
    return true;
  }
  Level close() {
    Level level = std::move(open_.back());
    open_.pop_back();
    return level;
  }

  std::vector<Level> open_ = std::vector<Level>(1);
};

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
    TreeBuilder builder;
    Json::sax_parse(*marked, &builder);
    return builder.result();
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

bool is_utf8_text(const std::string& text) {
  const Json json = text;
  return text.find('\0') == std::string::npos &&
         json.dump(-1, ' ', false, Json::error_handler_t::ignore) == to_text(json);
}

}  // namespace etesian
