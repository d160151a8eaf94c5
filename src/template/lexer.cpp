#include "template/lexer.hpp"

#include <algorithm>

#include "template/unicode.hpp"

namespace etesian::templates {
namespace {

constexpr size_t max_tokens = 100'000;
constexpr std::string_view decimal_digits = "0123456789";
constexpr std::string_view word_letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";

class Lexer {
 public:
  explicit Lexer(std::string_view source) : rest_(source) {}

  std::vector<Token> run() && {
    while (!rest_.empty()) {
      const size_t tag = find_tag(rest_);
      const bool trims = one_of(tag + 2, "-");
      const int line = line_;
      std::string_view text = take(tag);
      if (trims) text = without_trailing_space(text);
      if (!text.empty()) add(Token::Kind::Text, text, line);
      if (!rest_.empty()) read_tag();
    }
    add(Token::Kind::End, "", line_);
    return std::move(tokens_);
  }

 private:
  [[nodiscard]] bool one_of(size_t at, std::string_view letters) const {
    return at < rest_.size() && letters.find(rest_[at]) != std::string_view::npos;
  }

  [[nodiscard]] size_t end_of_run(size_t from, std::string_view letters) const {
    return std::min(rest_.find_first_not_of(letters, from), rest_.size());
  }

  std::string_view take(size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    line_ += static_cast<int>(std::ranges::count(taken, '\n'));
    return taken;
  }

  void skip_space() { take(rest_.size() - without_leading_space(rest_).size()); }

  void add(Token::Kind kind, std::string_view text, int line) {
    if (tokens_.size() == max_tokens) fail_at_line(line, "the template is too long");
    tokens_.push_back({kind, std::string(text), line});
  }

  void read_tag() {
    const char kind = take(one_of(2, "-+") ? 3 : 2)[1];
    if (kind == '%') fail_at_line(line_, "a statement is not an expression");
    if (kind == '{') {
      read_expression();
      return;
    }
    const size_t end = rest_.find("#}");
    if (end == std::string_view::npos) fail_at_line(line_, "the comment is not closed");
    if (take(end + 2).ends_with("-#}")) skip_space();
  }

  void read_expression() {
    const int first_line = line_;
    add(Token::Kind::Symbol, "{{", line_);
    // Inside brackets, "}}" is two braces.
    int open_brackets = 0;
    for (skip_space(); open_brackets > 0 || !(rest_.starts_with("}}") || rest_.starts_with("-}}")); skip_space()) {
      if (rest_.empty()) fail_at_line(first_line, "the expression is not closed");
      open_brackets += static_cast<int>(one_of(0, "([{")) - static_cast<int>(one_of(0, ")]}"));
      read_token();
    }
    add(Token::Kind::Symbol, "}}", line_);
    if (take(one_of(0, "-") ? 3 : 2).starts_with('-')) skip_space();
  }

  void read_token() {
    if (one_of(0, decimal_digits)) {
      read_number();
    } else if (one_of(0, word_letters)) {
      add(Token::Kind::Word, take(end_of_run(0, word_letters)), line_);
    } else if (one_of(0, "'\"")) {
      read_string();
    } else if (one_of(0, "+-*/%~[](){}=!<>.:|,")) {
      const bool pair = (one_of(0, "=!<>") && one_of(1, "=")) || rest_.starts_with("//") || rest_.starts_with("**");
      add(Token::Kind::Symbol, take(pair ? 2 : 1), line_);
    } else {
      fail_at_line(line_, "unexpected character");
    }
  }

  void read_number() {
    size_t end = end_of_run(0, decimal_digits);
    const bool padded = end > 1 && rest_[0] == '0';
    // `rows.0.1` is two subscripts. A number is never the first byte of the source.
    if (*(rest_.data() - 1) != '.') {
      if (one_of(end, ".") && one_of(end + 1, decimal_digits)) end = end_of_run(end + 1, decimal_digits);
      const size_t exponent = end + (one_of(end + 1, "+-") ? 2 : 1);
      if (one_of(end, "eE") && one_of(exponent, decimal_digits)) end = end_of_run(exponent, decimal_digits);
    }
    if (padded || one_of(end, word_letters)) fail_at_line(line_, "the number is not plain decimal");
    add(Token::Kind::Number, take(end), line_);
  }

  void read_string() {
    constexpr std::string_view escapes = "ntr\\'\"";
    constexpr std::string_view meanings = "\n\t\r\\'\"";
    std::string content;
    size_t at = 1;
    for (; at < rest_.size() && rest_[at] != rest_[0]; ++at) {
      if (rest_[at] == '\\' && one_of(at + 1, escapes)) {
        content += meanings[escapes.find(rest_[++at])];
        continue;
      }
      // Before any other ASCII character, a backslash is itself.
      if (rest_[at] == '\\' && (one_of(at + 1, "abfvxuUN01234567\n") || !is_ascii(rest_.substr(at, 2)))) {
        fail_at_line(line_, "the string has a rare escape");
      }
      content += rest_[at];
    }
    if (at == rest_.size()) fail_at_line(line_, "the string is not closed");
    add(Token::Kind::String, content, line_);
    take(at + 1);
  }

  std::string_view rest_;
  int line_ = 1;
  std::vector<Token> tokens_;
};

}  // namespace

size_t find_tag(std::string_view source) {
  for (size_t at = source.find('{'); at < source.size() - 1; at = source.find('{', at + 1)) {
    if (source[at + 1] == '{' || source[at + 1] == '%' || source[at + 1] == '#') return at;
  }
  return source.size();
}

std::string with_jinja_line_ends(std::string_view source) {
  std::string text;
  text.reserve(source.size());
  for (size_t at = source.find('\r'); at != std::string_view::npos; at = source.find('\r')) {
    text.append(source.substr(0, at)) += '\n';
    source.remove_prefix(at + (source.substr(at).starts_with("\r\n") ? 2 : 1));
  }
  text += source;
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

std::vector<Token> tokenize(std::string_view source) {
  if (!is_utf8(source)) fail_at_line(0, "the template is not UTF-8");
  return Lexer(with_jinja_line_ends(source)).run();
}

void fail_at_line(int line, std::string cause) {
  throw Failure(Diagnostic{.where = {.line = line}, .cause = std::move(cause)});
}

}  // namespace etesian::templates
