#pragma once

#include "template/syntax.hpp"

namespace etesian::templates {

struct Token {
  enum class Kind : std::uint8_t { Text, Word, Symbol, Number, String, End };

  Kind kind = Kind::End;
  /// A string's content, without quotes or escapes. Anything else as it was written; `{{` and `}}` are symbols.
  std::string text;
  int line = 0;
};

/// Where the first expression, statement or comment starts, or the size of the source.
[[nodiscard]] size_t find_tag(std::string_view source);

/// Jinja2 turns every line end into "\n", and drops the one that ends the template.
[[nodiscard]] std::string with_jinja_line_ends(std::string_view source);

/// The tokens of a template, the last being End. Throws a Failure for what it cannot read.
[[nodiscard]] std::vector<Token> tokenize(std::string_view source);

[[noreturn]] void fail_at_line(int line, std::string cause);

}  // namespace etesian::templates
