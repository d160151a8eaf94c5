#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/result.hpp"

namespace etesian::templates {

enum class Form : std::uint8_t {
  Literal,      ///< `literal`
  Name,         ///< `name`
  List,         ///< [operands]
  Tuple,        ///< (operands)
  Dict,         ///< {operands[0]: operands[1], operands[2]: operands[3]}
  Attribute,    ///< operands[0].name
  Item,         ///< operands[0][operands[1]]
  Slice,        ///< operands[0][operands[1]:operands[2]:operands[3]]; a bound that is left out is a literal None
  Call,         ///< operands[0](the rest)
  Filter,       ///< operands[0] | name(the rest)
  Test,         ///< operands[0] is name(the rest)
  Unary,        ///< name operands[0], for `-`, `+` and `not`
  Arithmetic,   ///< operands[0] name operands[1]
  Logical,      ///< operands[0] name operands[1], for `and` and `or`
  Concat,       ///< operands, with `~` between them
  Comparison,   ///< operands[0] labels[0] operands[1] labels[1] operands[2]
  Conditional,  ///< operands[0] if operands[1] else operands[2]; the last is optional
};

using Literal = std::variant<std::monostate, bool, std::int64_t, double, std::string>;

struct Expression {
  Form form = Form::Literal;
  /// Within the template, from 1.
  int line = 0;
  std::string name;
  Literal literal;
  std::vector<Expression> operands;
  /// For a call, filter or test, the keywords of the last operands. For a comparison, its operators.
  std::vector<std::string> labels;
  /// The levels of the tree from here down. The parser bounds it, so a walk may recurse.
  int height = 1;
};

/// Text to copy, with line ends and whitespace control already applied, and expressions to print.
using Template = std::vector<std::variant<std::string, Expression>>;

/// Reads text, comments and `{{ expressions }}` as Jinja2 does. An error gives the line, and does not mean that Jinja2
/// would refuse the template: statements and rare spellings of literals are errors here.
[[nodiscard]] Result<Template> parse(std::string_view source);

}  // namespace etesian::templates
